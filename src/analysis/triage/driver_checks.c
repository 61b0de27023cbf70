// Drivers that hold processors in DPCs and interrupts, or that delay new processes.
#include "analysis/io/sources.h"
#include "analysis/scheduler/process_starts.h"
#include "analysis/triage/checks.h"

enum { STORM_PCT = 20, NOTABLE_CREATION_PCT = 2, LEAST_SLOW_CHILDREN = 3 };

#define LONG_CALL_NS MS
#define SLOW_GAP_NS (10 * MS)

static void report_interrupts(struct triage *triage, const struct burden *burden, bool is_storm) {
    const struct interrupt *longest = &triage->trace->interrupts.items[burden->longest.row];
    struct finding finding = finding_of_burden(FINDING_LONG_DPC, burden, VIEW_INTERRUPTS, 0);
    finding.driver = trace_module_name(triage->trace, burden->key);
    triage_add(
        triage, finding, "%.80s kept threads off a processor for %s, in %s%s. The longest took %s, on processor %u.",
        finding.driver, time_text(triage, burden->wall_ns), count_text(triage, burden->count, "DPC or interrupt call"),
        is_storm ? "" : " of 1 ms or more", time_text(triage, longest->ns - longest->start_ns), longest->cpu);
}

// These hold up whichever thread wants their processor, so they count whatever the processes in scope.
void check_interrupts(struct triage *triage) {
    const struct trace *trace = triage->trace;
    if (!triage_can_check(triage, FINDING_LONG_DPC, trace->interrupts.count)) {
        return;
    }
    struct row_range rows = SCOPE_ROWS_REACHING_BACK(triage, &trace->interrupts, trace->interrupt_reach.items[0]);
    struct tally loads = {.arena = triage->arena}; // by driver and processor
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct interrupt *call = &trace->interrupts.items[row];
        int64_t ns = MIN(call->ns, triage->end_ns) - MAX(call->start_ns, triage->start_ns);
        tally_row(&loads, call->module, call->cpu)->ns += MAX(ns, 0);
    }
    bool *is_storm = ARENA_NEW(triage->arena, bool, trace->modules.count);
    for (size_t i = 0; is_storm && i < loads.rows.count; i++) {
        is_storm[loads.rows.items[i].id] |= triage_is_notable(triage, (int64_t)loads.rows.items[i].ns, STORM_PCT);
    }
    struct spells spells = {0};
    for (size_t row = rows.first; is_storm && row < rows.end; row++) {
        const struct interrupt *call = &trace->interrupts.items[row];
        // A threaded DPC can be preempted.
        if (call->kind != INTERRUPT_THREADED_DPC &&
            (is_storm[call->module] || call->ns - call->start_ns >= LONG_CALL_NS)) {
            triage_add_spell(triage, &spells, (struct spell){call->start_ns, call->ns, call->module, row});
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &spells);
    for (size_t i = 0; is_storm && i < burdens.count; i++) {
        if (burdens.items[i].wall_ns >= MAX(10 * MS, triage_window_ns(triage) / 1000)) {
            report_interrupts(triage, &burdens.items[i], is_storm[burdens.items[i].key]);
        }
    }
}

static void report_creation(struct triage *triage, const struct parent_spawns *parent, const struct burden *burden,
                            const struct creator_samples *samples) {
    struct finding finding =
        finding_of_burden(FINDING_SLOW_PROCESS_CREATION, burden, VIEW_PROCESS_CREATION, parent->parent);
    const struct spawn *slowest = &parent->spawns[burden->longest.row];
    finding.evidence.start_ns = parent->spawns[0].start_ns;
    finding.evidence.end_ns = parent->spawns[parent->count - 1].start_ns + 1000;
    if (slowest->creator && triage->trace->context_switches.count) {
        finding.next = (struct lead){VIEW_CRITICAL_PATH, triage->trace->threads.items[slowest->creator].process,
                                     slowest->creator, finding.start_ns, finding.end_ns};
    }
    struct tally drivers = creator_activity_of(samples, parent->spawns, parent->count).drivers;
    const char *blame = "";
    if (drivers.rows.count && drivers.rows.items->ns >= (uint64_t)burden->wall_ns / 4) {
        finding.driver = drivers.rows.items->name;
        blame = arena_format(triage->arena, " The driver %.80s was on the creating thread's stack for %s of that time.",
                             finding.driver, duration_text(triage->arena, drivers.rows.items->ns / 1000));
    }
    triage_add(triage, finding,
               "%zu of the %zu processes that %s started took 10 ms or more to load their first image: %s "
               "in all, and %s at the median.%s",
               burden->count, parent->count, process_text(triage, parent->parent), time_text(triage, burden->wall_ns),
               duration_text(triage->arena, parent->gaps.median_us), blame);
}

// It concerns both the parent and the child.
static struct spawns suspect_spawns(const struct triage *triage) {
    struct spawns spawns = spawns_in(triage->arena, triage->trace, triage->scope);
    size_t kept = 0;
    for (size_t i = 0; i < spawns.count; i++) {
        uint32_t child = spawns.items[i].process;
        if (triage_suspects(triage, triage->trace->processes.items[child].parent, spawns.items[i].creator) ||
            (triage->scope->processes && triage->is_suspect[child])) {
            spawns.items[kept++] = spawns.items[i];
        }
    }
    spawns.count = kept;
    return spawns;
}

void check_process_creation(struct triage *triage) {
    if (!triage_can_check(triage, FINDING_SLOW_PROCESS_CREATION, trace_has(triage->trace, HAS_IMAGE_LOAD))) {
        return;
    }
    struct spawns spawns = suspect_spawns(triage);
    struct parents parents = parents_of(triage->arena, triage->trace, &spawns);
    struct creator_samples samples = {0};
    for (size_t n = 0; n < parents.count; n++) {
        const struct parent_spawns *parent = &parents.items[n];
        struct spells spells = {0};
        for (uint32_t i = 0; i < parent->count; i++) {
            const struct spawn *spawn = &parent->spawns[i];
            if (spawn->first_load_ns - spawn->start_ns >= SLOW_GAP_NS) {
                triage_add_spell(triage, &spells, (struct spell){spawn->start_ns, spawn->first_load_ns, 0, i});
            }
        }
        struct burdens burdens = burdens_of(triage->arena, &spells);
        const struct burden *burden = burdens.items;
        if (burdens.count &&
            (burden->wall_ns >= 1000 * MS || ((burden->count >= LEAST_SLOW_CHILDREN || triage->scope->processes) &&
                                              triage_is_notable(triage, burden->wall_ns, NOTABLE_CREATION_PCT)))) {
            samples = samples.trace ? samples : creator_samples_of(triage->arena, triage->trace, &spawns);
            report_creation(triage, parent, burden, &samples);
        }
    }
}
