#include "analysis/regions/regions.h"

#include "analysis/regions/finders.h"

static int compare_longest_first(const void *a, const void *b, UNUSED const void *context) {
    const struct region_instance *first = a;
    const struct region_instance *second = b;
    int order = COMPARE(region_duration_us(second), region_duration_us(first));
    return order ? order : COMPARE(first->start_ns, second->start_ns);
}

static int compare_earliest_first(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct region_instance *)a)->start_ns, ((const struct region_instance *)b)->start_ns);
}

static uint64_t longest_us(const struct region_group *group) {
    return group->instances.count ? region_duration_us(group->instances.items) : 0;
}

static int compare_groups(const void *a, const void *b, UNUSED const void *context) {
    const struct region_group *first = a;
    const struct region_group *second = b;
    int order = COMPARE(region_is_stand_in(first), region_is_stand_in(second));
    order = order ? order : COMPARE(longest_us(second), longest_us(first));
    order = order ? order : strcmp(first->provider, second->provider);
    return order ? order : strcmp(first->name, second->name);
}

static void put_in_order(struct arena *arena, struct region_report *report) {
    size_t kept = 0;
    for (size_t i = 0; i < report->groups.count; i++) {
        struct region_group *group = &report->groups.items[i];
        SORT_ARRAY(arena, &group->instances, compare_longest_first, NULL);
        SORT_ARRAY(arena, &group->unfinished, compare_earliest_first, NULL);
        for (size_t row = 0; row < group->instances.count; row++) {
            group->total_us = add_saturating(group->total_us, region_duration_us(&group->instances.items[row]));
        }
        if (group->instances.count || group->unfinished.count || group->unmatched_stops) {
            report->groups.items[kept++] = *group;
        }
    }
    report->groups.count = kept;
    SORT_ARRAY(arena, &report->groups, compare_groups, NULL);
}

bool regions_find(struct event_decoder *decoder, const struct region_request *request, struct region_report *report,
                  struct error *err) {
    bool names_its_ends = request->start_event || request->start_mark;
    *report = (struct region_report){0};
    if ((!request->wants_only_ui && !find_paired_regions(decoder, request, report, err)) ||
        (!names_its_ends && !find_ui_delays(decoder, request, report, err))) {
        return false;
    }
    if (request->wants_stand_ins && !names_its_ends && !report->has_ui_delays) {
        find_stand_ins(decoder->arena, decoder->catalog->trace, &request->scope, report);
    }
    put_in_order(decoder->arena, report);
    return !decoder->arena->failed || fail_out_of_memory(err);
}
