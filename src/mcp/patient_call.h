// Tool calls that may outlast their client's patience.
//
// One runs in the worker pool while another thread waits for it. If `waitMs` passes first, the client is told to call
// again and the work goes on. The same call from the same token then takes it over, running or finished.
#pragma once

#include "base/worker_pool.h"
#include "tools/dispatch.h"

enum {
    // Beyond `waitMs`, for a tool that waited that long for symbols and now answers without them.
    PATIENT_GRACE_MS = 2000,
    // Of answers that nobody has come back for.
    PATIENT_KEPT_SECONDS = 300,
    PATIENT_MAX_KEPT = 64,
};

struct patient_calls;
struct patient_call;

MUST_USE struct patient_calls *patient_calls_create(const struct tool_services *services, struct worker_pool *pool,
                                                    struct error *err);
// Cancels the calls that were left running, and waits for them. None may still be held.
void patient_calls_destroy(struct patient_calls *calls);

// Quick. It copies the request, less its progress. It fails as worker_pool_submit does.
MUST_USE struct patient_call *patient_call_begin(struct patient_calls *calls, const struct tool_request *request,
                                                 struct error *err);

// Waits, reporting on this thread, and gives up the call. The answer, which may be {status: "loading"}, is in `arena`.
MUST_USE bool patient_call_await(struct patient_call *call, const struct progress *progress, struct arena *arena,
                                 struct tool_answer *answer, struct error *err);

// Gives up a call that will not be awaited, and cancels it. Takes NULL.
void patient_call_cancel(struct patient_call *call);
