// File-system filters and antivirus drivers, from minifilter events or else from the stacks that pass through them.
#include "analysis/io/sources.h"
#include "analysis/scheduler/stack_drivers.h"
#include "analysis/scheduler/thread_states.h"
#include "analysis/triage/checks.h"
#include "base/word_list.h"

enum { NOTABLE_PCT = 5 };
enum driver_role { DRIVER_NONE, DRIVER_OTHER, DRIVER_FILTER_MANAGER, DRIVER_ANTIVIRUS };

// The filter manager also calls these, which are no filters.
#define FILE_SYSTEMS \
    "ntfs.sys refs.sys fastfat.sys exfat.sys udfs.sys cdfs.sys mup.sys rdbss.sys npfs.sys msfs.sys csvfs.sys"
#define ANTIVIRUS_DRIVERS                                                                                      \
    "wdfilter.sys mssecflt.sys mpfilter.sys csagent.sys sentinelmonitor.sys mfehidk.sys klif.sys srtsp64.sys " \
    "eamonm.sys aswmonflt.sys avgmonflt.sys sophosed.sys cbk7.sys parity.sys cyvrfsfd.sys tmxpflt.sys mbam.sys"

struct filter_search {
    struct triage *triage;
    uint8_t *roles;     // by module
    uint32_t *filters;  // by stack part: 1 more than its filter's module, or 0 if it was not yet looked at
    struct spells time; // by module; a spell's row says how it was seen
};

enum seen_in { SEEN_IN_CALL, SEEN_IN_SAMPLE, SEEN_IN_WAIT, SEEN_WAYS };

// False if no stack can pass through a filter.
static bool assign_roles(struct filter_search *search) {
    const struct trace *trace = search->triage->trace;
    bool has_any = false;
    for (uint32_t module = 0; module < trace->modules.count; module++) {
        const char *name = trace_module_name(trace, module);
        if (module_is_driver(trace, module) && !word_list_find(FILE_SYSTEMS, " ", name)) {
            search->roles[module] = strcmp(name, "fltmgr.sys") == 0                ? DRIVER_FILTER_MANAGER
                                    : word_list_find(ANTIVIRUS_DRIVERS, " ", name) ? DRIVER_ANTIVIRUS
                                                                                   : DRIVER_OTHER;
            has_any |= search->roles[module] != DRIVER_OTHER;
        }
    }
    return has_any;
}

// The outermost, since the I/O that a filter issues is its cost too. 0 if there is none.
static uint32_t filter_on_stack(struct filter_search *search, uint32_t stack) {
    const struct trace *trace = search->triage->trace;
    uint32_t number = trace->stacks.items[stack].parts[PART_KERNEL];
    if (!search->filters[number]) {
        struct stack_part part = trace->stack_parts.items[number];
        enum driver_role caller = DRIVER_NONE;
        uint32_t filter = 0;
        for (uint32_t i = part.count; i-- && !filter;) {
            uint32_t module = trace->frames.items[trace->part_frames.items[part.first + i]].module;
            enum driver_role role = search->roles[module];
            filter = role == DRIVER_ANTIVIRUS || (role == DRIVER_OTHER && caller == DRIVER_FILTER_MANAGER) ? module : 0;
            caller = role;
        }
        search->filters[number] = filter + 1;
    }
    return search->filters[number] - 1;
}

// A filter's own worker threads, in System, wait inside it for work.
static bool is_held_up(const struct triage *triage, uint32_t thread) {
    const struct trace *trace = triage->trace;
    return triage_suspects_thread(triage, thread) &&
           trace->processes.items[trace->threads.items[thread].process].pid != SYSTEM_PID;
}

static void search_stacks(struct filter_search *search) {
    const struct triage *triage = search->triage;
    const struct trace *trace = triage->trace;
    struct row_range rows = SCOPE_ROWS(triage, &trace->samples, ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct sample *sample = &trace->samples.items[row];
        bool counts = !(sample->flags & (SAMPLE_IN_DPC | SAMPLE_IN_INTERRUPT)) && is_held_up(triage, sample->thread);
        uint32_t filter = counts ? filter_on_stack(search, sample->stack) : 0;
        if (filter) {
            triage_add_spell(triage, &search->time,
                             (struct spell){sample->ns, sample->ns + sample->interval, filter, SEEN_IN_SAMPLE});
        }
    }
    for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
        if (!is_held_up(triage, thread)) {
            continue;
        }
        struct turn_range turns = thread_turns_in(trace, thread, triage->start_ns, triage->end_ns);
        for (const struct thread_turn *turn = turns.first; turn < turns.end; turn++) {
            uint32_t filter =
                turn->flags & TURN_LACKS_START || turn_is_idle(turn) ? 0 : filter_on_stack(search, turn->stack);
            if (filter) {
                triage_add_spell(triage, &search->time,
                                 (struct spell){turn->start_ns, turn->ready_ns, filter, SEEN_IN_WAIT});
            }
        }
    }
}

static void search_calls(struct filter_search *search) {
    const struct triage *triage = search->triage;
    const struct trace *trace = triage->trace;
    struct row_range rows =
        SCOPE_ROWS_REACHING_BACK(triage, &trace->filter_calls, trace_file_reach(trace).filter_call_ns);
    for (size_t row = rows.first; row < rows.end; row++) {
        const struct filter_call *call = &trace->filter_calls.items[row];
        if (triage_suspects(triage, call->process, call->thread)) {
            triage_add_spell(triage, &search->time,
                             (struct spell){call->start_ns, call->ns, call->module, SEEN_IN_CALL});
        }
    }
}

static void report_filter(struct triage *triage, const struct burden *burden) {
    const struct module *module = &triage->trace->modules.items[burden->key];
    uint64_t ns[SEEN_WAYS] = {0};
    for (const struct spell *spell = burden->spells; spell < burden->spells + burden->count; spell++) {
        ns[spell->row] = add_saturating(ns[spell->row], spell->end_ns - spell->start_ns);
    }
    enum lead_view view = ns[SEEN_IN_CALL]                        ? VIEW_FILE_TIMES
                          : ns[SEEN_IN_WAIT] > ns[SEEN_IN_SAMPLE] ? VIEW_WAIT_STACKS
                                                                  : VIEW_FUNCTIONS_UNDER;
    struct finding finding = finding_of_burden(FINDING_FILTER_DRIVER, burden, view, 0);
    finding.driver = finding.evidence.subject = trace_text(triage->trace, module->name);
    finding.evidence.keeps_scope = true;
    const char *how = ns[SEEN_IN_CALL] ? count_text(triage, burden->count, "call")
                                       : arena_format(triage->arena, "%s running and %s blocked, summed over threads",
                                                      duration_text(triage->arena, ns[SEEN_IN_SAMPLE] / 1000),
                                                      duration_text(triage->arena, ns[SEEN_IN_WAIT] / 1000));
    triage_add(triage, finding, "For %s, threads were inside the filter driver %.80s%s: %s.",
               time_text(triage, burden->wall_ns), finding.driver,
               module->company ? arena_format(triage->arena, " (%.80s)", trace_text(triage->trace, module->company))
                               : "",
               how);
}

void check_filter_drivers(struct triage *triage) {
    const struct trace *trace = triage->trace;
    // Where many cached stacks are undefined, many others have the wrong definition.
    bool has_stacks =
        trace_family_counts(trace, HAS_CPU_SAMPLES).with_stack + trace_family_counts(trace, HAS_CSWITCH).with_stack >
        20 * trace->health.undefined_stack_keys;
    if (!triage_can_check(triage, FINDING_FILTER_DRIVER, trace->filter_calls.count || has_stacks)) {
        return;
    }
    struct filter_search search = {triage, ARENA_NEW(triage->arena, uint8_t, trace->modules.count)};
    if (trace->filter_calls.count) {
        search_calls(&search);
    } else if (search.roles && assign_roles(&search)) {
        search.filters = ARENA_NEW(triage->arena, uint32_t, trace->stack_parts.count);
        if (search.filters) {
            search_stacks(&search);
        }
    }
    struct burdens burdens = burdens_of(triage->arena, &search.time);
    for (size_t i = 0; i < burdens.count; i++) {
        if (triage_is_notable(triage, burdens.items[i].wall_ns, NOTABLE_PCT)) {
            report_filter(triage, &burdens.items[i]);
        }
    }
}
