// A source's call chains as folded stacks, or as a file for speedscope.
#include <inttypes.h>

#include "analysis/chains.h"
#include "base/map.h"
#include "tools/export/exporting.h"

enum split { SPLIT_NONE, SPLIT_BY_PROCESS, SPLIT_BY_THREAD };

// One chain in one group, which is a process, a thread or 0 for all.
struct line {
    uint64_t weight;
    uint32_t group;
    uint32_t stack;
};

struct lines {
    struct profile profile;
    enum split split;
    uint32_t *spelt_as; // by stack
    struct map places;
    uint64_t *group_weights;
    ARRAY(struct line) rows; // the heaviest group first, and in each the heaviest chain
};

static void add_items(void *context, const struct source_item *items, size_t count) {
    struct lines *lines = context;
    struct arena *arena = lines->profile.arena;
    for (const struct source_item *item = items; item < items + count; item++) {
        const uint32_t groups[] = {0, item->process, item->thread};
        struct line line = {0, groups[lines->split], lines->spelt_as[item->stack]};
        uint32_t *place = item->weight ? map_insert(arena, &lines->places, line.group, line.stack) : NULL;
        if (place && !*place && ARRAY_PUSH(arena, &lines->rows, line)) {
            *place = (uint32_t)lines->rows.count;
        }
        if (place && *place) {
            lines->rows.items[*place - 1].weight = add_saturating(lines->rows.items[*place - 1].weight, item->weight);
            lines->group_weights[line.group] = add_saturating(lines->group_weights[line.group], item->weight);
        }
    }
}

static int by_group_and_weight(const void *a, const void *b, const void *context) {
    const struct line *first = a, *second = b;
    const uint64_t *group_weights = context;
    int order = COMPARE(group_weights[second->group], group_weights[first->group]);
    order = order ? order : COMPARE(first->group, second->group);
    return order ? order : COMPARE(second->weight, first->weight);
}

static bool collect_lines(struct call *call, struct lines *lines) {
    const struct trace *trace = call->trace;
    *lines = (struct lines){.split = arg_choice(call, "splitBy")};
    if (!export_profile(call, &lines->profile)) {
        return false;
    }
    lines->spelt_as = ARENA_NEW(call->arena, uint32_t, trace->stacks.count);
    lines->group_weights = ARENA_NEW(call->arena, uint64_t, MAX(trace->processes.count, trace->threads.count));
    if (!lines->spelt_as || !lines->group_weights || !chains_merge(&lines->profile, lines->spelt_as)) {
        return fail_out_of_memory(call->err);
    }
    source_scan(&lines->profile.query, add_items, lines);
    map_release(call->arena, &lines->places);
    SORT_ARRAY(call->arena, &lines->rows, by_group_and_weight, lines->group_weights);
    json_uint(call->out, "stackCount", lines->rows.count);
    return call_continues(call);
}

static const char *process_label(const struct call *call, uint32_t row) {
    const struct process *process = &call->trace->processes.items[row];
    return row ? arena_format(call->arena, "%s (pid %" PRIu32 ")", trace_text(call->trace, process->name), process->pid)
               : "unknown process";
}

static const char *group_label(const struct call *call, enum split split, uint32_t group) {
    if (split != SPLIT_BY_THREAD) {
        return split == SPLIT_NONE ? call->source->source->name : process_label(call, group);
    }
    const struct thread *thread = &call->trace->threads.items[group];
    return group ? arena_format(call->arena, "%s %s%s(tid %" PRIu32 ")", process_label(call, thread->process),
                                trace_text(call->trace, thread->name), thread->name ? " " : "", thread->tid)
                 : "unknown thread";
}

static bool opens_group(const struct lines *lines, size_t row) {
    return !row || lines->rows.items[row - 1].group != lines->rows.items[row].group;
}

// The format has no escapes, so a name loses what would end its frame or its line.
static void add_folded_name(struct text *out, const char *name) {
    size_t start = out->size;
    text_add_ansi(out, (struct bytes){(const uint8_t *)name, strlen(name)});
    for (size_t at = start; at < out->size; at++) {
        if (out->chars[at] == ';' || (uint8_t)out->chars[at] < ' ') {
            out->chars[at] = out->chars[at] == ';' ? ':' : ' ';
        }
    }
}

bool export_folded(struct exporting *job) {
    struct text *out = &job->out.text;
    struct lines lines;
    if (!collect_lines(job->call, &lines)) {
        return false;
    }
    const char *label = "";
    uint32_t functions[PROFILE_MAX_DEPTH];
    for (size_t row = 0; row < lines.rows.count && exporting_continues(job); row++) {
        const struct line *line = &lines.rows.items[row];
        if (lines.split != SPLIT_NONE) {
            label = opens_group(&lines, row) ? group_label(job->call, lines.split, line->group) : label;
            add_folded_name(out, label);
            text_add_char(out, ';');
        }
        for (size_t at = profile_stack_functions(&lines.profile, line->stack, functions); at-- > 0;) {
            add_folded_name(out, profile_function_name(&lines.profile, functions[at]));
            text_add_char(out, at ? ';' : ' ');
        }
        text_format(out, "%" PRIu64 "\n", line->weight);
    }
    return true;
}

struct frame_list {
    uint32_t *places; // by function: its place in `functions`, plus 1
    ARRAY(uint32_t) functions;
};

static void write_sample(struct exporting *job, const struct profile *profile, uint32_t stack,
                         struct frame_list *frames) {
    uint32_t functions[PROFILE_MAX_DEPTH];
    json_begin_array(&job->out, NULL);
    for (size_t at = profile_stack_functions(profile, stack, functions); at-- > 0;) {
        uint32_t *place = &frames->places[functions[at]];
        if (!*place && ARRAY_PUSH(job->call->arena, &frames->functions, functions[at])) {
            *place = (uint32_t)frames->functions.count;
        }
        json_uint(&job->out, NULL, *place - 1);
    }
    json_end_array(&job->out);
}

static const char *speedscope_unit(const char *unit) {
    if (strcmp(unit, "us") == 0) {
        return "microseconds";
    }
    return strcmp(unit, "bytes") == 0 ? "bytes" : "none";
}

static void write_profile(struct exporting *job, const struct lines *lines, struct row_range rows,
                          struct frame_list *frames) {
    struct json_writer *out = &job->out;
    uint32_t group = rows.first < rows.end ? lines->rows.items[rows.first].group : 0;
    json_begin_object(out, NULL);
    json_string(out, "type", "sampled");
    json_string(out, "name", group_label(job->call, lines->split, group));
    json_string(out, "unit", speedscope_unit(job->call->source->source->unit));
    json_uint(out, "startValue", 0);
    json_uint(out, "endValue", lines->group_weights[group]);
    json_begin_array(out, "samples");
    for (size_t row = rows.first; row < rows.end && exporting_continues(job); row++) {
        write_sample(job, &lines->profile, lines->rows.items[row].stack, frames);
    }
    json_end_array(out);
    json_begin_array(out, "weights");
    for (size_t row = rows.first; row < rows.end && exporting_continues(job); row++) {
        json_uint(out, NULL, lines->rows.items[row].weight);
    }
    json_end_array(out);
    json_end_object(out);
}

bool export_speedscope(struct exporting *job) {
    struct json_writer *out = &job->out;
    struct lines lines;
    if (!collect_lines(job->call, &lines)) {
        return false;
    }
    struct frame_list frames = {ARENA_NEW(job->call->arena, uint32_t, profile_function_count(&lines.profile))};
    if (!frames.places) {
        return false;
    }
    json_begin_object(out, NULL);
    json_string(out, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(out, "name", job->call->loaded->name);
    json_string(out, "exporter", "etwlens@" ETWLENS_VERSION);
    json_begin_array(out, "profiles");
    struct row_range rows = {0};
    do { // speedscope refuses a file with no profile, so an empty scope gives an empty one
        rows.first = rows.end;
        while (rows.end < lines.rows.count && (rows.end == rows.first || !opens_group(&lines, rows.end))) {
            rows.end++;
        }
        write_profile(job, &lines, rows, &frames);
    } while (rows.end < lines.rows.count && exporting_continues(job));
    json_end_array(out);
    json_begin_object(out, "shared");
    json_begin_array(out, "frames");
    for (size_t i = 0; i < frames.functions.count && exporting_continues(job); i++) {
        json_begin_object(out, NULL);
        json_string(out, "name", profile_function_name(&lines.profile, frames.functions.items[i]));
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    json_end_object(out);
    return true;
}
