// Names each distinct frame of a profile once, so that reading a stack costs one array look-up a frame.
#include "analysis/profile.h"

// A frame's code is 0 if the profile lacks it, or else its function plus 1, or HAS_LIST and a place in `lists`.
#define HAS_LIST (UINT32_C(1) << 31)

enum { MARK_KNOWN = 1, MARK_INCLUDES = 2, MARK_EXCLUDES = 4, MARK_FOLDS = 8, MARK_IS_OVERHEAD = 16 };

// A frame has two slots, since a return address is named by the call just before it: its own number, and as a stack's
// leaf that plus the number of frames.
struct frame_codes {
    struct profile_naming naming;
    uint32_t *codes;
    uint8_t *marks;            // by slot, if there are patterns to include or exclude
    ARRAY(uint32_t) lists;     // a count and then that many functions, for a frame with none or several
    ARRAY(uint32_t) slots;     // those in use
    ARRAY(uint32_t) functions; // those in use
    ARRAY(uint8_t) name_marks; // by the number of a name that patterns are matched against
    uint32_t all_folded;       // the function of a stack that has no frame left
};

// Calls visit(context, slot) for each frame, leaf first. Inlined with its visitor, since this is the engine's hot loop.
__attribute__((always_inline)) static inline void walk_stack(const struct trace *trace, uint32_t stack,
                                                             void (*visit)(void *context, size_t slot), void *context) {
    size_t leaf_offset = trace->frames.count;
    for (int i = 0; i < PARTS_PER_STACK; i++) {
        struct stack_part part = trace->stack_parts.items[trace->stacks.items[stack].parts[i]];
        const uint32_t *frames = trace->part_frames.items + part.first;
        for (uint32_t at = 0; at < part.count; at++, leaf_offset = 0) {
            visit(context, frames[at] + leaf_offset);
        }
    }
    if (leaf_offset) {
        visit(context, leaf_offset + (stack == STACK_STILL_WAITING ? FRAME_STILL_WAITING : FRAME_UNKNOWN));
    }
}

struct weighing {
    struct arena *arena;
    struct frame_codes *codes;
    double *weights; // by slot
    double weight;
};

static inline void weigh_slot(void *context, size_t slot) {
    struct weighing *job = context;
    job->weights[slot] += job->weight;
    if (UNLIKELY(!job->codes->codes[slot])) {
        job->codes->codes[slot] = 1;
        ARRAY_PUSH(job->arena, &job->codes->slots, (uint32_t)slot);
    }
}

static uint32_t frame_of(const struct trace *trace, uint32_t slot) {
    return slot < trace->frames.count ? slot : slot - (uint32_t)trace->frames.count;
}

static bool resolve_modules(struct profile *profile, const double *weights, struct error *err) {
    const struct trace *trace = profile->trace;
    const struct frame_codes *codes = profile->codes;
    uint64_t total = MAX(profile->totals.weight, 1);
    uint64_t *module_weights = ARENA_NEW(profile->arena, uint64_t, trace->modules.count);
    if (!module_weights) {
        return fail_out_of_memory(err);
    }
    for (size_t i = 0; i < codes->slots.count; i++) {
        uint32_t slot = codes->slots.items[i];
        const struct frame *frame = &trace->frames.items[frame_of(trace, slot)];
        if (!frame->method && frame->module > MODULE_STILL_WAITING) {
            uint64_t weight = weights[slot] < (double)total ? (uint64_t)weights[slot] : total;
            module_weights[frame->module] = MIN(add_saturating(module_weights[frame->module], MAX(weight, 1)), total);
        }
    }
    bool ok = frame_names_resolve(codes->naming.names, module_weights, total, err);
    arena_release(profile->arena, module_weights, trace->modules.count * sizeof *module_weights);
    return ok;
}

bool function_is_etw_overhead(const char *function) {
    return strstr(function, "EtwpLogKernelEvent") || strstr(function, "EtwpTraceStackWalk") ||
           strstr(function, "EtwTraceStackWalk") || strstr(function, "RtlpWalkFrameChain");
}

static uint8_t find_marks(const struct profile_naming *naming, uint32_t name) {
    uint8_t marks = MARK_KNOWN;
    if (naming->folds_etw_overhead && function_is_etw_overhead(frame_name_function(naming->names, name))) {
        marks |= MARK_IS_OVERHEAD;
    }
    if (naming->include.count || naming->exclude.count || naming->fold.count) {
        const char *text = marks & MARK_IS_OVERHEAD ? "[ETW Overhead]!?" : frame_name_text(naming->names, name);
        marks |= frame_patterns_match(&naming->include, text) ? MARK_INCLUDES : 0;
        marks |= frame_patterns_match(&naming->exclude, text) ? MARK_EXCLUDES : 0;
        marks |= frame_patterns_match(&naming->fold, text) ? MARK_FOLDS : 0;
    }
    return marks;
}

static uint8_t marks_of(struct profile *profile, uint32_t name) {
    struct frame_codes *codes = profile->codes;
    while (codes->name_marks.count <= name) {
        if (!ARRAY_PUSH(profile->arena, &codes->name_marks, 0)) {
            return 0;
        }
    }
    if (!codes->name_marks.items[name]) {
        codes->name_marks.items[name] = find_marks(&codes->naming, name);
    }
    return codes->name_marks.items[name];
}

static void name_slot(struct profile *profile, uint32_t slot) {
    struct frame_codes *codes = profile->codes;
    const struct profile_naming *naming = &codes->naming;
    uint32_t names[FRAME_MAX_NAMES];
    size_t count =
        frame_names_of(naming->names, frame_of(profile->trace, slot), slot < profile->trace->frames.count, names);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t marks = marks_of(profile, names[i]);
        if (codes->marks) {
            codes->marks[slot] |= marks;
        }
        if (marks & MARK_FOLDS) {
            continue;
        }
        uint32_t function = names[i];
        if (marks & MARK_IS_OVERHEAD) {
            function = frame_names_add(profile->names, "[ETW Overhead]", "?");
        } else if (naming->module_names) {
            function = frame_names_add(profile->names, frame_name_module(naming->names, function), "?");
        }
        kept = naming->module_names ? 0 : kept; // inlined functions are in their caller's module
        names[kept++] = function;
        ARRAY_PUSH(profile->arena, &codes->functions, function);
    }
    if (kept == 1) {
        codes->codes[slot] = names[0] + 1;
    } else if (ARRAY_RESERVE(profile->arena, &codes->lists, kept + 1)) {
        codes->codes[slot] = HAS_LIST | (uint32_t)codes->lists.count;
        codes->lists.items[codes->lists.count++] = (uint32_t)kept;
        memcpy(codes->lists.items + codes->lists.count, names, kept * sizeof *names);
        codes->lists.count += kept;
    }
}

static int by_module_name(const void *a, const void *b, UNUSED const void *context) {
    return strcmp(((const struct unnamed_module *)a)->name, ((const struct unnamed_module *)b)->name);
}

static int by_frame_count(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct unnamed_module *)b)->frame_count, ((const struct unnamed_module *)a)->frame_count);
}

// Several binaries can share a name, as the 32-bit and 64-bit ntdll do.
static void list_unnamed_modules(struct profile *profile, const uint64_t *frame_counts) {
    const struct trace *trace = profile->trace;
    __typeof__(profile->quality.unnamed_modules) *list = &profile->quality.unnamed_modules;
    for (size_t module = 0; module < trace->modules.count; module++) {
        if (frame_counts[module]) {
            ARRAY_PUSH(
                profile->arena, list,
                (struct unnamed_module){trace_text(trace, trace->modules.items[module].name), frame_counts[module]});
        }
    }
    SORT_ARRAY(profile->arena, list, by_module_name, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (kept && by_module_name(&list->items[kept - 1], &list->items[i], NULL) == 0) {
            list->items[kept - 1].frame_count += list->items[i].frame_count;
        } else {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
    SORT_ARRAY(profile->arena, list, by_frame_count, NULL);
}

static void measure_names(struct profile *profile, const double *weights, size_t real_slots) {
    const struct trace *trace = profile->trace;
    const struct frame_codes *codes = profile->codes;
    struct profile_quality *quality = &profile->quality;
    uint64_t *unnamed = ARENA_NEW(profile->arena, uint64_t, trace->modules.count);
    double named_weight = 0, all_weight = 0;
    for (size_t i = 0; unnamed && i < real_slots; i++) {
        uint32_t slot = codes->slots.items[i];
        uint32_t frame = frame_of(trace, slot);
        bool is_named = frame_is_named(codes->naming.names, frame, slot == frame);
        named_weight += is_named ? weights[slot] : 0;
        all_weight += weights[slot];
        if (slot == frame || !codes->codes[frame]) {
            *(is_named ? &quality->named_frames : &quality->unnamed_frames) += 1;
            unnamed[trace->frames.items[frame].module] += !is_named;
        }
    }
    quality->named_share = all_weight > 0 ? named_weight / all_weight : 1;
    if (unnamed) {
        list_unnamed_modules(profile, unnamed);
    }
    arena_release(profile->arena, unnamed, trace->modules.count * sizeof *unnamed);
}

// The two stand-in stacks come last and weigh nothing: their frames are not code, and no symbol could name them.
static size_t weigh_frames(struct profile *profile, double *weights) {
    struct weighing job = {profile->arena, profile->codes, weights, 0};
    bool has_stand_in[STACK_STILL_WAITING + 1] = {false};
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct weighted_stack *sum = &profile->stacks.items[i];
        job.weight = (double)sum->weight;
        if (sum->stack <= STACK_STILL_WAITING) {
            has_stand_in[sum->stack] = true;
        } else {
            walk_stack(profile->trace, sum->stack, weigh_slot, &job);
        }
    }
    size_t real_slots = profile->codes->slots.count;
    job.weight = 0;
    for (uint32_t stack = 0; stack <= STACK_STILL_WAITING; stack++) {
        if (has_stand_in[stack]) {
            walk_stack(profile->trace, stack, weigh_slot, &job);
        }
    }
    return real_slots;
}

bool profile_name(struct profile *profile, const struct profile_naming *naming, struct error *err) {
    struct arena *arena = profile->arena;
    size_t slot_count = 2 * profile->trace->frames.count;
    struct frame_codes *codes = ARENA_NEW(arena, struct frame_codes, 1);
    double *weights = ARENA_NEW(arena, double, slot_count);
    if (!codes || !weights) {
        return fail_out_of_memory(err);
    }
    *codes = (struct frame_codes){.naming = *naming, .codes = ARENA_NEW(arena, uint32_t, slot_count)};
    codes->marks = naming->include.count || naming->exclude.count ? ARENA_NEW(arena, uint8_t, slot_count) : NULL;
    if (!codes->codes || arena->failed) {
        return fail_out_of_memory(err);
    }
    profile->codes = codes;
    profile->names = naming->module_names ? naming->module_names : naming->names;
    size_t real_slots = weigh_frames(profile, weights);
    if (!resolve_modules(profile, weights, err)) {
        return false;
    }
    for (size_t i = 0; i < codes->slots.count; i++) {
        name_slot(profile, codes->slots.items[i]);
    }
    if (naming->fold.count) {
        codes->all_folded = frame_names_add(profile->names, "[Folded]", "?");
        ARRAY_PUSH(arena, &codes->functions, codes->all_folded);
    }
    measure_names(profile, weights, real_slots);
    arena_release(arena, weights, slot_count * sizeof *weights);
    return !arena->failed || fail_out_of_memory(err);
}

void profile_release_names(struct profile *profile) {
    struct frame_codes *codes = profile->codes;
    size_t slot_count = 2 * profile->trace->frames.count;
    if (codes) {
        arena_release(profile->arena, codes->codes, slot_count * sizeof *codes->codes);
        arena_release(profile->arena, codes->marks, slot_count);
        ARRAY_RELEASE(profile->arena, &codes->lists);
        ARRAY_RELEASE(profile->arena, &codes->slots);
        ARRAY_RELEASE(profile->arena, &codes->functions);
        ARRAY_RELEASE(profile->arena, &codes->name_marks);
    }
    profile->codes = NULL;
}

struct reading {
    const uint32_t *codes, *lists;
    uint32_t *functions;
    size_t count;
};

// Inlined functions may use only the room that real frames cannot need.
static inline void read_slot(void *context, size_t slot) {
    struct reading *job = context;
    uint32_t code = job->codes[slot];
    if (UNLIKELY(!code || code & HAS_LIST)) {
        const uint32_t *list = code ? job->lists + (code & ~HAS_LIST) : (const uint32_t[]){1, NAME_UNKNOWN};
        size_t count = job->count + list[0] <= PROFILE_MAX_DEPTH - STACK_MAX_DEPTH ? list[0] : MIN(list[0], 1);
        memcpy(job->functions + job->count, list + 1 + list[0] - count, count * sizeof *list);
        job->count += count;
    } else {
        job->functions[job->count++] = code - 1;
    }
}

size_t profile_stack_functions(const struct profile *profile, uint32_t stack, uint32_t functions[PROFILE_MAX_DEPTH]) {
    const struct frame_codes *codes = profile->codes;
    struct reading job = {codes->codes, codes->lists.items, functions, 0};
    walk_stack(profile->trace, stack, read_slot, &job);
    if (!job.count) {
        functions[job.count++] = codes->all_folded;
    }
    if (!codes->naming.folds_repeats) {
        return job.count;
    }
    size_t kept = 1;
    for (size_t i = 1; i < job.count; i++) {
        functions[kept] = functions[i];
        kept += functions[i] != functions[kept - 1];
    }
    return kept;
}

size_t profile_functions(const struct profile *profile, const uint32_t **functions) {
    *functions = profile->codes->functions.items;
    return profile->codes->functions.count;
}

struct marking {
    const uint8_t *by_slot;
    uint8_t marks;
};

static inline void add_marks(void *context, size_t slot) {
    struct marking *job = context;
    job->marks |= job->by_slot[slot];
}

static bool passes_patterns(const struct profile *profile, uint32_t stack) {
    struct marking job = {profile->codes->marks, 0};
    if (job.by_slot) {
        walk_stack(profile->trace, stack, add_marks, &job);
    }
    return !(job.marks & MARK_EXCLUDES) && (job.marks & MARK_INCLUDES || !profile->codes->naming.include.count);
}

static bool holds_function(const struct profile *profile, uint32_t stack, uint32_t function) {
    uint32_t functions[PROFILE_MAX_DEPTH];
    for (size_t i = profile_stack_functions(profile, stack, functions); i-- > 0;) {
        if (functions[i] == function) {
            return true;
        }
    }
    return false;
}

const bool *profile_select_stacks(const struct profile *profile, uint32_t function) {
    bool *kept = ARENA_NEW(profile->arena, bool, profile->trace->stacks.count);
    for (size_t i = 0; kept && i < profile->stacks.count; i++) {
        uint32_t stack = profile->stacks.items[i].stack;
        kept[stack] =
            passes_patterns(profile, stack) && (function == NO_ROW || holds_function(profile, stack, function));
    }
    return kept;
}

struct frame_names *profile_symbol_names(const struct profile *profile) {
    return profile->codes->naming.names;
}
