// source_lines: one function's weight by line, with the text.
#include "analysis/module_symbols.h"
#include "base/map.h"
#include "base/sort.h"
#include "symbols/address_rows.h"
#include "symbols/source/source_text.h"
#include "tools/arg_values.h"
#include "tools/call_stacks.h"
#include "tools/call_symbols.h"
#include "tools/symbols/function_view.h"
#include "tools/symbols/symbol_tools.h"

enum { MAX_FILES_FETCHED = 32, LINE_CHARACTERS = 240 };
#define FIRST_IL_MARK UINT32_C(0xFFFFFFFD) // a prolog, an epilog or no mapping

struct file_row {
    const struct symbol_table *table;
    const struct symbol_source_file *file;
    const char *name;
    bool was_fetched;
    struct source_text source;
    ARRAY(const char *) lines;
};

struct line_row {
    uint32_t row;  // of the weights
    uint32_t file; // NO_ROW, with a line of 0, for code that has none
    uint32_t line;
};

struct managed_symbols {
    const struct symbol_table *table;
    bool was_sought;
};

struct line_listing {
    struct function_view view;
    struct symbol_context context;
    ARRAY(struct file_row) files;
    ARRAY(struct line_row) rows;
    struct map file_numbers, row_numbers; // each one more than the place
    struct map methods;                   // to one more than a row of its PDB's functions, or NO_ROW
    struct managed_symbols *managed;      // by module
    ARRAY(uint32_t) fetched;
    const char *lack; // why a line is missing
};

static void release_table(void *table) {
    symbol_table_release(table);
}

static const struct symbol_table *managed_table(struct line_listing *job, uint32_t module) {
    struct call *call = job->view.call;
    struct managed_symbols *known = &job->managed[module];
    if (known->was_sought) {
        return known->table;
    }
    known->was_sought = true;
    struct symbol_want want = module_managed_want(call->trace, module);
    struct symbol_outcome outcome;
    if (symbol_service_find(call->arena, &job->context, &want, 1, &outcome, call->err) &&
        call_defer(call, release_table, outcome.table)) {
        known->table = outcome.table;
    }
    const struct attempt *verdict = attempts_verdict(&outcome.attempts);
    if (outcome.result == ATTEMPT_PENDING) {
        call_warn(call, "symbols_pending", "%s is still being fetched. Make the same call again.", want.file.name);
    } else if (!*want.file.name) {
        job->lack = "The trace does not say which PDB its assembly needs.";
    } else if (!known->table) {
        job->lack = arena_format(call->arena, "It needs %s (%s). %s", symbol_file_store_path(call->arena, &want.file),
                                 attempt_result_name(outcome.result),
                                 verdict && verdict->detail ? verdict->detail : "Add its folder with set_symbol_path.");
    }
    return known->table;
}

static struct symbol_frame managed_line(struct line_listing *job, const struct symbol_table *table, uint32_t method_row,
                                        uint32_t offset) {
    const struct trace *trace = job->view.call->trace;
    const struct method *method = &trace->methods.items[method_row];
    uint32_t *number = map_insert(job->view.call->arena, &job->methods, method_row, 0);
    if (number && !*number) {
        const struct symbol_function *function = symbol_table_method(table, method->token);
        *number = function ? (uint32_t)(function - table->functions.items) + 1 : NO_ROW;
    }
    const struct il_offset *offsets = trace->il_offsets.items + method->first_il_offset;
    const struct il_offset *at = last_at_or_before(offsets, method->il_offset_count, sizeof *offsets, offset);
    if (!method->il_offset_count) {
        job->lack = "Record the .NET keyword JittedMethodILToNativeMap (0x20000).";
    }
    return number && *number != NO_ROW && at && at->il < FIRST_IL_MARK
               ? symbol_table_il_line(table, &table->functions.items[*number - 1], at->il)
               : (struct symbol_frame){0};
}

static uint32_t add_row(struct line_listing *job, const struct symbol_table *table, struct symbol_frame frame) {
    struct arena *arena = job->view.call->arena;
    const struct symbol_source_file *file = table && frame.line ? symbol_table_file(table, frame.file) : NULL;
    uint32_t *file_number = file ? map_insert(arena, &job->file_numbers, (uintptr_t)table, frame.file) : NULL;
    if (file_number && !*file_number &&
        ARRAY_PUSH(arena, &job->files, (struct file_row){table, file, symbol_table_text(table, file->name)})) {
        *file_number = (uint32_t)job->files.count;
    }
    bool has_line = file_number && *file_number;
    struct line_row row = {(uint32_t)job->rows.count, has_line ? *file_number - 1 : NO_ROW, has_line ? frame.line : 0};
    uint32_t *number = map_insert(arena, &job->row_numbers, row.file, row.line);
    if (number && !*number && ARRAY_PUSH(arena, &job->rows, row)) {
        *number = (uint32_t)job->rows.count;
    }
    return number && *number ? *number - 1 : NO_ROW;
}

static struct code_place locate_line(void *context, uint32_t frame, bool is_return_address) {
    struct line_listing *job = context;
    const struct frame_names *names = job->view.profile.names;
    const struct frame *code = &job->view.call->trace->frames.items[frame];
    int depth = function_view_depth(&job->view, frame, is_return_address);
    if (depth < 0) {
        return (struct code_place){NO_ROW};
    }
    uint32_t address = frame_names_address(names, frame, is_return_address);
    const struct symbol_table *table =
        code->method ? managed_table(job, code->module) : frame_names_table(names, code->module);
    struct symbol_frame frames[SYMBOL_MAX_FRAMES] = {0};
    if (table && code->method) {
        frames[0] = managed_line(job, table, code->method, address);
    } else if (table) {
        symbol_table_frames(table, address, frames);
    }
    if (!code->method && !(table && table->lines.count)) {
        job->lack = table ? "Its symbols have no lines: use the build's own PDB, not a stripped one."
                          : "Its module has no symbols; see diagnose_symbols.";
    }
    return (struct code_place){add_row(job, table, frames[depth]), depth == 0};
}

static int compare_rows(const void *a, const void *b, const void *context) {
    const struct line_listing *job = context;
    const struct line_row *first = a, *second = b;
    const struct call *call = job->view.call;
    int order = arg_is(call, "sortBy", "line") ? 0
                                               : code_weights_compare(code_weight_at(&job->view.weights, first->row),
                                                                      code_weight_at(&job->view.weights, second->row),
                                                                      arg_is(call, "sortBy", "inclusive"));
    order = order ? order : COMPARE(!first->line, !second->line);
    if (!order && first->line) {
        order = strcmp(job->files.items[first->file].name, job->files.items[second->file].name);
    }
    return order ? order : COMPARE(first->line, second->line);
}

static const char *line_text(struct line_listing *job, const struct line_row *row) {
    struct call *call = job->view.call;
    struct file_row *file = &job->files.items[row->file];
    if (!file->was_fetched && job->fetched.count < MAX_FILES_FETCHED) {
        const char *folder =
            arg_text(call, "sourcePath") ? typed_unquoted(call->arena, arg_text(call, "sourcePath")) : NULL;
        file->was_fetched = ARRAY_PUSH(call->arena, &job->fetched, row->file);
        file->source = source_text_find(call->arena, &job->context, file->table, file->file, folder);
        for (const char *at = file->source.text; at && ARRAY_PUSH(call->arena, &file->lines, at);) {
            at = strchr(at, '\n');
            at = at ? at + 1 : NULL;
        }
    }
    const char *start = row->line <= file->lines.count ? file->lines.items[row->line - 1] : "";
    return arena_format(call->arena, "%.*s", (int)MIN(strcspn(start, "\r\n"), 8 * LINE_CHARACTERS), start);
}

static void write_rows(struct line_listing *job) {
    struct call *call = job->view.call;
    struct page page = page_rows(call, "rows", job->rows.count);
    for (size_t i; page_next(&page, &i);) {
        const struct line_row *row = &job->rows.items[i];
        struct code_weight weight = code_weight_at(&job->view.weights, row->row);
        json_begin_object(call->out, NULL);
        if (row->line) {
            write_shortened(call, "file", job->files.items[row->file].name, 500);
            json_uint(call->out, "line", row->line);
            write_shortened(call, "text", line_text(job, row), LINE_CHARACTERS);
        }
        function_view_write_row(&job->view, row->row);
        write_pct(call, "exclusivePct", weight.exclusive, job->view.profile.totals.weight);
        write_pct(call, "inclusivePct", weight.inclusive, job->view.profile.totals.weight);
        json_end_object(call->out);
    }
}

static void write_file(struct call *call, const struct file_row *file) {
    const struct attempt *verdict = attempts_verdict(&file->source.attempts);
    const char *step = verdict && verdict->next_step && verdict->result > ATTEMPT_NOT_FOUND
                           ? verdict->next_step
                           : "Give the folder of the source as sourcePath.";
    json_begin_object(call->out, NULL);
    write_shortened(call, "file", file->name, 500);
    json_optional_string(call->out, "checksum", source_checksum_text(call->arena, file->file));
    json_string(call->out, "status",
                file->source.is_verified ? "verified"
                : file->source.text      ? "unchecked"
                                         : attempt_result_name(verdict ? verdict->result : ATTEMPT_NOT_FOUND));
    json_optional_string(call->out, "suggestion", file->source.text ? NULL : step);
    write_attempts(call, &file->source.attempts);
    json_end_object(call->out);
    if (!file->source.text) {
        call_warn(call, "source_unavailable",
                  "Some lines have no text; `files` says why. The weights are not affected.");
    } else if (!file->source.is_verified) {
        call_warn(call, "source_unchecked",
                  "The PDB has no checksum for a file, so its text may be of another revision.");
    }
}

bool answer_source_lines(struct call *call) {
    struct line_listing job = {.context = call_symbol_context(call, call->loaded),
                               .managed = ARENA_NEW(call->arena, struct managed_symbols, call->trace->modules.count)};
    const char *folder = arg_text(call, "sourcePath");
    if ((folder && !symbol_service_check_folder(call->arena, job.context.service, typed_unquoted(call->arena, folder),
                                                call->err)) ||
        !function_view_open(call, &job.view) || !function_view_weigh(&job.view, locate_line, &job) || call->err->code) {
        return false;
    }
    if (map_find(&job.row_numbers, NO_ROW, 0)) {
        call_warn(call, "no_line_information", "The row with no line holds code whose line is not known. %s",
                  job.lack ? job.lack : "The compiler gave it none.");
    }
    SORT_ARRAY(call->arena, &job.rows, compare_rows, &job);
    write_rows(&job);
    struct page page = page_side(call, "files", job.fetched.count, job.fetched.count);
    for (size_t i; page_next(&page, &i);) {
        write_file(call, &job.files.items[job.fetched.items[i]]);
    }
    write_profile_stats(call, &job.view.profile);
    return call_continues(call);
}
