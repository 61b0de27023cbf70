// The procedures of each object file, and the calls that were inlined into them.
#include "symbols/pdb/reading.h"

enum {
    S_THUNK32 = 0x1102,
    S_LPROC32 = 0x110F,
    S_GPROC32 = 0x1110,
    S_GMANPROC = 0x112A,
    S_LMANPROC = 0x112B,
    S_SEPCODE = 0x1132,
    S_COMPILE3 = 0x113C,
    S_LPROC32_ID = 0x1146,
    S_GPROC32_ID = 0x1147,
    S_INLINESITE = 0x114D,
    S_INLINESITE_END = 0x114E,
    S_LPROC32_DPC = 0x1155,
    S_LPROC32_DPC_ID = 0x1156,
    S_INLINESITE2 = 0x115D,
};
enum { MODULE_HEADER_SIZE = 64, SYMBOLS_SIGNATURE_SIZE = 4, COMPILER_NAME_AT = 22, MAX_SITE_DEPTH = 1024 };

struct symbol_walk {
    struct pdb_module *module;
    bool is_in_function; // the table's last one
    size_t depth;
    uint32_t open_sites[MAX_SITE_DEPTH];
};

static void end_site(struct symbol_walk *walk) {
    struct symbol_table *table = walk->module->pdb->table;
    if (walk->depth && --walk->depth < MAX_SITE_DEPTH) {
        table->sites.items[walk->open_sites[walk->depth]].next = (uint32_t)table->sites.count;
    }
}

static void begin_site(struct symbol_walk *walk, uint16_t kind, struct cursor in) {
    struct symbol_table *table = walk->module->pdb->table;
    cursor_skip(&in, 8);
    uint32_t item = cursor_u32(&in);
    cursor_skip(&in, kind == S_INLINESITE2 ? 4 : 0);
    if (!walk->is_in_function) {
        return;
    }
    if (walk->depth < MAX_SITE_DEPTH) {
        struct symbol_site site = {.name = pdb_provisional_item(walk->module, item),
                                   .first_range = (uint32_t)table->ranges.count};
        if (!ARRAY_PUSH(&table->arena, &table->sites, site)) {
            return;
        }
        struct symbol_function *function = &table->functions.items[table->functions.count - 1];
        function->site_count++;
        walk->open_sites[walk->depth] = (uint32_t)table->sites.count - 1;
        pdb_add_site_ranges(walk->module, item, function->start, in);
    }
    walk->depth++;
}

static void begin_function(struct symbol_walk *walk, struct symbol_function function, uint16_t section,
                           struct bytes name) {
    struct pdb_reading *pdb = walk->module->pdb;
    while (walk->depth) {
        end_site(walk);
    }
    walk->is_in_function = function.size && pdb_address(pdb, section, function.start, &function.start);
    if (walk->is_in_function) {
        function.name = symbol_table_add_text(pdb->table, name);
        function.first_site = (uint32_t)pdb->table->sites.count;
        walk->is_in_function = ARRAY_PUSH(&pdb->table->arena, &pdb->table->functions, function);
    }
}

static void read_procedure(struct symbol_walk *walk, struct cursor in, bool is_managed) {
    struct symbol_function function = {0};
    cursor_skip(&in, 12);
    function.size = cursor_u32(&in);
    cursor_skip(&in, 8);
    uint32_t type_or_token = cursor_u32(&in);
    function.start = cursor_u32(&in);
    uint16_t section = cursor_u16(&in);
    cursor_skip(&in, is_managed ? 3 : 1);
    if (is_managed) {
        function.token = type_or_token;
    }
    begin_function(walk, function, section, cursor_string(&in));
}

static void read_thunk(struct symbol_walk *walk, struct cursor in) {
    struct symbol_function function = {0};
    cursor_skip(&in, 12);
    function.start = cursor_u32(&in);
    uint16_t section = cursor_u16(&in);
    function.size = cursor_u16(&in);
    cursor_skip(&in, 1);
    begin_function(walk, function, section, cursor_string(&in));
}

static void read_separated_code(struct symbol_walk *walk, struct cursor in) {
    struct pdb_reading *pdb = walk->module->pdb;
    struct symbol_function function = {.flags = FUNCTION_IS_SEPARATED};
    cursor_skip(&in, 8);
    function.size = cursor_u32(&in);
    cursor_skip(&in, 4);
    function.start = cursor_u32(&in);
    uint32_t parent_offset = cursor_u32(&in);
    uint16_t section = cursor_u16(&in);
    uint16_t parent_section = cursor_u16(&in);
    struct separated_part part;
    begin_function(walk, function, section, (struct bytes){0});
    if (walk->is_in_function && pdb_address(pdb, parent_section, parent_offset, &part.parent_start)) {
        part.start = pdb->table->functions.items[pdb->table->functions.count - 1].start;
        ARRAY_PUSH(pdb->scratch, &pdb->separated_parts, part);
    }
}

static bool read_symbols(struct pdb_module *module, struct cursor in) {
    struct symbol_walk walk;
    walk.module = module;
    walk.is_in_function = false;
    walk.depth = 0;
    while (cursor_left(&in) >= 4) {
        uint16_t length = cursor_u16(&in);
        struct cursor record = cursor_split(&in, length);
        uint16_t kind = cursor_u16(&record);
        switch (kind) {
        case S_LPROC32:
        case S_GPROC32:
        case S_LPROC32_ID:
        case S_GPROC32_ID:
        case S_LPROC32_DPC:
        case S_LPROC32_DPC_ID:
        case S_GMANPROC:
        case S_LMANPROC:
            read_procedure(&walk, record, kind == S_GMANPROC || kind == S_LMANPROC);
            break;
        case S_THUNK32:
            read_thunk(&walk, record);
            break;
        case S_SEPCODE:
            read_separated_code(&walk, record);
            break;
        case S_INLINESITE:
        case S_INLINESITE2:
            begin_site(&walk, kind, record);
            break;
        case S_INLINESITE_END:
            end_site(&walk);
            break;
        default:
            break;
        }
    }
    while (walk.depth) {
        end_site(&walk);
    }
    return !in.failed || fail_damaged(module->pdb->err, "symbols");
}

// The compiler names itself in one of the first two records.
static bool is_from_llvm(struct cursor in) {
    for (int i = 0; i < 2; i++) {
        uint16_t length = cursor_u16(&in);
        struct cursor record = cursor_split(&in, length);
        if (cursor_u16(&record) == S_COMPILE3) {
            cursor_skip(&record, COMPILER_NAME_AT);
            struct bytes name = cursor_string(&record);
            char text[64] = "";
            memcpy(text, name.data, MIN(name.size, sizeof text - 1));
            return strstr(text, "clang") != NULL;
        }
    }
    return false;
}

struct module_buffer ARRAY_OF(uint8_t);

static bool read_module(struct pdb_reading *pdb, const uint8_t *header, struct bytes name,
                        struct module_buffer *buffer) {
    uint16_t stream = load_le16(header + 34);
    uint32_t symbols_size = load_le32(header + 36), old_lines_size = load_le32(header + 40);
    uint64_t size = (uint64_t)symbols_size + old_lines_size + load_le32(header + 44);
    if (size > container_stream_size(&pdb->container, stream)) {
        return fail_damaged(pdb->err, "list of modules");
    }
    if (!ARRAY_RESERVE(pdb->scratch, buffer, size + 1)) {
        return fail_out_of_memory(pdb->err);
    }
    if (!container_read(&pdb->container, stream, 0, buffer->items, size, pdb->err)) {
        return false;
    }
    struct cursor in = cursor_over(buffer->items, size);
    struct cursor symbols = cursor_split(&in, symbols_size);
    cursor_skip(&symbols, MIN(symbols_size, SYMBOLS_SIGNATURE_SIZE));
    cursor_skip(&in, old_lines_size);
    struct arena module_arena = {0};
    struct pdb_module module = {.pdb = pdb, .arena = &module_arena, .lines = cursor_split(&in, cursor_left(&in))};
    module.name = arena_format(&module_arena, "%.*s", (int)name.size, (const char *)name.data);
    module.is_from_llvm = is_from_llvm(symbols);
    pdb_read_lines(&module);
    bool ok = read_symbols(&module, symbols) && (!module_arena.failed || fail_out_of_memory(pdb->err));
    arena_deinit(&module_arena);
    return ok;
}

static struct symbol_function *function_starting_at(struct symbol_table *table, uint32_t start) {
    struct symbol_function *function = LAST_AT_OR_BEFORE(table->functions, start);
    return function && function->start == start ? function : NULL;
}

static void name_separated_parts(struct pdb_reading *pdb) {
    for (size_t i = 0; i < pdb->separated_parts.count; i++) {
        struct symbol_function *part = function_starting_at(pdb->table, pdb->separated_parts.items[i].start);
        const struct symbol_function *parent =
            function_starting_at(pdb->table, pdb->separated_parts.items[i].parent_start);
        if (part && parent && !part->name) {
            part->name = parent->name;
        }
    }
}

// A compiler of managed code writes nothing but methods. C++/CLI mixes them in, at addresses of their IL.
static void settle_functions(struct symbol_table *table) {
    size_t kept = 0, managed = 0;
    for (size_t i = 0; i < table->functions.count; i++) {
        const struct symbol_function *function = &table->functions.items[i];
        managed += function->token != 0;
        if (function->name || function->token) {
            table->functions.items[kept++] = *function;
        }
    }
    table->functions.count = kept;
    if (kept && managed == kept) {
        table->facts.origin = SYMBOLS_FROM_MANAGED_PDB;
    }
}

bool pdb_read_modules(struct pdb_reading *pdb) {
    struct cursor modules = pdb->dbi.modules;
    struct module_buffer buffer = {0};
    uint8_t was_read[(NO_STREAM + 1) / 8] = {0};
    while (cursor_left(&modules) >= MODULE_HEADER_SIZE) {
        const uint8_t *header = cursor_take(&modules, MODULE_HEADER_SIZE);
        struct bytes name = cursor_string(&modules);
        cursor_string(&modules);
        cursor_skip(&modules, -modules.at & 3);
        uint16_t stream = load_le16(header + 34);
        if (stream == NO_STREAM || was_read[stream / 8] & 1 << stream % 8) {
            continue;
        }
        was_read[stream / 8] |= 1 << stream % 8;
        if (!progress_step(pdb->progress, "reading symbols", modules.at, modules.size, pdb->err) ||
            !read_module(pdb, header, name, &buffer)) {
            return false;
        }
    }
    ARRAY_RELEASE(pdb->scratch, &buffer);
    symbol_table_sort(pdb->table);
    name_separated_parts(pdb);
    settle_functions(pdb->table);
    return true;
}
