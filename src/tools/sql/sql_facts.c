#include "tools/sql/sql_facts.h"

#include "base/platform/system.h"
#include "tools/call_events.h"
#include "tools/call_stacks.h"

static bool prepare_names(struct sql_facts *facts) {
    struct call *call = facts->call;
    if (!facts->named) {
        facts->names = call_frame_names(call, call->trace, GROUP_BY_FUNCTION);
        facts->is_resolved = ARENA_NEW(call->arena, bool, call->trace->modules.count);
        facts->module_weights = ARENA_NEW(call->arena, uint64_t, call->trace->modules.count);
        facts->named = ARENA_NEW(call->arena, struct named_stack, 1);
    }
    return facts->names && !call->arena->failed && call->err->code == ERROR_CODE_NONE;
}

// Only the modules that the query meets are looked up. Those of one stack go together, so their downloads overlap.
static bool resolve_frames(struct sql_facts *facts, const uint32_t *frames, size_t count) {
    const struct trace *trace = facts->call->trace;
    bool has_new = false;
    for (size_t i = 0; i < count; i++) {
        const struct frame *frame = &trace->frames.items[frames[i]];
        if (!frame->method && frame->module > MODULE_STILL_WAITING && !facts->is_resolved[frame->module]) {
            facts->is_resolved[frame->module] = has_new = true;
            facts->module_weights[frame->module] = 1;
        }
    }
    if (!has_new) {
        return true;
    }
    int64_t began_ns = system_monotonic_ns();
    bool resolved = frame_names_resolve(facts->names, facts->module_weights, 1, facts->call->err);
    facts->symbol_wait_ns += system_monotonic_ns() - began_ns;
    for (size_t i = 0; i < count; i++) {
        facts->module_weights[trace->frames.items[frames[i]].module] = 0;
    }
    return resolved;
}

uint32_t sql_leaf_frame(const struct trace *trace, uint32_t stack) {
    for (size_t i = 0; i < PARTS_PER_STACK; i++) {
        struct stack_part part = trace->stack_parts.items[trace->stacks.items[stack].parts[i]];
        if (part.count) {
            return trace->part_frames.items[part.first];
        }
    }
    return stack == STACK_STILL_WAITING ? FRAME_STILL_WAITING : FRAME_UNKNOWN;
}

const char *sql_leaf_function(struct sql_facts *facts, uint32_t stack) {
    uint32_t frame = sql_leaf_frame(facts->call->trace, stack);
    uint32_t functions[FRAME_MAX_NAMES];
    if (!prepare_names(facts) || !resolve_frames(facts, &frame, 1)) {
        return "";
    }
    frame_names_of(facts->names, frame, false, functions);
    return frame_name_text(facts->names, functions[0]);
}

const struct named_stack *sql_named_stack(struct sql_facts *facts, uint32_t stack) {
    if (!prepare_names(facts)) {
        return NULL;
    }
    struct named_stack *named = facts->named;
    if (named->depth && named->stack == stack) {
        return named;
    }
    uint32_t frames[STACK_MAX_DEPTH];
    frames[0] = sql_leaf_frame(facts->call->trace, stack);
    size_t count = trace_stack_frames(facts->call->trace, stack, frames);
    count = MAX(count, 1);
    if (!resolve_frames(facts, frames, count)) {
        return NULL;
    }
    named->stack = stack;
    named->depth = 0;
    for (size_t i = 0; i < count && named->depth + FRAME_MAX_NAMES <= PROFILE_MAX_DEPTH; i++) {
        bool is_return_address = stack_has_return_address_at(facts->call->trace, stack, i);
        for (size_t left = frame_names_of(facts->names, frames[i], is_return_address, named->functions + named->depth);
             left; left--) {
            named->frames[named->depth++] = frames[i];
        }
    }
    return named;
}

const struct process_usage *sql_process_usage(struct sql_facts *facts, uint32_t process) {
    struct call *call = facts->call;
    struct process_usages usages;
    if (!facts->process_usages && processes_measure(call->arena, call->trace, &call->scope, ORDER_BY_WALL, &usages)) {
        facts->process_usages = arena_alloc(call->arena, call->trace->processes.count, sizeof(void *));
        for (size_t i = 0; facts->process_usages && i < usages.count; i++) {
            facts->process_usages[usages.items[i].process] = &usages.items[i];
        }
    }
    return facts->process_usages ? facts->process_usages[process] : NULL;
}

uint64_t sql_thread_samples(struct sql_facts *facts, uint32_t thread) {
    const struct call *call = facts->call;
    if (!facts->thread_samples) {
        facts->thread_samples = ARENA_NEW(call->arena, uint64_t, call->trace->threads.count);
        struct row_range rows = SCOPE_ROWS(&call->scope, &call->trace->samples, ns);
        for (size_t row = rows.first; facts->thread_samples && row < rows.end; row++) {
            facts->thread_samples[call->trace->samples.items[row].thread]++;
        }
    }
    return facts->thread_samples ? facts->thread_samples[thread] : 0;
}

const struct event_catalog *sql_event_catalog(struct sql_facts *facts) {
    if (!facts->decoder.catalog) {
        facts->decoder.arena = facts->call->arena;
        facts->decoder.catalog = call_event_catalog(facts->call, facts->call->loaded);
    }
    return facts->decoder.catalog;
}

const struct record *sql_event_record(struct sql_facts *facts, const struct event *event) {
    if (facts->decoder.event != event) {
        facts->decoded = NULL;
        if (!sql_event_catalog(facts) || !event_decode_header(&facts->decoder, event, facts->call->err)) {
            return NULL;
        }
    }
    return &facts->decoder.record;
}

struct event_decoder *sql_decode_event(struct sql_facts *facts, const struct event *event) {
    struct call *call = facts->call;
    if (facts->decoded == event) {
        return &facts->decoder;
    }
    if (!facts->is_counted) {
        facts->is_counted = ARENA_NEW(call->arena, bool, call->trace->events.count);
    }
    struct decode_counts counts = facts->decoder.counts;
    if (!facts->is_counted || !sql_event_catalog(facts) || !event_decode(&facts->decoder, event, call->err)) {
        return NULL;
    }
    bool *is_counted = &facts->is_counted[event - call->trace->events.items];
    facts->decoder.counts = *is_counted ? counts : facts->decoder.counts;
    *is_counted = true;
    facts->decoded = event;
    return &facts->decoder;
}

void sql_facts_check(struct sql_facts *facts) {
    struct symbol_texts warnings = facts->names ? frame_names_warnings(facts->names) : (struct symbol_texts){0};
    for (size_t i = 0; i < warnings.count; i++) {
        call_warn(facts->call, NULL, "%s", warnings.items[i]);
    }
    if (facts->decoder.catalog) {
        call_check_decoding(facts->call, &facts->decoder);
    }
}
