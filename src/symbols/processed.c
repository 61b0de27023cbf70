#include "symbols/processed.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/sort.h"
#include "base/utf8.h"
#include "symbols/find/staging.h"

// Raise the number whenever a row's layout changes, or a reader would now fill it differently.
static const char signature[16] = "etwlens syms 2";
static const char ending[] = ".symtab";

// The parts follow in order. Every row is made of 32-bit fields, and the characters come last, so none needs padding.
struct header {
    char signature[sizeof signature];
    struct symbol_facts facts;
#define DECLARE_COUNT(type, name) uint32_t name;
    SYMBOL_TABLE_PARTS(DECLARE_COUNT)
#undef DECLARE_COUNT
};

const char *processed_name(struct arena *arena, const struct symbol_file_id *id, const char *path,
                           const struct file_info *info) {
    const char *source = arena_format(arena, "%" PRIu64 " %" PRId64 " %" PRIu32 " %s", info->size, info->modified_ns,
                                      id->image_size, path);
    return arena_format(arena, "%.120s-%s-%s%s",
                        arena_format(arena, "%.*s", (int)utf8_prefix_size(id->name, 30), id->name),
                        symbol_file_key(id).chars, stable_name(arena, source), ending);
}

static bool point_into_mapping(struct symbol_table *table) {
    struct cursor in = cursor_over(table->mapping.data, table->mapping.size);
    const struct header *header = (const void *)cursor_take(&in, sizeof *header);
    if (!header || memcmp(header->signature, signature, sizeof signature) != 0) {
        return false;
    }
    table->facts = header->facts;
#define POINT_AT_PART(type, name)     \
    table->name.count = header->name; \
    table->name.items = (void *)cursor_take(&in, header->name * sizeof(type));
    SYMBOL_TABLE_PARTS(POINT_AT_PART)
#undef POINT_AT_PART
    return !in.failed && !cursor_left(&in) && table->chars.count && !table->chars.items[table->chars.count - 1];
}

struct symbol_table *processed_open(const char *folder, const char *name) {
    struct arena arena = {0};
    struct error ignored = {0};
    struct file *file = file_open(arena_format(&arena, "%s/%s", folder, name), FILE_MODE_READ, &ignored);
    struct symbol_table *table = file ? memory_alloc(sizeof *table) : NULL;
    if (table) {
        atomic_init(&table->holders, 1);
        if (!file_map(file, &table->mapping, &ignored) || !point_into_mapping(table)) {
            symbol_table_release(table);
            table = NULL;
        }
    }
    file_close(file);
    arena_deinit(&arena);
    return table;
}

struct processed_files processed_list(struct arena *arena, const char *folder) {
    struct processed_files files = {0};
    struct folder_listing listing = {0};
    struct error ignored = {0};
    bool exists = folder_list(arena, folder, &listing, &ignored);
    for (size_t i = 0; exists && i < listing.count; i++) {
        struct processed_file file = {.name = listing.items[i].name};
        if (fold_ends_with(file.name, ending) &&
            path_get_info(arena_format(arena, "%s/%s", folder, file.name), &file.info, &ignored)) {
            ARRAY_PUSH(arena, &files, file);
        }
    }
    return files;
}

static int compare_newest_first(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct processed_file *)b)->info.modified_ns,
                   ((const struct processed_file *)a)->info.modified_ns);
}

static void trim(struct arena *arena, const char *folder) {
    struct processed_files files = processed_list(arena, folder);
    SORT_ARRAY(arena, &files, compare_newest_first, NULL);
    uint64_t total = 0;
    for (size_t i = 0; i < files.count; i++) {
        struct error in_use = {0};
        total += files.items[i].info.size;
        if (total > PROCESSED_CACHE_MAX_SIZE) {
            path_remove(arena_format(arena, "%s/%s", folder, files.items[i].name), &in_use);
        }
    }
}

static bool write_parts(struct file *file, const struct symbol_table *table, struct error *err) {
    struct header header = {.facts = table->facts};
    memcpy(header.signature, signature, sizeof signature);
#define COUNT_PART(type, name) header.name = (uint32_t)table->name.count;
    SYMBOL_TABLE_PARTS(COUNT_PART)
#undef COUNT_PART
    bool ok = file_write(file, &header, sizeof header, err);
#define WRITE_PART(type, name) \
    ok = ok && (!table->name.count || file_write(file, table->name.items, table->name.count * sizeof(type), err));
    SYMBOL_TABLE_PARTS(WRITE_PART)
#undef WRITE_PART
    return ok;
}

bool processed_write(const char *folder, const char *name, const struct symbol_table *table, struct error *err) {
    struct arena arena = {0};
    struct staged_file staged;
    bool ok = staged_file_begin(&arena, folder, &staged, err) && write_parts(staged.file, table, err) &&
              staged_file_publish(&staged, name, err);
    staged_file_discard(&staged);
    trim(&arena, folder);
    arena_deinit(&arena);
    return ok;
}
