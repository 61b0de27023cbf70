// Saturated processors and hot threads.
#include "analysis/scheduler/stack_drivers.h"
#include "analysis/scheduler/thread_states.h"
#include "analysis/tally.h"
#include "analysis/triage/checks.h"

enum { MAX_BUCKETS = 2000, SATURATED_PCT = 90, NOTABLE_PCT = 10 };

// A thread stays hot while it runs this many times as long as it rests.
enum { HOT_RATIO = 4 };

struct bucket {
    uint64_t busy_ns;
    uint64_t ready_ns, own_busy_ns; // of the scope's threads
};

// A search for the stretches in which one thread hardly rests. The score gains its running time and loses its rests.
struct heat {
    int64_t start_ns, last_ns, best_end_ns;
    int64_t score, best_score;
};

struct load {
    struct triage *triage;
    bool uses_samples;
    struct bucket *buckets;
    size_t bucket_count;
    int64_t width_ns;
    struct heat *heats; // by thread
    struct spells hot;  // by thread
};

// Switches are exact, unless so many are missing that the samples saw more.
static bool prefers_samples(const struct trace *trace) {
    double sampled_ns = 0;
    double running_ns = 0;
    for (size_t row = 0; row < trace->process_running_ns.count; row++) {
        sampled_ns += trace->processes.items[row].pid ? (double)trace->processes.items[row].sampled_ns : 0;
        running_ns += (double)trace->process_running_ns.items[row];
    }
    return !trace->context_switches.count || sampled_ns > 1.25 * running_ns;
}

static void close_heat(struct load *load, uint32_t thread) {
    const struct heat *heat = &load->heats[thread];
    if (heat->best_end_ns - heat->start_ns >= MAX(100 * MS, MIN(1000 * MS, triage_window_ns(load->triage) / 2))) {
        triage_add_spell(load->triage, &load->hot, (struct spell){heat->start_ns, heat->best_end_ns, thread});
    }
}

static void add_heat(struct load *load, uint32_t thread, int64_t start_ns, int64_t end_ns) {
    const int64_t longest_rest_ns = 250 * MS;
    struct heat *heat = &load->heats[thread];
    heat->score -= HOT_RATIO * MAX(start_ns - heat->last_ns, 0);
    if (heat->score <= 0 || heat->best_score - heat->score > HOT_RATIO * longest_rest_ns) {
        close_heat(load, thread);
        *heat = (struct heat){start_ns, start_ns, start_ns};
    }
    heat->score += MAX(end_ns - MAX(start_ns, heat->last_ns), 0);
    heat->last_ns = MAX(heat->last_ns, end_ns);
    if (heat->score > heat->best_score) {
        heat->best_score = heat->score;
        heat->best_end_ns = heat->last_ns;
    }
}

static void add_time(struct load *load, uint32_t thread, enum thread_state_kind kind, int64_t start_ns,
                     int64_t end_ns) {
    const struct triage *triage = load->triage;
    bool is_own = triage_suspects_thread(triage, thread);
    start_ns = MAX(start_ns, triage->start_ns);
    end_ns = MIN(end_ns, triage->end_ns);
    if (start_ns >= end_ns) {
        return;
    }
    if (is_own && kind == THREAD_RUNNING && thread && triage->trace->threads.items[thread].tid) {
        add_heat(load, thread, start_ns, end_ns);
    }
    for (int64_t number = (start_ns - triage->start_ns) / load->width_ns; start_ns < end_ns; number++) {
        int64_t ns = MIN(end_ns, triage->start_ns + (number + 1) * load->width_ns) - start_ns;
        struct bucket *bucket = &load->buckets[number];
        bucket->busy_ns += kind == THREAD_RUNNING ? ns : 0;
        *(kind == THREAD_RUNNING ? &bucket->own_busy_ns : &bucket->ready_ns) += is_own ? ns : 0;
        start_ns += ns;
    }
}

static void measure(struct load *load) {
    const struct triage *triage = load->triage;
    const struct trace *trace = triage->trace;
    struct row_range rows = SCOPE_ROWS(triage, &trace->samples, ns);
    for (size_t row = rows.first; load->uses_samples && row < rows.end; row++) {
        const struct sample *sample = &trace->samples.items[row];
        add_time(load, sample->thread, THREAD_RUNNING, sample->ns, sample->ns + MIN(sample->interval, 1000 * MS));
    }
    for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
        struct turn_range turns = thread_turns_in(trace, thread, triage->start_ns, triage->end_ns);
        for (const struct thread_turn *turn = turns.first; !load->uses_samples && turn < turns.end; turn++) {
            add_time(load, thread, THREAD_READY, turn->ready_ns, turn->run_ns);
            add_time(load, thread, THREAD_RUNNING, turn->run_ns, turn->end_ns);
        }
        close_heat(load, thread);
    }
}

static const char *describe_busiest_process(const struct load *load, struct spell spell) {
    const struct trace *trace = load->triage->trace;
    struct tally processes = {.arena = load->triage->arena};
    struct row_range rows = SCOPE_ROWS(&spell, &trace->samples, ns);
    for (size_t row = rows.first; load->uses_samples && row < rows.end; row++) {
        const struct sample *sample = &trace->samples.items[row];
        tally_add_ns(&processes, trace->threads.items[sample->thread].process, sample->interval);
    }
    for (uint32_t thread = 1; !load->uses_samples && thread < trace->threads.count; thread++) {
        uint64_t us = thread_times_in(trace, thread, spell.start_ns, spell.end_ns).us[THREAD_RUNNING];
        if (us) {
            tally_add_ns(&processes, trace->threads.items[thread].process, 1000 * us);
        }
    }
    rank_process_tally(trace, &processes, TALLY_BY_TIME);
    double capacity_ns = (double)(spell.end_ns - spell.start_ns) * trace->facts.processor_count;
    return processes.rows.count
               ? arena_format(processes.arena, " In the longest stretch %s used the most: %u%% of the machine.",
                              process_text(load->triage, processes.rows.items[0].id),
                              percent_of((double)processes.rows.items[0].ns, capacity_ns))
               : "";
}

// Returns for how long the processors were saturated, or 0 if that is no finding.
static int64_t report_saturation(const struct load *load) {
    struct triage *triage = load->triage;
    uint32_t processors = triage->trace->facts.processor_count;
    struct spells spells = {0};
    struct bucket sum = {0};
    for (size_t i = 0; i < load->bucket_count; i++) {
        int64_t start_ns = triage->start_ns + (int64_t)i * load->width_ns;
        int64_t end_ns = MIN(start_ns + load->width_ns, triage->end_ns);
        if (100 * (double)load->buckets[i].busy_ns < SATURATED_PCT * (double)(end_ns - start_ns) * processors) {
            continue;
        }
        sum.ready_ns += load->buckets[i].ready_ns;
        sum.own_busy_ns += load->buckets[i].own_busy_ns;
        if (spells.count && spells.items[spells.count - 1].end_ns == start_ns) {
            spells.items[spells.count - 1].end_ns = end_ns;
        } else {
            triage_add_spell(triage, &spells, (struct spell){start_ns, end_ns});
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &spells);
    if (!burdens.count || !triage_is_notable(triage, burdens.items->wall_ns, NOTABLE_PCT)) {
        return 0;
    }
    // It is no matter to a scope that wanted no processor. One busy processor with no queue is just a hot thread.
    const struct burden *burden = burdens.items;
    bool is_lone = processors == 1 && load->hot.count;
    if (sum.ready_ns + (is_lone ? 0 : sum.own_busy_ns) < (uint64_t)burden->wall_ns / 10) {
        return 0;
    }
    struct finding finding = finding_of_burden(FINDING_CPU_SATURATION, burden, VIEW_NONE, 0);
    finding.evidence = (struct lead){load->uses_samples ? VIEW_PROCESS_CPU : VIEW_PRECISE_CPU_BY_PROCESS, 0, 0,
                                     finding.start_ns, finding.end_ns};
    finding.next = finding.evidence;
    finding.next.view = triage->trace->samples.count ? VIEW_FUNCTIONS : VIEW_NONE;
    const char *queue = sum.ready_ns ? arena_format(triage->arena, ", while threads in scope waited %s in all for one",
                                                    duration_text(triage->arena, sum.ready_ns / 1000))
                                     : "";
    triage_add(triage, finding, "The machine, with %s, was at least %d%% busy for %s%s.%s",
               count_text(triage, processors, "processor"), SATURATED_PCT, time_text(triage, burden->wall_ns), queue,
               describe_busiest_process(load, burden->longest));
    return burden->wall_ns;
}

static void report_hot_thread(const struct load *load, const struct burden *burden) {
    struct triage *triage = load->triage;
    uint32_t process = triage->trace->threads.items[burden->key].process;
    struct finding finding = finding_of_burden(FINDING_HOT_THREAD, burden, VIEW_NONE, process);
    finding.thread = burden->key;
    finding.evidence = (struct lead){load->uses_samples ? VIEW_FUNCTIONS : VIEW_PRECISE_CPU, process, burden->key,
                                     finding.start_ns, finding.end_ns};
    finding.next = finding.evidence;
    finding.next.view = !load->uses_samples && triage->trace->samples.count ? VIEW_FUNCTIONS : VIEW_NONE;
    triage_add(triage, finding, "One processor's speed limited %s, which ran almost without rest for %s%s.",
               thread_text(triage, burden->key), time_text(triage, burden->wall_ns),
               burden->count > 1 ? arena_format(triage->arena, " in %zu stretches", burden->count) : "");
}

// Several hot threads in one process are parallel work, so one must have most of its process's hot time.
static void report_hot_threads(struct load *load, int64_t saturated_ns) {
    struct triage *triage = load->triage;
    const struct thread *threads = triage->trace->threads.items;
    struct burdens burdens = burdens_of(triage->arena, &load->hot);
    struct tally processes = {.arena = triage->arena};
    for (size_t i = 0; i < burdens.count; i++) {
        tally_add_ns(&processes, threads[burdens.items[i].key].process, burdens.items[i].wall_ns);
    }
    for (size_t i = 0; i < burdens.count; i++) {
        const struct burden *burden = &burdens.items[i];
        uint64_t process_ns = tally_row(&processes, threads[burden->key].process, 0)->ns;
        if (triage_is_notable(triage, burden->wall_ns, NOTABLE_PCT) && (uint64_t)burden->wall_ns > process_ns / 5 * 3 &&
            burden->wall_ns > 2 * saturated_ns) {
            report_hot_thread(load, burden);
        }
    }
}

void check_processors(struct triage *triage) {
    const struct trace *trace = triage->trace;
    int64_t window_ns = triage_window_ns(triage);
    triage_can_check(triage, FINDING_HOT_THREAD, trace->samples.count || trace->context_switches.count);
    if (!triage_can_check(triage, FINDING_CPU_SATURATION, trace->samples.count || trace->context_switches.count) ||
        window_ns < 10 * MS) {
        return;
    }
    struct load load = {.triage = triage, .uses_samples = prefers_samples(trace)};
    load.width_ns = MAX(MAX(10 * MS, MIN(100 * MS, window_ns / 10)), window_ns / MAX_BUCKETS);
    load.bucket_count = (size_t)((window_ns + load.width_ns - 1) / load.width_ns);
    load.buckets = ARENA_NEW(triage->arena, struct bucket, load.bucket_count);
    load.heats = ARENA_NEW(triage->arena, struct heat, trace->threads.count);
    if (load.buckets && load.heats) {
        measure(&load);
        report_hot_threads(&load, report_saturation(&load));
    }
}
