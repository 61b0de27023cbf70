#include <criterion/criterion.h>

#include "base/json_reader.h"
#include "mcp/progress_meter.h"
#include "support/shared_files.h"

Test(progress_meter, what_is_sent_only_rises_and_includes_each_new_phase) {
    static const char *const phases[] = {"unpacking", "reading", "sorting"};
    struct progress_meter meter = {0};
    uint64_t random = 1;
    size_t phase = 0;
    double last = -1;
    for (int step = 0; step < 5000; step++) {
        size_t next = (phase + !random_below(&random, 5)) % COUNT_OF(phases);
        uint64_t done = random_below(&random, 4);
        bool is_sent = progress_meter_step(&meter, phases[next], done, random_below(&random, 4));
        cr_assert(is_sent || next == phase);
        phase = next;
        if (is_sent) {
            struct arena arena = {0};
            cJSON *notification = cJSON_Parse(progress_meter_notification(&meter, &arena, "0"));
            const cJSON *params = json_member(notification, "params");
            double progress = json_member(params, "progress")->valuedouble;
            cr_assert_gt(progress, last, "at step %d", step);
            cr_assert(!json_member(params, "total") || json_member(params, "total")->valuedouble >= progress);
            last = progress;
            cJSON_Delete(notification);
            arena_deinit(&arena);
        }
    }
}
