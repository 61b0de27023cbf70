#include "store/traces.h"

#include "base/sort.h"
#include "base/string_pool.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "store/audit.h"
#include "store/retention.h"
#include "store/root_scan.h"
#include "store/trace_cache.h"
#include "store/trace_rows.h"
#include "store/trace_source.h"
#include "store/usage.h"

// Adds what only the file system and the cache know, and hides a baseline that is not the caller's to see.
static void complete_entry(struct store *store, struct transaction *tx, const struct caller *caller,
                           const struct file_info *info, struct trace_entry *entry) {
    if (!entry->is_upload) {
        entry->size = info->size;
        entry->added_unix_us = info->modified_ns / 1000;
    }
    entry->used_unix_us = MAX(entry->used_unix_us, entry->added_unix_us);
    entry->is_loaded = trace_cache_holds(store->cache, entry->reference);
    if (entry->baseline[0] &&
        !(path_is_absolute(entry->baseline) ? caller_may_read_path(store, caller, entry->baseline)
                                            : trace_row_find(tx, caller, entry->baseline, &(struct trace_entry){0}))) {
        entry->baseline = "";
    }
}

bool store_find_trace(struct store *store, const struct caller *caller, const char *name, struct arena *arena,
                      struct trace_entry *entry, struct error *err) {
    struct trace_source source = {0};
    if (!trace_locate(store, caller, name, arena, entry, err) ||
        (!entry->is_upload && !trace_source_open(store, entry, arena, &source, err))) {
        return false;
    }
    file_close(source.file);
    struct transaction tx = transaction_begin(store, CATALOG_LOOK_UP, arena, err);
    if (!entry->is_upload) {
        trace_row_find(&tx, caller, entry->reference, entry);
    }
    complete_entry(store, &tx, caller, &source.info, entry);
    return transaction_end(&tx);
}

struct file *store_open_trace_file(struct store *store, const struct trace_entry *entry, struct error *err) {
    struct arena arena = {0};
    struct trace_source source;
    bool opened = trace_source_open(store, entry, &arena, &source, err);
    arena_deinit(&arena);
    return opened ? source.file : NULL;
}

static bool has_word(const struct trace_entry *entry, const char *word) {
    bool is_tag = fold_starts_with(word, "tag:");
    for (size_t i = 0; i < entry->tags.count; i++) {
        if (is_tag ? fold_equal(entry->tags.items[i], word + 4) : fold_contains(entry->tags.items[i], word)) {
            return true;
        }
    }
    for (size_t i = 0; i < NOTE_COUNT; i++) {
        if (fold_contains(entry->notes[i], word)) {
            return true;
        }
    }
    // Short words such as "bad" and "2024" would match in many a hash.
    bool names_it = entry->is_upload ? strlen(word) >= 6 && fold_starts_with(entry->sha256, word)
                                     : fold_contains(entry->reference, word);
    return names_it || fold_contains(entry->name, word) || fold_contains(entry->owner, word);
}

static void keep_matches(struct arena *arena, struct trace_listing *listing, const char *search) {
    for (search += strspn(search, " "); *search && listing->count; search += strspn(search, " ")) {
        int size = (int)strcspn(search, " ");
        const char *word = arena_format(arena, "%.*s", size, search);
        search += size;
        size_t kept = 0;
        for (size_t i = 0; i < listing->count; i++) {
            if (has_word(&listing->items[i], word)) {
                listing->items[kept++] = listing->items[i];
            }
        }
        listing->count = kept;
    }
}

static int compare_recency(const void *a, const void *b, UNUSED const void *context) {
    const struct trace_entry *first = a;
    const struct trace_entry *second = b;
    int order = COMPARE(second->used_unix_us, first->used_unix_us);
    return order ? order : strcmp(first->reference, second->reference);
}

// Adds the files that the catalog knows but the scan did not meet, such as one with an unusual ending.
static void add_known_files(struct store *store, const struct caller *caller, struct arena *arena,
                            const struct trace_listing *rows, struct root_files *files) {
    for (size_t i = 0; i < rows->count; i++) {
        struct root_file file = {.path = rows->items[i].reference};
        if (!rows->items[i].is_upload && known_file_is_readable(store, caller, file.path, arena) &&
            path_get_info(file.path, &file.info, &(struct error){0})) {
            ARRAY_PUSH(arena, files, file);
        }
    }
}

bool store_list_traces(struct store *store, const struct caller *caller, const char *search, struct arena *arena,
                       struct trace_listing *listing, struct error *err) {
    if (!caller_require(caller, ROLE_READER, "Listing traces", err)) {
        return false;
    }
    usage_save(store);
    struct transaction tx = transaction_begin(store, CATALOG_SCAN, arena, err);
    struct trace_listing rows = trace_rows_all(&tx, caller);
    if (!transaction_end(&tx)) {
        return false;
    }
    struct root_files files = {0};
    *listing = (struct trace_listing){.is_partial = !scan_roots(store, caller, arena, &files)};
    add_known_files(store, caller, arena, &rows, &files);

    tx = transaction_begin(store, CATALOG_SCAN, arena, err);
    struct string_pool paths = {.arena = arena}; // first those of the rows, so that a path's number finds its row
    for (size_t i = 0; i < rows.count; i++) {
        string_pool_add_text(&paths, rows.items[i].reference);
        if (rows.items[i].is_upload) {
            complete_entry(store, &tx, caller, &(struct file_info){0}, &rows.items[i]);
            ARRAY_PUSH(arena, listing, rows.items[i]);
        }
    }
    bool *is_listed = ARENA_NEW(arena, bool, rows.count + files.count + 1);
    for (size_t i = 0; i < files.count && !arena->failed; i++) {
        uint32_t number = string_pool_add_text(&paths, files.items[i].path);
        if (number && !is_listed[number]) {
            is_listed[number] = true;
            struct trace_entry entry =
                number <= rows.count ? rows.items[number - 1] : trace_entry_of_file(files.items[i].path);
            complete_entry(store, &tx, caller, &files.items[i].info, &entry);
            ARRAY_PUSH(arena, listing, entry);
        }
    }
    if (!transaction_end(&tx)) {
        return false;
    }
    keep_matches(arena, listing, search ? search : "");
    return (SORT_ARRAY(arena, listing, compare_recency, NULL) && !arena->failed) || fail_out_of_memory(err);
}

static bool delete_upload(struct store *store, const struct caller *caller, const struct trace_entry *entry,
                          struct arena *arena, bool *is_still_listed, struct error *err) {
    if (!entry->is_upload) {
        return FAIL(err, ERROR_CODE_INVALID_ARGUMENT, "Only uploads can be deleted; unload_trace frees its memory.",
                    "%s is a file that is read in place, not an upload.", entry->reference);
    }
    bool is_admin = caller->role == ROLE_ADMIN;
    struct transaction tx = transaction_begin(store, CATALOG_WRITE, arena, err);
    trace_row_require(&tx, caller, entry);
    struct rows own = SQL(&tx, "SELECT 1 FROM traces WHERE reference = ?1 AND owner = ?2", sql_text(entry->reference),
                          sql_text(caller->name));
    if (!own.count && !is_admin && transaction_ok(&tx)) {
        (void)FAIL(err, ERROR_CODE_FORBIDDEN, "Ask them, or an admin, to delete it.", "%s was uploaded by %s.",
                   entry->name, entry->owner);
    }
    trace_rows_delete(&tx, entry->reference, is_admin ? NULL : caller->name);
    *is_still_listed = trace_row_find(&tx, caller, entry->reference, &(struct trace_entry){0});
    if (!transaction_end(&tx)) {
        return false;
    }
    audit_record(store, caller, "delete", "trace", entry->reference, "name", entry->name, NULL);
    discards_remove(store);
    return true;
}

bool store_delete_trace(struct store *store, const struct caller *caller, const char *name, bool *is_still_listed,
                        struct error *err) {
    struct arena arena = {0};
    struct trace_entry entry;
    bool deleted = caller_require(caller, ROLE_WRITER, "Deleting a trace", err) &&
                   trace_locate(store, caller, name, &arena, &entry, err) &&
                   delete_upload(store, caller, &entry, &arena, is_still_listed, err);
    arena_deinit(&arena);
    return deleted;
}

void trace_entry_write(struct json_writer *out, const struct trace_entry *entry) {
    json_string(out, "path", entry->reference);
    json_optional_string(out, "traceId", entry->is_upload ? entry->reference : NULL);
    json_string(out, "name", entry->name);
    json_uint(out, "sizeBytes", entry->size);
    json_optional_string(out, "sha256", entry->sha256);
    json_optional_string(out, "owner", entry->owner);
    json_string(out, entry->is_upload ? "uploadedAt" : "modifiedAt", timestamp_text(entry->added_unix_us).chars);
    json_string(out, "lastUsedAt", timestamp_text(entry->used_unix_us).chars);
    json_bool(out, "loaded", entry->is_loaded);
    json_bool(out, "pinned", entry->is_pinned);
    json_bool(out, "private", entry->is_private);
    trace_entry_write_notes(out, entry);
}

void trace_entry_write_notes(struct json_writer *out, const struct trace_entry *entry) {
    for (enum note note = 0; note < NOTE_COUNT; note++) {
        json_optional_string(out, note_name(note), entry->notes[note]);
    }
    json_optional_string(out, "baseline", entry->baseline);
    json_begin_array(out, "tags");
    for (size_t i = 0; i < entry->tags.count; i++) {
        json_string(out, NULL, entry->tags.items[i]);
    }
    json_end_array(out);
}
