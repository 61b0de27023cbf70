#include "symbols/pdb/pdb.h"

#include "base/utf8.h"
#include "symbols/pdb/reading.h"

enum { INFO_HEADER_SIZE = 28, DBI_HEADER_SIZE = 64, MACHINE_X86 = 0x14C, FEATURE_FASTLINK = 0x494E494D };
enum { MAX_SOURCE_LINKS = 1024 };

bool pdb_read_identity(struct file *file, struct guid *guid, uint32_t *age, struct error *err) {
    struct arena scratch = {0};
    struct container container;
    uint8_t info[INFO_HEADER_SIZE], dbi[12] = {0};
    bool ok = container_open(&container, &scratch, file, err) &&
              container_read(&container, STREAM_INFO, 0, info, sizeof info, err) &&
              (container_stream_size(&container, STREAM_DBI) < sizeof dbi ||
               container_read(&container, STREAM_DBI, 0, dbi, sizeof dbi, err));
    if (ok) {
        memcpy(guid, info + 12, sizeof *guid);
        *age = load_le32(dbi + 8) ? load_le32(dbi + 8) : load_le32(info + 8);
    }
    container_close(&container);
    arena_deinit(&scratch);
    return ok;
}

static bool read_named_stream(struct pdb_reading *pdb, const char *name, uint32_t stream) {
    struct symbol_table *table = pdb->table;
    bool is_names = strcmp(name, "/names") == 0 && !pdb->names.size;
    bool is_link = fold_starts_with(name, "sourcelink") && table->source_links.count < MAX_SOURCE_LINKS;
    bool is_server = fold_equal(name, "srcsrv") && !table->facts.source_server;
    struct cursor content;
    if (!is_names && !is_link && !is_server) {
        return true;
    }
    if (!container_read_all(&pdb->container, stream, &content, pdb->err)) {
        return false;
    }
    if (is_names) {
        cursor_skip(&content, 8);
        uint32_t size = cursor_u32(&content);
        pdb->names = cursor_split(&content, size);
    } else if (is_link) {
        ARRAY_PUSH(&table->arena, &table->source_links, symbol_table_add_text(table, cursor_string(&content)));
    } else {
        table->facts.source_server = symbol_table_add_text(table, cursor_string(&content));
    }
    return true;
}

static bool read_info(struct pdb_reading *pdb) {
    struct cursor in;
    if (!container_read_all(&pdb->container, STREAM_INFO, &in, pdb->err)) {
        return false;
    }
    cursor_skip(&in, INFO_HEADER_SIZE);
    uint32_t names_size = cursor_u32(&in);
    struct bytes stored_names = cursor_bytes(&in, names_size);
    const char *names = arena_copy(pdb->scratch, stored_names.data, stored_names.size);
    uint32_t count = cursor_u32(&in);
    cursor_skip(&in, 4);
    for (int mask = 0; mask < 2; mask++) { // the hash table's present and deleted slots
        size_t words = cursor_u32(&in);
        cursor_skip(&in, words * 4);
    }
    for (uint32_t i = 0; i < count && names && !in.failed; i++) {
        uint32_t name = cursor_u32(&in);
        uint32_t stream = cursor_u32(&in);
        if (!in.failed && name < names_size && !read_named_stream(pdb, names + name, stream)) {
            return false;
        }
    }
    while (cursor_left(&in) >= 4) {
        pdb->table->facts.is_fastlink |= cursor_u32(&in) == FEATURE_FASTLINK;
    }
    return !in.failed || fail_damaged(pdb->err, "information stream");
}

static bool read_dbi_part(struct pdb_reading *pdb, uint64_t *offset, uint32_t size, struct cursor *part) {
    *offset += size;
    if (*offset > container_stream_size(&pdb->container, STREAM_DBI)) {
        return fail_damaged(pdb->err, "list of modules");
    }
    uint8_t *bytes = arena_alloc(pdb->scratch, size, 1);
    *part = cursor_over(bytes, size);
    return (bytes || fail_out_of_memory(pdb->err)) &&
           container_read(&pdb->container, STREAM_DBI, *offset - size, bytes, size, pdb->err);
}

static bool read_dbi(struct pdb_reading *pdb) {
    uint8_t header[DBI_HEADER_SIZE];
    uint64_t offset = sizeof header;
    if (!container_read(&pdb->container, STREAM_DBI, 0, header, sizeof header, pdb->err) ||
        !read_dbi_part(pdb, &offset, load_le32(header + 24), &pdb->dbi.modules) ||
        !read_dbi_part(pdb, &offset, load_le32(header + 28), &pdb->dbi.contributions) ||
        !read_dbi_part(pdb, &offset, load_le32(header + 32), &pdb->dbi.section_map)) {
        return false;
    }
    pdb->dbi.record_stream = load_le16(header + 20);
    pdb->table->facts.is_x86 = load_le16(header + 58) == MACHINE_X86;
    // The source files, the type servers and the edit-and-continue names lie between.
    offset += (uint64_t)load_le32(header + 36) + load_le32(header + 40) + load_le32(header + 52);
    return read_dbi_part(pdb, &offset, load_le32(header + 48), &pdb->dbi.debug_streams);
}

static bool read_code(struct pdb_reading *pdb, uint32_t image_size) {
    if (!container_stream_size(&pdb->container, STREAM_DBI)) {
        return true; // a compiler's own PDB, which holds only types
    }
    return read_dbi(pdb) && pdb_read_sections(pdb, image_size) && pdb_read_modules(pdb) && pdb_name_sites(pdb) &&
           pdb_read_publics(pdb);
}

struct symbol_table *pdb_read_table(struct file *file, uint32_t image_size, const struct progress *progress,
                                    struct error *err) {
    struct arena scratch = {0};
    struct pdb_reading pdb = {.scratch = &scratch, .table = symbol_table_create(err), .progress = progress, .err = err};
    bool ok = pdb.table && container_open(&pdb.container, &scratch, file, err) && read_info(&pdb) &&
              read_code(&pdb, image_size) && (!scratch.failed || fail_out_of_memory(err));
    container_close(&pdb.container);
    arena_deinit(&scratch);
    if (!ok) {
        symbol_table_release(pdb.table);
        return NULL;
    }
    return symbol_table_finish(pdb.table, err);
}
