// Turns the phases of long work into one count that only rises, at a pace fit for a client.
#pragma once

#include "base/json_writer.h"

// Starts at zero.
struct progress_meter {
    char phase[64];
    uint64_t done, total; // within the phase
    uint64_t before;      // the size of the earlier phases
    uint64_t sent_done;
    int64_t sent_ns;
};

// Whether this step is worth sending: the first and last of each phase, and a few a second between.
bool progress_meter_step(struct progress_meter *meter, const char *phase, uint64_t done, uint64_t total);

// Writes `progress`, `total` if it is known, and `message`. The total covers the phases so far, so it grows.
void progress_meter_write(const struct progress_meter *meter, struct json_writer *out);

// The same as a whole notifications/progress. `token` is JSON text. NULL when memory runs out.
const char *progress_meter_notification(const struct progress_meter *meter, struct arena *arena, const char *token);
