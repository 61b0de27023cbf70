#include "tools/clr/clr_tools.h"

#include <inttypes.h>

#include "trace/providers.h"

struct family_counts count_clr_records(const struct trace *trace, const uint16_t *ids) {
    struct family_counts counts = {0};
    for (size_t i = 0; i < trace->kinds.count; i++) {
        const struct event_kind *kind = &trace->kinds.items[i];
        for (const uint16_t *id = ids; *id; id++) {
            if (kind->identity.id == *id && is_from(&kind->identity, &clr_provider)) {
                counts.count += kind->count - kind->damaged - kind->unknown_version;
                counts.damaged += kind->damaged;
                counts.unknown_version += kind->unknown_version;
            }
        }
    }
    return counts;
}

void echo_pid(struct call *call) {
    if (arg_has(call, "pid")) {
        json_int(call->out, "pid", arg_int(call, "pid"));
    }
}

void check_window_edges(struct call *call, const char *noun, uint64_t count) {
    if (count) {
        call_warn(call, "cut_by_window",
                  "The window's edges cut %" PRIu64
                  " of the %s. Total times hold only the part inside; counts and rows "
                  "hold what starts inside, whole.",
                  count, noun);
    }
}
