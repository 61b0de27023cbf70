// The format: docs/design/specs/PortablePdb-Metadata.md in dotnet/runtime, and ECMA-335 II.24.
#include "symbols/formats/portable_pdb.h"

#include "base/text.h"
#include "symbols/formats/compressed_integer.h"
#include "symbols/formats/decompress.h"
#include "symbols/formats/table_builder.h"

enum { MAX_FILE_SIZE = 1 << 30, MAX_NAME_SIZE = 4096, PDB_ID_SIZE = 20, METHOD_TOKEN = 0x06000000 };
enum {
    TABLE_METHOD = 0x06,
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD_DEBUG,
    TABLE_LOCAL_SCOPE,
    TABLE_LOCAL_VARIABLE,
    TABLE_LOCAL_CONSTANT,
    TABLE_IMPORT_SCOPE,
    TABLE_STATE_MACHINE,
    TABLE_CUSTOM_DEBUG,
    TABLE_COUNT = 64,
};
enum { PARENT_TAG_BITS = 5, PARENT_IS_DOCUMENT = 22 };

// The tables that custom debug information can belong to.
static const uint8_t parent_tables[] = {0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0A, 0x00, 0x0E,
                                        0x17, 0x14, 0x11, 0x1A, 0x1B, 0x20, 0x23, 0x26, 0x27,
                                        0x28, 0x2A, 0x2C, 0x2B, 0x30, 0x32, 0x33, 0x34, 0x35};
static const struct guid md5_algorithm = GUID_OF(0x406ea660, 0x64cf, 0x4c82, 0xb6f0, 0x42d48172a799);
static const struct guid sha1_algorithm = GUID_OF(0xff1816ec, 0xaa5e, 0x4d10, 0x87f7, 0x6f4963833460);
static const struct guid sha256_algorithm = GUID_OF(0x8829d00f, 0x11b8, 0x4213, 0x878b, 0x770e8597ac16);
static const struct guid source_link_kind = GUID_OF(0xcc110556, 0xa091, 0x4d38, 0x9fec, 0x25ab9a351a6a);
static const struct guid embedded_source_kind = GUID_OF(0x0e8a571b, 0x6926, 0x466e, 0xb4ad, 0x8ab04611f5fe);

struct metadata {
    struct cursor pdb, tables, blobs, guids;
    uint32_t rows[TABLE_COUNT];
    size_t string_width, guid_width, blob_width;
    size_t blob_budget; // rows can share a blob, so a small file could otherwise describe endless work
    struct symbol_table *table;
    struct text name;
};

bool portable_pdb_has_signature(struct bytes start) {
    return start.size >= 4 && memcmp(start.data, "BSJB", 4) == 0;
}

static bool find_streams(struct cursor file, struct metadata *data) {
    struct cursor in = file;
    cursor_skip(&in, 12);
    cursor_skip(&in, cursor_u32(&in));
    cursor_skip(&in, 2);
    for (uint16_t count = cursor_u16(&in); count && !in.failed; count--) {
        struct cursor whole = file;
        cursor_seek(&whole, cursor_u32(&in));
        struct cursor stream = cursor_split(&whole, cursor_u32(&in));
        const char *name = (const char *)cursor_string(&in).data;
        cursor_skip(&in, -in.at & 3);
        in.failed |= stream.failed;
        if (strcmp(name, "#Pdb") == 0) {
            data->pdb = stream;
        } else if (strcmp(name, "#~") == 0) {
            data->tables = stream;
        } else if (strcmp(name, "#Blob") == 0) {
            data->blobs = stream;
        } else if (strcmp(name, "#GUID") == 0) {
            data->guids = stream;
        }
    }
    return !in.failed && data->pdb.size >= PDB_ID_SIZE;
}

static bool open_metadata(struct arena *arena, struct file *file, struct metadata *data, struct error *err) {
    struct file_info info;
    if (!file_get_info(file, &info, err)) {
        return false;
    }
    if (info.size > MAX_FILE_SIZE) {
        return FAIL(err, ERROR_CODE_TOO_LARGE, "Check that it is the right file.", "The portable PDB is above 1 GB.");
    }
    uint8_t *bytes = arena_alloc(arena, info.size + 1, 1);
    size_t size;
    data->blob_budget = 64 * info.size;
    return (bytes || fail_out_of_memory(err)) && file_read_at(file, 0, bytes, info.size, &size, err) &&
           (find_streams(cursor_over(bytes, size), data) || fail_damaged(err, "list of streams"));
}

bool portable_pdb_read_identity(struct file *file, struct guid *guid, struct error *err) {
    struct arena scratch = {0};
    struct metadata data = {0};
    bool ok = open_metadata(&scratch, file, &data, err);
    *guid = cursor_guid(&data.pdb);
    arena_deinit(&scratch);
    return ok;
}

static void read_row_counts(struct metadata *data, struct cursor *in, uint64_t present) {
    for (unsigned table = 0; table < TABLE_COUNT; table++) {
        if (present >> table & 1) {
            data->rows[table] = cursor_u32(in);
        }
    }
}

static bool read_table_header(struct metadata *data) {
    cursor_skip(&data->pdb, PDB_ID_SIZE + 4);
    read_row_counts(data, &data->pdb, cursor_u64(&data->pdb));
    cursor_skip(&data->tables, 6);
    uint8_t wide_heaps = cursor_u8(&data->tables);
    cursor_skip(&data->tables, 1);
    uint64_t present = cursor_u64(&data->tables);
    cursor_skip(&data->tables, 8);
    read_row_counts(data, &data->tables, present);
    data->string_width = wide_heaps & 1 ? 4 : 2;
    data->guid_width = wide_heaps & 2 ? 4 : 2;
    data->blob_width = wide_heaps & 4 ? 4 : 2;
    return !data->pdb.failed && !data->tables.failed && !(present & ((UINT64_C(1) << TABLE_DOCUMENT) - 1));
}

static size_t row_width(const struct metadata *data, unsigned table) {
    return data->rows[table] > UINT16_MAX ? 4 : 2;
}

static uint32_t read_index(struct metadata *data, size_t width) {
    return width == 4 ? cursor_u32(&data->tables) : cursor_u16(&data->tables);
}

static struct cursor blob_at(struct metadata *data, uint32_t offset) {
    struct cursor in = data->blobs;
    cursor_seek(&in, offset);
    struct cursor blob = cursor_split(&in, cursor_compressed(&in));
    data->tables.failed |= blob.size >= data->blob_budget;
    data->blob_budget -= MIN(blob.size + 1, data->blob_budget);
    return blob;
}

static struct cursor read_blob(struct metadata *data) {
    return blob_at(data, read_index(data, data->blob_width));
}

static struct guid read_guid(struct metadata *data) {
    struct cursor in = data->guids;
    cursor_seek(&in, ((size_t)read_index(data, data->guid_width) - 1) * sizeof(struct guid));
    return cursor_guid(&in);
}

static void read_document(struct metadata *data) {
    struct cursor parts = read_blob(data);
    struct guid algorithm = read_guid(data);
    struct cursor checksum = read_blob(data);
    read_index(data, data->guid_width);
    uint8_t separator = cursor_u8(&parts);
    text_truncate(&data->name, 0);
    for (bool is_first = true; cursor_left(&parts) && data->name.size < MAX_NAME_SIZE; is_first = false) {
        struct cursor part = blob_at(data, cursor_compressed(&parts));
        text_add_bytes(&data->name, &separator, separator && !is_first);
        text_add_bytes(&data->name, part.bytes, MIN(part.size, MAX_NAME_SIZE));
    }
    enum checksum_kind kind = guid_equal(&algorithm, &sha256_algorithm) ? CHECKSUM_SHA256
                              : guid_equal(&algorithm, &sha1_algorithm) ? CHECKSUM_SHA1
                              : guid_equal(&algorithm, &md5_algorithm)  ? CHECKSUM_MD5
                                                                        : CHECKSUM_NONE;
    symbol_table_add_file(data->table, (struct bytes){(const uint8_t *)data->name.chars, data->name.size}, kind,
                          (struct bytes){checksum.bytes, checksum.size});
}

// The sign is rotated into the lowest bit, so the value depends on how many bytes it took.
static int32_t read_signed(struct cursor *in) {
    size_t start = in->at;
    uint32_t value = cursor_compressed(in);
    int32_t range = in->at - start == 1 ? 0x40 : in->at - start == 2 ? 0x2000 : 0x10000000;
    return (int32_t)(value >> 1) - (value & 1 ? range : 0);
}

// Returns the address after the method's last sequence point.
static uint32_t read_method(struct metadata *data, uint32_t row, uint32_t start) {
    struct symbol_table *table = data->table;
    struct symbol_block block = {.start = start, .first_line = (uint32_t)table->lines.count};
    uint32_t document = read_index(data, row_width(data, TABLE_DOCUMENT));
    struct cursor in = read_blob(data);
    cursor_compressed(&in);
    document = document ? document : cursor_compressed(&in);
    for (uint32_t address = start, line = 0; cursor_left(&in);) {
        uint32_t step = cursor_compressed(&in);
        if (!step && block.line_count) {
            document = cursor_compressed(&in);
            continue;
        }
        uint32_t line_span = cursor_compressed(&in);
        uint32_t column_span = cursor_compressed(&in);
        bool is_hidden = !line_span && !column_span;
        if (!is_hidden) {
            line = line ? line + read_signed(&in) : cursor_compressed(&in);
            cursor_compressed(&in);
        }
        if (in.failed || step >= UINT32_MAX - address) {
            break;
        }
        address += step;
        block.size = address - start + 1;
        block.line_count +=
            ARRAY_PUSH(&table->arena, &table->lines, (struct symbol_line){address, is_hidden ? 0 : line, document});
    }
    if (block.line_count) {
        ARRAY_PUSH(&table->arena, &table->blocks, block);
        ARRAY_PUSH(&table->arena, &table->functions,
                   (struct symbol_function){.start = start, .size = block.size, .token = METHOD_TOKEN | row});
    }
    return start + block.size;
}

static void skip_to_custom_information(struct metadata *data) {
    size_t method = row_width(data, TABLE_METHOD), scope = row_width(data, TABLE_IMPORT_SCOPE);
    size_t locals = row_width(data, TABLE_LOCAL_VARIABLE) + row_width(data, TABLE_LOCAL_CONSTANT);
    cursor_skip(&data->tables, data->rows[TABLE_LOCAL_SCOPE] * (method + scope + locals + 8));
    cursor_skip(&data->tables, data->rows[TABLE_LOCAL_VARIABLE] * (4 + data->string_width));
    cursor_skip(&data->tables, data->rows[TABLE_LOCAL_CONSTANT] * (data->string_width + data->blob_width));
    cursor_skip(&data->tables, data->rows[TABLE_IMPORT_SCOPE] * (scope + data->blob_width));
    cursor_skip(&data->tables, data->rows[TABLE_STATE_MACHINE] * 2 * method);
}

static void read_custom_information(struct metadata *data) {
    struct symbol_table *table = data->table;
    size_t parent_width = 2;
    for (size_t i = 0; i < COUNT_OF(parent_tables); i++) {
        parent_width = data->rows[parent_tables[i]] >> (16 - PARENT_TAG_BITS) ? 4 : parent_width;
    }
    for (uint32_t i = 0; i < data->rows[TABLE_CUSTOM_DEBUG] && !data->tables.failed; i++) {
        uint32_t parent = read_index(data, parent_width);
        struct guid kind = read_guid(data);
        struct cursor blob = read_blob(data);
        struct bytes value = {blob.bytes, blob.size};
        uint32_t document = parent % (1 << PARENT_TAG_BITS) == PARENT_IS_DOCUMENT ? parent >> PARENT_TAG_BITS : 0;
        if (guid_equal(&kind, &source_link_kind)) {
            ARRAY_PUSH(&table->arena, &table->source_links, symbol_table_add_text(table, value));
        } else if (guid_equal(&kind, &embedded_source_kind) && symbol_table_file(table, document)) {
            table->files.items[document].embedded = symbol_table_add_bytes(table, value);
            table->files.items[document].embedded_size = (uint32_t)value.size;
        }
    }
}

static bool read_tables(struct metadata *data) {
    if (!read_table_header(data)) {
        return false;
    }
    for (uint32_t i = 0; i < data->rows[TABLE_DOCUMENT] && !data->tables.failed; i++) {
        read_document(data);
    }
    for (uint32_t i = 0, next = 0; i < data->rows[TABLE_METHOD_DEBUG] && !data->tables.failed; i++) {
        next = read_method(data, i + 1, next);
    }
    skip_to_custom_information(data);
    read_custom_information(data);
    return !data->tables.failed;
}

struct symbol_table *portable_pdb_read_table(struct file *file, struct error *err) {
    struct arena scratch = {0};
    struct metadata data = {.table = symbol_table_create(err), .name.arena = &scratch};
    bool ok = data.table && open_metadata(&scratch, file, &data, err) &&
              (read_tables(&data) || fail_damaged(err, "tables")) && (!scratch.failed || fail_out_of_memory(err));
    arena_deinit(&scratch);
    if (!ok) {
        symbol_table_release(data.table);
        return NULL;
    }
    data.table->facts.origin = SYMBOLS_FROM_MANAGED_PDB;
    return symbol_table_finish(data.table, err);
}

bool portable_pdb_embedded_source(struct arena *arena, const struct symbol_table *table,
                                  const struct symbol_source_file *file, size_t limit, struct bytes *text) {
    struct cursor chars = cursor_over(table->chars.items, table->chars.count);
    cursor_seek(&chars, file->embedded);
    struct cursor in = cursor_split(&chars, file->embedded_size);
    uint32_t unpacked_size = cursor_u32(&in); // 0 if it is stored as it is
    *text = cursor_bytes(&in, cursor_left(&in));
    if (in.failed || MAX(unpacked_size, text->size) > limit) {
        return false;
    }
    struct bytes stored = *text;
    uint8_t *bytes =
        unpacked_size ? arena_alloc(arena, unpacked_size + (size_t)1, 1) : arena_copy(arena, stored.data, stored.size);
    *text = (struct bytes){bytes, unpacked_size ? unpacked_size : stored.size};
    return bytes && (!unpacked_size || decompress_deflate(stored, bytes, unpacked_size));
}
