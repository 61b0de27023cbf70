// Exports have no sizes. The exception table gives most on x64 and ARM64, and the code itself gives the rest.
#include "base/sort.h"
#include "symbols/formats/disassembler.h"
#include "symbols/formats/pe.h"
#include "symbols/formats/table_builder.h"

enum { MAX_EXPORTS = 1 << 16, MAX_DIRECTORY_SIZE = 64 << 20, MAX_SWEEP = 16 << 10, MAX_NAME_SIZE = 4096 };

struct exports {
    struct arena *scratch;
    struct pe pe;
    struct symbol_table *table;
    struct cursor directory; // which holds its lists and names too
    struct error *err;
};

static struct cursor in_directory(const struct exports *exports, uint32_t rva) {
    struct cursor in = exports->directory;
    cursor_seek(&in, (uint32_t)(rva - exports->pe.directories[PE_EXPORTS].start));
    return in;
}

static bool read_directory(struct exports *exports, unsigned index, struct cursor *content) {
    struct code_span span = exports->pe.directories[index];
    struct bytes bytes;
    bool ok =
        pe_read(exports->scratch, &exports->pe, span.start, MIN(span.size, MAX_DIRECTORY_SIZE), &bytes, exports->err);
    *content = cursor_over(bytes.data, bytes.size);
    return ok;
}

static void add_names(struct exports *exports) {
    struct cursor in = exports->directory;
    cursor_skip(&in, 24);
    uint32_t count = cursor_u32(&in);
    struct cursor addresses = in_directory(exports, cursor_u32(&in));
    struct cursor names = in_directory(exports, cursor_u32(&in));
    struct cursor ordinals = in_directory(exports, cursor_u32(&in));
    for (uint32_t i = 0; i < MIN(count, MAX_EXPORTS) && !names.failed; i++) {
        struct cursor name = in_directory(exports, cursor_u32(&names)), address = addresses;
        name = cursor_split(&name, MIN(cursor_left(&name), MAX_NAME_SIZE));
        cursor_skip(&address, (size_t)cursor_u16(&ordinals) * 4);
        uint32_t rva = cursor_u32(&address);
        const struct pe_section *section = pe_section_at(&exports->pe, rva);
        struct cursor forwarder = in_directory(exports, rva);
        if (section && section->is_code && !cursor_left(&forwarder) && cursor_left(&name) && !ordinals.failed) {
            struct symbol_function function = {.start = rva, .size = section->size - (rva - section->start)};
            function.name = symbol_table_add_text(exports->table, cursor_string(&name));
            // A C name is exported without its underscore unless it also keeps its argument size.
            function.flags = strchr(symbol_table_text(exports->table, function.name), '@') ? FUNCTION_IS_DECORATED : 0;
            ARRAY_PUSH(&exports->table->arena, &exports->table->functions, function);
        }
    }
    symbol_table_sort(exports->table);
}

// A size of 0 is an entry that keeps its length elsewhere.
static bool read_unwind_spans(struct exports *exports, struct code_spans *spans) {
    uint16_t machine = exports->pe.machine;
    struct cursor in;
    if (machine != PE_MACHINE_X64 && machine != PE_MACHINE_ARM64) {
        return true;
    }
    if (!read_directory(exports, PE_EXCEPTIONS, &in)) {
        return false;
    }
    for (const uint8_t *entry; (entry = cursor_take(&in, machine == PE_MACHINE_X64 ? 12 : 8));) {
        uint32_t start = load_le32(entry), second = load_le32(entry + 4);
        uint32_t packed_size = second & 3 ? (second >> 2 & 0x7FF) * 4 : 0;
        ARRAY_PUSH(exports->scratch, spans,
                   (struct code_span){start, machine == PE_MACHINE_X64 ? second - start : packed_size});
    }
    SORT_ARRAY(exports->scratch, spans, compare_starts, NULL);
    return true;
}

// A function ends at the first return or jump that no earlier branch leads past.
static bool sweep_to_end(struct exports *exports, struct disassembler *disassembler, struct symbol_function *function) {
    struct arena arena = {0};
    struct bytes code;
    bool ok = pe_read(&arena, &exports->pe, function->start, MIN(function->size, MAX_SWEEP), &code, exports->err);
    uint32_t address = function->start, reach = address;
    struct instruction instruction;
    while (ok && disassembler_next(disassembler, &code, &address, &instruction)) {
        bool is_inside = instruction.is_jump && instruction.target - function->start < function->size;
        if (is_inside && (!instruction.ends_flow || reach > instruction.address)) {
            reach = MAX(reach, instruction.target);
        }
        if (instruction.ends_flow && address > reach) {
            break;
        }
    }
    function->size = address - function->start;
    arena_deinit(&arena);
    return ok;
}

static bool find_ends(struct exports *exports) {
    struct code_spans spans = {0};
    struct disassembler *disassembler = disassembler_create(exports->pe.machine, exports->err);
    bool ok = disassembler && read_unwind_spans(exports, &spans);
    for (size_t i = 0; ok && i < exports->table->functions.count; i++) {
        struct symbol_function *function = &exports->table->functions.items[i];
        if (i + 1 < exports->table->functions.count) {
            function->size = MIN(function->size, function[1].start - function->start);
        }
        const struct code_span *span = LAST_AT_OR_BEFORE(spans, function->start);
        size_t next = span ? (size_t)(span - spans.items) + 1 : 0;
        if (next < spans.count) {
            function->size = MIN(function->size, spans.items[next].start - function->start);
        }
        if (span && span->start == function->start && span->size) {
            function->size = MIN(function->size, span->size);
        } else {
            ok = sweep_to_end(exports, disassembler, function);
        }
    }
    disassembler_destroy(disassembler);
    return ok;
}

struct symbol_table *pe_read_exports(struct file *file, struct error *err) {
    struct arena scratch = {0};
    struct exports exports = {.scratch = &scratch, .table = symbol_table_create(err), .err = err};
    bool ok =
        exports.table && pe_open(&exports.pe, file, err) && read_directory(&exports, PE_EXPORTS, &exports.directory);
    if (ok) {
        exports.table->facts =
            (struct symbol_facts){.origin = SYMBOLS_FROM_EXPORTS, .is_x86 = exports.pe.machine == PE_MACHINE_X86};
        add_names(&exports);
        ok = (!exports.table->functions.count || find_ends(&exports)) && (!scratch.failed || fail_out_of_memory(err));
    }
    arena_deinit(&scratch);
    if (!ok) {
        symbol_table_release(exports.table);
        return NULL;
    }
    return symbol_table_finish(exports.table, err);
}
