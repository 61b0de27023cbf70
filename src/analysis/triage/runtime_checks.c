// The .NET runtime: GC pauses, a starved thread pool and storms of exceptions.
#include "analysis/tally.h"
#include "analysis/triage/checks.h"
#include "base/intervals.h"

enum { PAUSED_PCT = 10, LEAST_STARVATIONS = 2, STORM_THROWS = 100, LEAST_THROWS = 200 };

#define LONG_PAUSE_NS (200 * MS)
#define STARVATION_NS (500 * MS) // the pool adds a thread when no work has been taken for this long
#define STORM_NS (1000 * MS)     // in which STORM_THROWS make a storm

static int64_t life_in_window(const struct triage *triage, uint32_t process) {
    const struct process *row = &triage->trace->processes.items[process];
    return MIN(row->end_ns, triage->end_ns) - MAX(row->start_ns, triage->start_ns);
}

// Where pauses are a small share of the time, only the long ones are a problem.
static void report_pauses(struct triage *triage, const struct burden *all) {
    int64_t life_ns = life_in_window(triage, all->key);
    bool is_constant = all->wall_ns >= life_ns / 100 * PAUSED_PCT && triage_is_notable(triage, all->wall_ns, 1);
    struct spells spells = {0};
    for (const struct spell *spell = all->spells; spell < all->spells + all->count; spell++) {
        if (is_constant || spell->end_ns - spell->start_ns >= LONG_PAUSE_NS) {
            ARRAY_PUSH(triage->arena, &spells, *spell);
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &spells);
    if (!burdens.count) {
        return;
    }
    const struct burden *burden = burdens.items;
    struct finding finding = finding_of_burden(FINDING_GC_PAUSES, burden, VIEW_COLLECTIONS, all->key);
    if (triage->trace->clr_allocations.count) {
        finding.next = (struct lead){VIEW_ALLOCATIONS, all->key, 0, triage->start_ns, burden->end_ns};
    }
    const char *extent = is_constant ? arena_format(triage->arena, ", which is %u%% of its time",
                                                    percent_of((double)burden->wall_ns, (double)life_ns))
                                     : " of 200 ms or more";
    triage_add(triage, finding, "Garbage collection stopped %s for %s in %s%s. The longest took %s.",
               process_text(triage, all->key), time_text(triage, burden->wall_ns),
               count_text(triage, burden->count, "pause"), extent,
               time_text(triage, finding.end_ns - finding.start_ns));
}

void check_collections(struct triage *triage) {
    const struct trace *trace = triage->trace;
    if (!triage_can_check(triage, FINDING_GC_PAUSES, trace->gcs.count)) {
        return;
    }
    struct spells spells = {0};
    struct interval_search search =
        INTERVAL_SEARCH(&trace->gc_pauses, ns, &trace->gc_pause_ends, triage->start_ns, triage->end_ns);
    for (size_t row; interval_next(&search, &row);) {
        const struct gc_pause *pause = &trace->gc_pauses.items[row];
        if (pause->gc != NO_ROW && triage->is_suspect[pause->process]) {
            triage_add_spell(triage, &spells, (struct spell){pause->ns, pause->end_ns, pause->process});
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &spells);
    for (size_t i = 0; i < burdens.count; i++) {
        report_pauses(triage, &burdens.items[i]);
    }
}

void check_thread_pools(struct triage *triage) {
    const struct trace *trace = triage->trace;
    if (!triage_can_check(triage, FINDING_THREAD_POOL_STARVATION, trace->pool_adjustments.count)) {
        return;
    }
    struct spells spells = {0};
    struct row_range rows = SCOPE_ROWS(triage->scope, &trace->pool_adjustments, ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct pool_adjustment *change = &trace->pool_adjustments.items[row];
        if (change->reason == POOL_REASON_STARVATION && triage->is_suspect[change->process]) {
            triage_add_spell(triage, &spells,
                             (struct spell){change->ns - STARVATION_NS, change->ns, change->process, row});
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &spells);
    for (size_t n = 0; n < burdens.count; n++) {
        const struct burden *burden = &burdens.items[n];
        if (burden->count >= LEAST_STARVATIONS) {
            struct finding finding =
                finding_of_burden(FINDING_THREAD_POOL_STARVATION, burden, VIEW_POOL_ADJUSTMENTS, burden->key);
            finding.next = finding.evidence;
            finding.next.view = trace->context_switches.count ? VIEW_WAIT_STACKS : VIEW_NONE;
            triage_add(triage, finding,
                       "The thread pool of %s was starved %zu times, and grew to %" PRIu32
                       " workers. Each time, queued "
                       "work had waited about 500 ms for a thread, as when pool threads block on tasks or I/O.",
                       process_text(triage, burden->key), burden->count,
                       trace->pool_adjustments.items[burden->spells[burden->count - 1].row].workers);
        }
    }
}

// The spells are one process's throws.
static void report_storm(struct triage *triage, const struct burden *throws) {
    const struct trace *trace = triage->trace;
    struct spells storms = {0};
    struct tally types = {.arena = triage->arena};
    size_t count = 0;
    for (size_t first = 0, counted = 0; first + STORM_THROWS <= throws->count; first++) {
        struct spell storm = {throws->spells[first].start_ns, throws->spells[first + STORM_THROWS - 1].start_ns + 1};
        if (storm.end_ns - storm.start_ns > STORM_NS) {
            continue;
        }
        if (storms.count && first < counted) {
            storms.items[storms.count - 1].end_ns = storm.end_ns;
        } else {
            ARRAY_PUSH(triage->arena, &storms, storm);
        }
        for (counted = MAX(counted, first); counted < first + STORM_THROWS; counted++, count++) {
            text_id type = trace->clr_exceptions.items[throws->spells[counted].row].type;
            struct tally_row *row = tally_row(&types, type, 0);
            row->name = type ? trace_text(trace, type) : "of an unknown type";
            row->count++;
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &storms);
    tally_sort(&types, TALLY_BY_COUNT);
    if (count >= LEAST_THROWS && burdens.count && types.rows.count) {
        triage_add(triage, finding_of_burden(FINDING_EXCEPTION_STORM, burdens.items, VIEW_EXCEPTIONS, throws->key),
                   "%s threw %zu exceptions in %s. %u%% of them were %.200s.", process_text(triage, throws->key), count,
                   time_text(triage, burdens.items->wall_ns),
                   percent_of((double)types.rows.items->count, (double)count), types.rows.items->name);
    }
}

void check_exceptions(struct triage *triage) {
    const struct trace *trace = triage->trace;
    if (!triage_can_check(triage, FINDING_EXCEPTION_STORM, trace->clr_exceptions.count)) {
        return;
    }
    struct spells throws = {0};
    struct row_range rows = SCOPE_ROWS(triage->scope, &trace->clr_exceptions, ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct typed_event *thrown = &trace->clr_exceptions.items[row];
        if (triage_suspects_thread(triage, thrown->thread)) {
            ARRAY_PUSH(triage->arena, &throws,
                       (struct spell){thrown->ns, thrown->ns, trace->threads.items[thrown->thread].process, row});
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &throws);
    for (size_t i = 0; i < burdens.count; i++) {
        report_storm(triage, &burdens.items[i]);
    }
}
