// UI delays, and the few requests that are far slower than the rest.
#include "analysis/regions/regions.h"
#include "analysis/triage/checks.h"

enum { LEAST_REQUESTS = 20, OUTLIER_FACTOR = 10 };

#define LEAST_UI_DELAY_NS (200 * MS)
#define LEAST_EXCESS_NS (20 * MS)

struct ui_delay {
    const struct region_group *group;
    const struct region_instance *instance;
};

struct ui_delays {
    ARRAY(struct ui_delay) rows;
    struct spells spells; // by thread
};

static void add_ui_delays(const struct triage *triage, const struct region_group *group, struct ui_delays *delays) {
    for (size_t i = 0; i < group->instances.count; i++) {
        const struct region_instance *delay = &group->instances.items[i];
        if (delay->end_ns - delay->start_ns >= LEAST_UI_DELAY_NS && triage->is_suspect[delay->process] &&
            ARRAY_PUSH(triage->arena, &delays->rows, (struct ui_delay){group, delay})) {
            triage_add_spell(triage, &delays->spells,
                             (struct spell){delay->start_ns, delay->end_ns, delay->thread, delays->rows.count - 1});
        }
    }
}

static void report_ui_delays(struct triage *triage, const struct burden *burden, const struct ui_delay *rows) {
    // By whole length, which a window may hide.
    const struct ui_delay *longest = &rows[burden->longest.row];
    for (size_t i = 0; i < burden->count; i++) {
        const struct ui_delay *row = &rows[burden->spells[i].row];
        longest = region_duration_us(row->instance) > region_duration_us(longest->instance) ? row : longest;
    }
    const struct region_instance *delay = longest->instance;
    const char *state;
    struct finding finding = finding_of_burden(FINDING_UI_DELAY, burden, VIEW_REGIONS, delay->process);
    finding.thread = delay->thread;
    finding.evidence.subject = longest->group->name;
    finding.next = lead_into_thread(triage, delay->thread, delay->start_ns, delay->end_ns, &state);
    triage_add(triage, finding, "The windows of %s did not respond for %s. The longest UI delay (%s) took %s.%s",
               thread_text(triage, delay->thread), time_text(triage, burden->wall_ns), longest->group->name,
               time_text(triage, delay->end_ns - delay->start_ns), state);
}

// Where many starts or stops are left over, the others may be paired wrongly too.
static bool can_be_judged(const struct region_group *group) {
    return group->instances.count >= LEAST_REQUESTS &&
           group->unfinished.count + group->unmatched_stops <= group->instances.count / 2;
}

// Against the 90th percentile, so that a mix of cheap and costly requests is no finding.
static void report_slow_requests(struct triage *triage, const struct region_group *group) {
    const struct region_instance *usual = region_at_percentile(group, 90);
    const struct region_instance *median = region_at_percentile(group, 50);
    int64_t usual_ns = usual->end_ns - usual->start_ns;
    struct spells spells = {0};
    for (uint32_t i = 0; i < group->instances.count; i++) {
        const struct region_instance *request = &group->instances.items[i];
        int64_t ns = request->end_ns - request->start_ns;
        if (ns / OUTLIER_FACTOR >= usual_ns && ns - usual_ns >= LEAST_EXCESS_NS &&
            triage->is_suspect[request->process]) {
            triage_add_spell(triage, &spells, (struct spell){request->start_ns, request->end_ns, 0, i});
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &spells);
    if (!burdens.count) {
        return;
    }
    const struct region_instance *slowest = &group->instances.items[burdens.items->longest.row];
    const char *state;
    struct finding finding = finding_of_burden(FINDING_SLOW_REQUEST, burdens.items, VIEW_REGIONS, slowest->process);
    finding.thread = slowest->thread;
    finding.evidence = (struct lead){VIEW_REGIONS, 0, 0, triage->start_ns, triage->end_ns, group->name, true};
    finding.next = lead_into_thread(triage, slowest->thread == slowest->stop_thread ? slowest->thread : 0,
                                    slowest->start_ns, slowest->end_ns, &state);
    triage_add(triage, finding,
               "%zu of %zu \"%.100s\" regions took far longer than the median of %s. The worst, begun by "
               "%s, took %s.%s",
               spells.count, group->instances.count, group->name, time_text(triage, median->end_ns - median->start_ns),
               thread_text(triage, slowest->thread), time_text(triage, slowest->end_ns - slowest->start_ns), state);
}

void check_regions(struct triage *triage) {
    struct region_request request = {.scope = *triage->scope, .progress = triage->request->progress};
    struct region_report report = {0};
    if (!regions_find(triage->request->decoder, &request, &report, triage->err)) {
        return;
    }
    triage_can_check(triage, FINDING_UI_DELAY, report.has_ui_delays);
    struct ui_delays delays = {0};
    for (size_t i = 0; i < report.groups.count; i++) {
        const struct region_group *group = &report.groups.items[i];
        if (group->kind == REGION_UI_DELAY) {
            add_ui_delays(triage, group, &delays);
        } else if (triage_can_check(triage, FINDING_SLOW_REQUEST, can_be_judged(group))) {
            report_slow_requests(triage, group);
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &delays.spells);
    for (size_t i = 0; i < burdens.count && delays.rows.items; i++) {
        report_ui_delays(triage, &burdens.items[i], delays.rows.items);
    }
}
