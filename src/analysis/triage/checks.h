// What the checks of triage share.
#pragma once

#include <inttypes.h>

#include "analysis/triage/spells.h"
#include "analysis/triage/triage.h"

#define MS INT64_C(1000000) // in nanoseconds

struct triage {
    const struct triage_request *request;
    struct arena *arena;
    const struct trace *trace;
    const struct scope *scope;
    int64_t start_ns, end_ns; // the window, within the trace
    const bool *is_suspect;   // by process: in scope, and not the recorder unless the scope names it
    struct triage_report *report;
    struct error *err; // set it to stop the triage
};

// Each marks the kinds that the trace has the events for, and adds its findings.
void check_processors(struct triage *triage);
void check_hangs(struct triage *triage);
void check_lock_convoys(struct triage *triage);
void check_disks(struct triage *triage);
void check_paging(struct triage *triage);
void check_filter_drivers(struct triage *triage);
void check_interrupts(struct triage *triage);
void check_process_creation(struct triage *triage);
void check_collections(struct triage *triage);
void check_thread_pools(struct triage *triage);
void check_exceptions(struct triage *triage);
void check_tracing_overhead(struct triage *triage);
void check_leaks(struct triage *triage);
void check_regions(struct triage *triage);

// Notes whether a kind can be checked, and returns that.
static inline bool triage_can_check(struct triage *triage, enum finding_kind kind, bool has_events) {
    triage->report->was_checked[kind] |= has_events;
    return has_events;
}

static inline int64_t triage_window_ns(const struct triage *triage) {
    return triage->end_ns - triage->start_ns;
}

static inline bool triage_suspects(const struct triage *triage, uint32_t process, uint32_t thread) {
    return triage->is_suspect[process] && (!triage->scope->threads || triage->scope->threads[thread]);
}

static inline bool triage_suspects_thread(const struct triage *triage, uint32_t thread) {
    return triage_suspects(triage, triage->trace->threads.items[thread].process, thread);
}

// Whether the time is this share of the window, and also long enough for anyone to notice.
bool triage_is_notable(const struct triage *triage, int64_t ns, unsigned percent);

// Adds the part of a spell that is in the window.
void triage_add_spell(const struct triage *triage, struct spells *spells, struct spell spell);

// A finding with the burden's impact and worst stretch, and evidence that covers all of it.
struct finding finding_of_burden(enum finding_kind kind, const struct burden *burden, enum lead_view view,
                                 uint32_t process);

// Adds the finding with this summary.
void triage_add(struct triage *triage, struct finding finding, const char *format, ...) PRINTF_LIKE(3, 4);

// For summaries: "12.5 ms", "app (pid 40)", "thread 44 of app (pid 40)", "1 request" or "2 requests".
const char *time_text(const struct triage *triage, int64_t ns);
const char *process_text(const struct triage *triage, uint32_t process);
const char *thread_text(const struct triage *triage, uint32_t thread);
const char *count_text(const struct triage *triage, uint64_t count, const char *noun);

static inline unsigned percent_of(double part, double whole) {
    return whole > 0 ? (unsigned)MIN(100 * part / whole + 0.5, 100) : 0;
}

// What to look at to learn why a thread took so long: its functions if it mostly ran, or else its critical path.
// `state` is set to a sentence that says which, or to "" if the trace cannot tell.
struct lead lead_into_thread(const struct triage *triage, uint32_t thread, int64_t start_ns, int64_t end_ns,
                             const char **state);
