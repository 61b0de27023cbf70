// The names of inlined functions, which are spread over the item (IPI) and type (TPI) streams.
#include "base/text.h"
#include "symbols/pdb/reading.h"

enum {
    LF_CLASS = 0x1504,
    LF_STRUCTURE = 0x1505,
    LF_UNION = 0x1506,
    LF_INTERFACE = 0x1519,
    LF_FUNC_ID = 0x1601,
    LF_MFUNC_ID = 0x1602,
    LF_SUBSTR_LIST = 0x1604,
    LF_STRING_ID = 0x1605,
    LF_CLASS2 = 0x1608,
    LF_STRUCTURE2 = 0x1609,
    LF_UNION2 = 0x160A,
    LF_INTERFACE2 = 0x160B,
};
enum { STREAM_HEADER_SIZE = 20, FIRST_INDEX = 0x1000, MAX_NAME_SIZE = 1 << 16 };

struct item {
    uint32_t offset; // of its record
    uint32_t name;   // in the table, once it is built
};

struct naming {
    struct pdb_reading *pdb;
    struct cursor stream;
    ARRAY(struct item) items;
    ARRAY(const char *) class_names; // by type; "" while one is only wanted
    size_t next_type;
};

// The body of an item's record, which has failed if there is none.
static struct cursor item_body(const struct naming *naming, uint32_t item, uint16_t *kind) {
    struct cursor in = naming->stream;
    size_t index = (size_t)item - FIRST_INDEX;
    cursor_seek(&in, index < naming->items.count ? naming->items.items[index].offset : SIZE_MAX);
    uint16_t length = cursor_u16(&in);
    struct cursor body = cursor_split(&in, length);
    *kind = cursor_u16(&body);
    return body;
}

static bool index_items(struct naming *naming) {
    if (!container_read_all(&naming->pdb->container, STREAM_ITEMS, &naming->stream, naming->pdb->err)) {
        return false;
    }
    struct cursor in = naming->stream;
    cursor_skip(&in, 4);
    cursor_seek(&in, cursor_u32(&in));
    while (cursor_left(&in) >= 4 && ARRAY_PUSH(naming->pdb->scratch, &naming->items, (struct item){(uint32_t)in.at})) {
        cursor_skip(&in, cursor_u16(&in));
    }
    return true;
}

static void skip_number(struct cursor *in) {
    static const uint8_t sizes[] = {1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8};
    size_t kind = (size_t)cursor_u16(in) - 0x8000;
    cursor_skip(in, kind < COUNT_OF(sizes) ? sizes[kind] : 0);
}

static void note_class(void *context, uint16_t kind, struct cursor in) {
    struct naming *naming = context;
    size_t index = naming->next_type++;
    if (index >= naming->class_names.count || !naming->class_names.items[index]) {
        return;
    }
    if (kind == LF_CLASS || kind == LF_STRUCTURE || kind == LF_INTERFACE || kind == LF_UNION) {
        cursor_skip(&in, kind == LF_UNION ? 8 : 16);
    } else if (kind >= LF_CLASS2 && kind <= LF_INTERFACE2) {
        cursor_skip(&in, kind == LF_UNION2 ? 8 : 16);
        skip_number(&in);
    } else {
        return;
    }
    skip_number(&in);
    struct bytes name = cursor_string(&in);
    naming->class_names.items[index] = arena_copy(naming->pdb->scratch, name.data, name.size);
}

// Types can be most of a PDB, so they are read in passing, and only if a method was inlined.
static bool read_class_names(struct naming *naming) {
    struct pdb_reading *pdb = naming->pdb;
    uint8_t header[STREAM_HEADER_SIZE];
    uint64_t size = container_stream_size(&pdb->container, STREAM_TYPES);
    if (size < sizeof header) {
        return true;
    }
    if (!container_read(&pdb->container, STREAM_TYPES, 0, header, sizeof header, pdb->err)) {
        return false;
    }
    naming->class_names.count = MIN(load_le32(header + 12), size / 4);
    naming->class_names.items = ARENA_NEW(pdb->scratch, const char *, naming->class_names.count);
    if (!naming->class_names.items) {
        return fail_out_of_memory(pdb->err);
    }
    bool wants_any = false;
    for (size_t i = 0; i < naming->items.count; i++) {
        uint16_t kind;
        struct cursor body = item_body(naming, i + FIRST_INDEX, &kind);
        size_t type = (size_t)cursor_u32(&body) - FIRST_INDEX;
        if (kind == LF_MFUNC_ID && type < naming->class_names.count) {
            naming->class_names.items[type] = "";
            wants_any = true;
        }
    }
    uint64_t start = load_le32(header + 4);
    return !wants_any || container_scan_records(&pdb->container, STREAM_TYPES, start, start + load_le32(header + 16),
                                                note_class, naming, pdb->err);
}

static void add_string_tail(const struct naming *naming, uint32_t item, struct text *out) {
    uint16_t kind;
    struct cursor in = item_body(naming, item, &kind);
    cursor_skip(&in, 4);
    struct bytes text = cursor_string(&in);
    text_add_bytes(out, text.data, kind == LF_STRING_ID ? text.size : 0);
}

// A long string is a list of pieces, and then its own text.
static void add_string(const struct naming *naming, uint32_t item, struct text *out) {
    uint16_t kind, list_kind;
    struct cursor in = item_body(naming, item, &kind);
    struct cursor list = item_body(naming, cursor_u32(&in), &list_kind);
    if (kind == LF_STRING_ID && list_kind == LF_SUBSTR_LIST) {
        for (uint32_t count = cursor_u32(&list); count && !list.failed && out->size < MAX_NAME_SIZE; count--) {
            add_string_tail(naming, cursor_u32(&list), out);
        }
    }
    add_string_tail(naming, item, out);
}

static uint32_t build_name(const struct naming *naming, uint32_t item, struct text *name) {
    uint16_t kind;
    struct cursor in = item_body(naming, item, &kind);
    uint32_t scope = cursor_u32(&in);
    cursor_skip(&in, 4);
    struct bytes own_name = cursor_string(&in);
    size_t type = (size_t)scope - FIRST_INDEX;
    text_truncate(name, 0);
    if (kind == LF_FUNC_ID) {
        add_string(naming, scope, name);
    } else if (kind != LF_MFUNC_ID) {
        return 0;
    } else if (type < naming->class_names.count && naming->class_names.items[type]) {
        text_add(name, naming->class_names.items[type]);
    }
    text_add(name, name->size ? "::" : "");
    text_add_bytes(name, own_name.data, own_name.size);
    return symbol_table_add_text(naming->pdb->table, (struct bytes){(const uint8_t *)name->chars, name->size});
}

bool pdb_name_sites(struct pdb_reading *pdb) {
    struct naming naming = {.pdb = pdb};
    if (!pdb->table->sites.count) {
        return true;
    }
    if (!index_items(&naming) || !read_class_names(&naming)) {
        return false;
    }
    struct text name = {.arena = pdb->scratch};
    for (size_t i = 0; i < pdb->table->sites.count; i++) {
        struct symbol_site *site = &pdb->table->sites.items[i];
        site->name = pdb_final_item(pdb, site->name);
        size_t index = (size_t)site->name - FIRST_INDEX;
        struct item *item = index < naming.items.count ? &naming.items.items[index] : NULL;
        if (item && !item->name) {
            item->name = build_name(&naming, site->name, &name);
        }
        site->name = item ? item->name : 0;
    }
    return true;
}
