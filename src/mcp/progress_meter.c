#include "mcp/progress_meter.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/platform/system.h"

enum { PAUSE_NS = 100000000 };

bool progress_meter_step(struct progress_meter *meter, const char *phase, uint64_t done, uint64_t total) {
    int64_t now = system_monotonic_ns();
    bool is_new = !meter->sent_ns || done < meter->done || strncmp(phase, meter->phase, sizeof meter->phase - 1) != 0;
    if (is_new) {
        meter->before += meter->sent_ns ? MAX(meter->done, meter->total) + 1 : 0;
        (void)snprintf(meter->phase, sizeof meter->phase, "%s", phase);
    }
    meter->done = done;
    meter->total = total;
    if (!is_new && (done == meter->sent_done || (done != total && now - meter->sent_ns < PAUSE_NS))) {
        return false;
    }
    meter->sent_done = done;
    meter->sent_ns = now;
    return true;
}

void progress_meter_write(const struct progress_meter *meter, struct json_writer *out) {
    char message[128];
    json_uint(out, "progress", meter->before + meter->done);
    if (meter->total) {
        json_uint(out, "total", meter->before + MAX(meter->done, meter->total));
        (void)snprintf(message, sizeof message, "%s: %" PRIu64 " of %" PRIu64, meter->phase, meter->done, meter->total);
    }
    json_string(out, "message", meter->total ? message : meter->phase);
}

const char *progress_meter_notification(const struct progress_meter *meter, struct arena *arena, const char *token) {
    struct json_writer out = {.text.arena = arena};
    json_begin_object(&out, NULL);
    json_string(&out, "jsonrpc", "2.0");
    json_string(&out, "method", "notifications/progress");
    json_begin_object(&out, "params");
    json_raw(&out, "progressToken", token);
    progress_meter_write(meter, &out);
    json_end_object(&out);
    json_end_object(&out);
    return arena->failed ? NULL : text_chars(&out.text);
}
