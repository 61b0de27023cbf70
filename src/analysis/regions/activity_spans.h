// Which thread worked on which activity when, by .NET's task events.
//
// A task is scheduled, or awaited, under the activity id of the code that does so. The thread that later runs the task
// or resumes after it works for that activity, until the task's end, its next await or its return to the pool.
#pragma once

#include "base/progress.h"
#include "base/sort.h"
#include "trace/schema/event_decoder.h"

struct work_span {
    int64_t start_ns, end_ns;
    uint32_t thread;
};

struct work_spans ARRAY_OF(struct work_span);

// By start.
sort_compare compare_work_spans;

// It lives in the decoder's arena. NULL on failure.
MUST_USE struct activity_spans *activity_spans_create(struct event_decoder *decoder, struct error *err);

// Appends the work for an activity, and for those started inside it, that began during `whole`, cut to its end. The
// work of `whole.thread` up to its first task event comes first. Appends nothing if no task event has the activity.
void activity_spans_collect(struct activity_spans *spans, const struct guid *activity, struct work_span whole,
                            struct work_spans *found);
