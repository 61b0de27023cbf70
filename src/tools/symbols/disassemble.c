// disassemble: one function's instructions, each with its weight.
#include "analysis/module_symbols.h"
#include "base/hex.h"
#include "base/map.h"
#include "base/sort.h"
#include "symbols/address_rows.h"
#include "symbols/formats/disassembler.h"
#include "symbols/formats/pe.h"
#include "tools/call_stacks.h"
#include "tools/call_symbols.h"
#include "tools/symbols/function_view.h"
#include "tools/symbols/symbol_tools.h"

enum { MAX_CODE_SIZE = 1 << 20, HOTTEST_ROWS = 10, LONGEST_INSTRUCTION = 16, NAME_CHARACTERS = 200 };

// A function with code of its own that is, or has inlined, the one that was asked for.
struct host {
    uint32_t module;
    const struct symbol_function *function;
};

struct instruction_row {
    uint32_t address, target;
    struct bytes bytes;
    const char *text;
};

struct code_listing {
    struct function_view view;
    ARRAY(struct host) hosts;
    struct map host_numbers; // one more than the place
    bool has_managed_frames;
    struct host host;
    const struct symbol_table *table;
    const char *machine, *file;
    ARRAY(struct instruction_row) rows;
};

static struct code_place locate_host(void *context, uint32_t frame, bool is_return_address) {
    struct code_listing *job = context;
    struct arena *arena = job->view.call->arena;
    const struct frame_names *names = job->view.profile.names;
    const struct frame *code = &job->view.call->trace->frames.items[frame];
    bool is_wanted = function_view_depth(&job->view, frame, is_return_address) >= 0;
    job->has_managed_frames |= is_wanted && code->method;
    const struct symbol_table *table = is_wanted && !code->method ? frame_names_table(names, code->module) : NULL;
    const struct symbol_function *function =
        table ? symbol_table_function_at(table, frame_names_address(names, frame, is_return_address)) : NULL;
    uint32_t *number = function ? map_insert(arena, &job->host_numbers, code->module, function->name) : NULL;
    if (number && !*number && ARRAY_PUSH(arena, &job->hosts, (struct host){code->module, function})) {
        *number = (uint32_t)job->hosts.count;
    }
    return (struct code_place){number && *number ? *number - 1 : NO_ROW};
}

static bool choose_host(struct code_listing *job) {
    struct call *call = job->view.call;
    struct code_weights weights = {0};
    if (!code_weigh(&job->view.profile, locate_host, job, &weights, &(struct code_weight){0})) {
        return fail_out_of_memory(call->err);
    }
    if (!job->hosts.count) {
        return job->has_managed_frames
                   ? FAIL(
                         call->err, ERROR_CODE_INVALID_ARGUMENT, "Use source_lines.",
                         "The function is a .NET method, and a trace does not hold the code that the runtime compiled.")
                   : FAIL(call->err, ERROR_CODE_INVALID_ARGUMENT,
                          "Get the module's symbols first; see diagnose_symbols.",
                          "That row holds unnamed code, which has no known start or end.");
    }
    size_t heaviest = 0;
    for (size_t i = 1; i < job->hosts.count; i++) {
        heaviest = weights.items[i].inclusive > weights.items[heaviest].inclusive ? i : heaviest;
    }
    job->host = job->hosts.items[heaviest];
    job->table = frame_names_table(job->view.profile.names, job->host.module);
    if (job->hosts.count > 1) {
        call_warn(call, "several_bodies",
                  "The function's code is in %zu places, as overloads, builds or inlined copies. "
                  "This is the heaviest; source_lines adds them all up.",
                  job->hosts.count);
    }
    return true;
}

static bool decode(struct code_listing *job, const struct pe *pe) {
    struct call *call = job->view.call;
    struct code_spans spans = symbol_table_spans(call->arena, job->table, job->host.function);
    struct disassembler *disassembler = disassembler_create(pe->machine, call->err);
    uint32_t room = MAX_CODE_SIZE, address = 0;
    bool ok = disassembler != NULL;
    for (size_t i = 0; ok && i < spans.count; i++) {
        struct code_span span = spans.items[i];
        struct bytes code = {0};
        ok = span.start < address || pe_read(call->arena, pe, span.start, MIN(span.size, room), &code, call->err);
        room -= code.size;
        if (code.size < span.size) {
            call_warn(call, "code_cut",
                      "Part of the function is left out, with its weight: it is above 1 MB, or not in the binary.");
        }
        address = MAX(address, span.start);
        for (struct instruction next; ok && disassembler_next(disassembler, &code, &address, &next);) {
            struct instruction_row row = {next.address, next.target, next.bytes, arena_string(call->arena, next.text)};
            ARRAY_PUSH(call->arena, &job->rows, row);
        }
    }
    disassembler_destroy(disassembler);
    job->machine = pe->machine == PE_MACHINE_X86 ? "x86" : pe->machine == PE_MACHINE_X64 ? "x64" : "arm64";
    return ok;
}

static bool read_code(struct code_listing *job) {
    struct call *call = job->view.call;
    struct symbol_context context = call_symbol_context(call, call->loaded);
    struct symbol_want want = {module_binary_id(call->trace, job->host.module)};
    struct symbol_outcome outcome;
    if (!*want.file.name) {
        return FAIL(call->err, ERROR_CODE_NOT_FOUND, "Use source_lines, which needs only the PDB.",
                    "The trace does not give the binary's name, timestamp and size, so no file can be matched to it.");
    }
    if (!symbol_service_find(call->arena, &context, &want, 1, &outcome, call->err)) {
        return false;
    }
    if (outcome.result == ATTEMPT_PENDING) {
        call_warn(call, "symbols_pending",
                  "%s is still being fetched, so no weight is counted. Make the same call again.", want.file.name);
        return true;
    }
    if (outcome.result != ATTEMPT_FOUND) {
        const struct attempt *verdict = outcome.result > ATTEMPT_NOT_FOUND ? attempts_verdict(&outcome.attempts) : NULL;
        return FAIL(call->err, ERROR_CODE_NOT_FOUND,
                    verdict && verdict->next_step ? verdict->next_step
                                                  : "Upload it with PUT /symbols/NAME, or add its folder with "
                                                    "set_symbol_path. source_lines needs only the PDB.",
                    "The code bytes are in the binary %s, which is not to be had. %s%s%s",
                    symbol_file_store_path(call->arena, &want.file), verdict ? verdict->place : "No place has it.",
                    verdict ? ": " : "", verdict && verdict->detail ? verdict->detail : "");
    }
    struct pe pe;
    struct file *file = file_open(outcome.path, FILE_MODE_READ, call->err);
    bool ok = file && pe_open(&pe, file, call->err) && decode(job, &pe);
    file_close(file);
    return ok;
}

static struct code_place locate_instruction(void *context, uint32_t frame, bool is_return_address) {
    struct code_listing *job = context;
    const struct frame *code = &job->view.call->trace->frames.items[frame];
    if (code->method || code->module != job->host.module) {
        return (struct code_place){NO_ROW};
    }
    uint32_t address = frame_names_address(job->view.profile.names, frame, is_return_address);
    const struct instruction_row *row = LAST_AT_OR_BEFORE(job->rows, address);
    return (struct code_place){
        row && address - row->address < row->bytes.size ? (uint32_t)(row - job->rows.items) : NO_ROW, true};
}

static const char *file_of(const struct symbol_table *table, const struct symbol_frame *frame) {
    const struct symbol_source_file *file = frame->line ? symbol_table_file(table, frame->file) : NULL;
    return file ? symbol_table_text(table, file->name) : NULL;
}

static void write_instruction(struct code_listing *job, size_t index) {
    struct call *call = job->view.call;
    const struct instruction_row *row = &job->rows.items[index];
    char bytes[2 * LONGEST_INSTRUCTION + 1];
    hex_encode(row->bytes.data, MIN(row->bytes.size, LONGEST_INSTRUCTION), bytes);
    json_hex(call->out, "address", row->address);
    json_string(call->out, "bytes", bytes);
    json_string(call->out, "instruction", row->text);
    struct symbol_frame frames[SYMBOL_MAX_FRAMES];
    size_t count = symbol_table_frames(job->table, row->address, frames);
    const char *file = count ? file_of(job->table, &frames[0]) : NULL;
    if (file) {
        write_shortened(call, "file", job->file && strcmp(file, job->file) == 0 ? "" : file, 500);
        json_uint(call->out, "line", frames[0].line);
    }
    if (count > 1) {
        write_shortened(call, "inlinedFunction", symbol_frame_name(call->arena, job->table, &frames[0]),
                        NAME_CHARACTERS);
    }
    count = row->target ? symbol_table_names(job->table, row->target, frames) : 0;
    if (count && frames[count - 1].name != job->host.function->name) {
        write_shortened(call, "target", symbol_frame_name(call->arena, job->table, &frames[count - 1]),
                        NAME_CHARACTERS);
    }
    function_view_write_row(&job->view, index);
}

static int compare_heaviest_first(const void *a, const void *b, const void *context) {
    const struct code_weights *weights = context;
    return code_weights_compare(weights->items[*(const uint32_t *)a], weights->items[*(const uint32_t *)b], false);
}

static void write_hottest(struct code_listing *job) {
    struct call *call = job->view.call;
    ARRAY(uint32_t) hot = {0};
    for (uint32_t i = 0; i < job->view.weights.count; i++) {
        if (job->view.weights.items[i].inclusive) {
            ARRAY_PUSH(call->arena, &hot, i);
        }
    }
    SORT_ARRAY(call->arena, &hot, compare_heaviest_first, &job->view.weights);
    struct page page = page_side(call, "hottest", hot.count, HOTTEST_ROWS);
    for (size_t i; page_next(&page, &i) && hot.items;) {
        json_begin_object(call->out, NULL);
        json_uint(call->out, "offset", hot.items[i]);
        write_instruction(job, hot.items[i]);
        json_end_object(call->out);
    }
}

static void write_host(struct code_listing *job) {
    struct call *call = job->view.call;
    struct symbol_frame frames[SYMBOL_MAX_FRAMES];
    size_t count = symbol_table_frames(job->table, job->rows.items[0].address, frames);
    if (count) {
        const char *module = frame_name_module(job->view.profile.names, job->view.function);
        const char *name = symbol_frame_name(call->arena, job->table, &frames[count - 1]);
        job->file = file_of(job->table, &frames[count - 1]);
        if (strcmp(name, frame_name_function(job->view.profile.names, job->view.function)) != 0) {
            json_string(call->out, "containingFunction", arena_format(call->arena, "%s!%s", module, name));
            call_warn(call, "inlined",
                      "The function was inlined. The instructions and weights are those of containingFunction.");
        }
    }
    json_string(call->out, "machine", job->machine);
    write_shortened(call, "file", job->file ? job->file : "", 500);
}

bool answer_disassemble(struct call *call) {
    struct code_listing job = {0};
    if (!function_view_open(call, &job.view) ||
        (job.view.function != NO_ROW && !(choose_host(&job) && read_code(&job))) ||
        !function_view_weigh(&job.view, locate_instruction, &job)) {
        return false;
    }
    if (job.rows.count) {
        write_host(&job);
    }
    write_hottest(&job);
    struct page page = page_rows(call, "rows", job.rows.count);
    for (size_t i; page_next(&page, &i);) {
        json_begin_object(call->out, NULL);
        write_instruction(&job, i);
        json_end_object(call->out);
    }
    write_profile_stats(call, &job.view.profile);
    return true;
}
