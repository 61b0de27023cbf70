// What regions_find is made of. Each finder appends its groups, with their instances in any order.
#pragma once

#include "analysis/regions/regions.h"

MUST_USE bool find_paired_regions(struct event_decoder *decoder, const struct region_request *request,
                                  struct region_report *report, struct error *err);
MUST_USE bool find_ui_delays(struct event_decoder *decoder, const struct region_request *request,
                             struct region_report *report, struct error *err);
void find_stand_ins(struct arena *arena, const struct trace *trace, const struct scope *scope,
                    struct region_report *report);

// It overlaps the window, and either of its ends belongs to the scope's processes and threads.
static inline bool region_is_in_scope(const struct scope *scope, struct region_instance instance) {
    return (scope_has(scope, instance.process, instance.thread) ||
            scope_has(scope, instance.stop_process, instance.stop_thread)) &&
           scope_clip(scope, &instance.start_ns, &instance.end_ns);
}
