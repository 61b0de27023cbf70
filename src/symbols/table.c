#include "symbols/table.h"

#include "base/memory.h"
#include "base/platform/file.h"
#include "base/sort.h"
#include "symbols/address_rows.h"
#include "symbols/formats/demangle.h"

struct symbol_table *symbol_table_hold(struct symbol_table *table) {
    if (table) {
        atomic_fetch_add(&table->holders, 1);
    }
    return table;
}

void symbol_table_release(struct symbol_table *table) {
    if (table && atomic_fetch_sub(&table->holders, 1) == 1) {
        if (table->mapping.data) {
            file_unmap(table->mapping);
        }
        arena_deinit(&table->arena);
        memory_free(table);
    }
}

static const struct symbol_function *find_function(const struct symbol_table *table, uint32_t rva, uint32_t *linked) {
    *linked = rva;
    if (table->facts.origin == SYMBOLS_FROM_MANAGED_PDB) {
        return NULL;
    }
    if (table->moves.count) {
        const struct symbol_move *move = LAST_AT_OR_BEFORE(table->moves, rva);
        if (!move || !move->source) {
            return NULL;
        }
        *linked = move->source + (rva - move->start);
    }
    const struct symbol_function *function = LAST_AT_OR_BEFORE(table->functions, *linked);
    return function && *linked - function->start < function->size ? function : NULL;
}

const struct symbol_function *symbol_table_function_at(const struct symbol_table *table, uint32_t rva) {
    uint32_t linked;
    return find_function(table, rva, &linked);
}

static void find_line(const struct symbol_table *table, uint32_t address, struct symbol_frame *frame) {
    const struct symbol_block *block = LAST_AT_OR_BEFORE(table->blocks, address);
    if (!block || address - block->start >= block->size ||
        (uint64_t)block->first_line + block->line_count > table->lines.count) {
        return;
    }
    const struct symbol_line *line =
        last_at_or_before(table->lines.items + block->first_line, block->line_count, sizeof *line, address);
    if (line && line->line) {
        frame->line = line->line;
        frame->file = line->file;
    }
}

static const struct symbol_range *find_range(const struct symbol_table *table, size_t site, uint32_t address) {
    size_t first = table->sites.items[site].first_range;
    size_t end = site + 1 < table->sites.count ? table->sites.items[site + 1].first_range : table->ranges.count;
    if (first >= end || end > table->ranges.count) {
        return NULL;
    }
    const struct symbol_range *range =
        last_at_or_before(table->ranges.items + first, end - first, sizeof *range, address);
    return range && address - range->start < range->size ? range : NULL;
}

static size_t find_frames(const struct symbol_table *table, uint32_t rva, bool wants_lines,
                          struct symbol_frame *frames) {
    uint32_t address;
    const struct symbol_function *function = find_function(table, rva, &address);
    if (!function) {
        return 0;
    }
    frames[0] = (struct symbol_frame){.name = function->name, .is_decorated = function->flags & FUNCTION_IS_DECORATED};
    if (wants_lines) {
        find_line(table, address, &frames[0]);
    }
    size_t count = 1;
    size_t end = MIN((size_t)function->first_site + function->site_count, table->sites.count);
    for (size_t at = function->first_site; at < end;) {
        const struct symbol_site *site = &table->sites.items[at];
        const struct symbol_range *range = find_range(table, at, address);
        if (!range) {
            at = MAX(site->next, at + 1);
            continue;
        }
        if (site->name) {
            // Where there are too many, the innermost still stands last, since it has the exclusive weight.
            count = MIN(count + 1, SYMBOL_MAX_FRAMES);
            frames[count - 1] = (struct symbol_frame){.name = site->name, .file = range->file, .line = range->line};
        }
        end = MIN(end, site->next);
        at++;
    }
    for (size_t i = 0; i < count / 2; i++) {
        struct symbol_frame outer = frames[i];
        frames[i] = frames[count - 1 - i];
        frames[count - 1 - i] = outer;
    }
    return count;
}

size_t symbol_table_frames(const struct symbol_table *table, uint32_t rva,
                           struct symbol_frame frames[SYMBOL_MAX_FRAMES]) {
    return find_frames(table, rva, true, frames);
}

size_t symbol_table_names(const struct symbol_table *table, uint32_t rva,
                          struct symbol_frame frames[SYMBOL_MAX_FRAMES]) {
    return find_frames(table, rva, false, frames);
}

const struct symbol_function *symbol_table_method(const struct symbol_table *table, uint32_t token) {
    for (size_t i = 0; token && i < table->functions.count; i++) {
        if (table->functions.items[i].token == token) {
            return &table->functions.items[i];
        }
    }
    return NULL;
}

struct symbol_frame symbol_table_il_line(const struct symbol_table *table, const struct symbol_function *method,
                                         uint32_t il_offset) {
    struct symbol_frame frame = {.name = method->name};
    find_line(table, method->start + MIN(il_offset, method->size - 1), &frame);
    return frame;
}

static void add_moved_spans(struct arena *arena, const struct symbol_table *table, const struct symbol_function *part,
                            struct code_spans *spans) {
    for (size_t i = 0; i < table->moves.count; i++) {
        const struct symbol_move *move = &table->moves.items[i];
        uint64_t size = (i + 1 < table->moves.count ? move[1].start : UINT32_MAX) - move->start;
        uint64_t start = MAX(move->source, part->start);
        uint64_t end = MIN(move->source + size, (uint64_t)part->start + part->size);
        if (move->source && start < end) {
            ARRAY_PUSH(arena, spans, (struct code_span){move->start + (start - move->source), end - start});
        }
    }
}

struct code_spans symbol_table_spans(struct arena *arena, const struct symbol_table *table,
                                     const struct symbol_function *function) {
    enum { MAX_PARTS = 64 };
    struct code_spans spans = {0};
    for (size_t i = 0, parts = 0; i < table->functions.count && parts < MAX_PARTS; i++) {
        // The parts of one function share the very bytes of its name.
        const struct symbol_function *part = &table->functions.items[i];
        if (part->name != function->name) {
            continue;
        }
        parts++;
        if (table->moves.count) {
            add_moved_spans(arena, table, part, &spans);
        } else {
            ARRAY_PUSH(arena, &spans, (struct code_span){part->start, part->size});
        }
    }
    SORT_ARRAY(arena, &spans, compare_starts, NULL);
    return spans;
}

const char *symbol_table_text(const struct symbol_table *table, uint32_t offset) {
    return offset < table->chars.count ? table->chars.items + offset : "";
}

const char *symbol_frame_name(struct arena *arena, const struct symbol_table *table, const struct symbol_frame *frame) {
    const char *name = symbol_table_text(table, frame->name);
    return frame->is_decorated || *name == '?' ? demangle(arena, name, table->facts.is_x86) : name;
}

const struct symbol_source_file *symbol_table_file(const struct symbol_table *table, uint32_t file) {
    return file && file < table->files.count ? &table->files.items[file] : NULL;
}
