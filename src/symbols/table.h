// What one symbol file says about code, in flat rows that are the same in memory and in the processed cache.
//
// A table is immutable and counted, so threads share it. Rows may come from a damaged file: every reference from one
// row to another is checked where it is followed.
#pragma once

#include <stdatomic.h>

#include "base/array.h"
#include "base/cursor.h"

enum { SYMBOL_MAX_FRAMES = 32, SYMBOL_MAX_CHECKSUM = 32 };

enum symbol_function_flag {
    FUNCTION_IS_DECORATED = 1, // a linker's name
    FUNCTION_IS_SEPARATED = 2, // a cold part, away from the function's entry
};

// Sorted by `start`. Addresses are relative to the image as it was linked. Managed code has made-up ones: a method's
// start plus an IL offset.
struct symbol_function {
    uint32_t start, size;
    uint32_t name; // in `chars`
    uint32_t first_site, site_count;
    uint32_t token; // of a managed method
    uint32_t flags;
};

// One inlined call. A function's sites are in depth-first order, and a site's ranges run up to the next site's.
struct symbol_site {
    uint32_t name; // 0 if it is not known
    uint32_t first_range;
    uint32_t next; // the first site that is not inside this one
};

struct symbol_range {
    uint32_t start, size;
    uint32_t line, file;
};

// The lines of one run of code. Sorted by `start`, as its lines are.
struct symbol_block {
    uint32_t start, size;
    uint32_t first_line, line_count;
};

struct symbol_line {
    uint32_t start;
    uint32_t line; // 0 for code that the compiler made up
    uint32_t file;
};

enum checksum_kind { CHECKSUM_NONE, CHECKSUM_MD5, CHECKSUM_SHA1, CHECKSUM_SHA256 };

// Row 0 is "no file".
struct symbol_source_file {
    uint32_t name;
    uint32_t embedded, embedded_size; // in `chars`: a portable PDB's own copy of the text
    uint32_t checksum_kind;
    uint8_t checksum[SYMBOL_MAX_CHECKSUM];
};

// From this address of a rearranged image to the next row's, code came from `source` on; 0 for added code.
struct symbol_move {
    uint32_t start, source;
};

#define SYMBOL_TABLE_PARTS(X)            \
    X(struct symbol_function, functions) \
    X(struct symbol_site, sites)         \
    X(struct symbol_range, ranges)       \
    X(struct symbol_block, blocks)       \
    X(struct symbol_line, lines)         \
    X(struct symbol_source_file, files)  \
    X(struct symbol_move, moves)         \
    X(uint32_t, source_links)            \
    X(char, chars)

enum symbol_origin { SYMBOLS_FROM_PDB, SYMBOLS_FROM_MANAGED_PDB, SYMBOLS_FROM_EXPORTS };

struct symbol_facts {
    uint32_t origin;        // enum symbol_origin
    uint32_t is_x86;        // where C names start with an underscore
    uint32_t source_server; // the srcsrv stream's text, in `chars`
    uint32_t is_fastlink;   // most of what it knows was left in the object files
};

struct symbol_table {
    struct symbol_facts facts;
#define DECLARE_PART(type, name) ARRAY(type) name; // NOLINT(bugprone-macro-parentheses): a declaration
    SYMBOL_TABLE_PARTS(DECLARE_PART)
#undef DECLARE_PART

    struct arena arena;
    struct bytes mapping; // the processed file, if the rows are in one
    atomic_uint holders;
};

// Both take NULL. The last release frees it.
struct symbol_table *symbol_table_hold(struct symbol_table *table);
void symbol_table_release(struct symbol_table *table);

struct symbol_frame {
    uint32_t name;
    bool is_decorated;
    uint32_t file, line; // 0 if not known
};

// What is at an address of the loaded image, innermost inlined function first, and how many: 0 if nothing is.
size_t symbol_table_frames(const struct symbol_table *table, uint32_t rva,
                           struct symbol_frame frames[SYMBOL_MAX_FRAMES]);

// The same without lines, which is faster.
size_t symbol_table_names(const struct symbol_table *table, uint32_t rva,
                          struct symbol_frame frames[SYMBOL_MAX_FRAMES]);

// The function that holds an address of the loaded image, or NULL.
const struct symbol_function *symbol_table_function_at(const struct symbol_table *table, uint32_t rva);

// A managed method by its metadata token, or NULL, and the line of one of its IL offsets.
const struct symbol_function *symbol_table_method(const struct symbol_table *table, uint32_t token);
struct symbol_frame symbol_table_il_line(const struct symbol_table *table, const struct symbol_function *method,
                                         uint32_t il_offset);

struct code_span {
    uint32_t start, size;
};
struct code_spans ARRAY_OF(struct code_span);

// Where a function's code is in the loaded image, its separated and moved parts too, in address order.
struct code_spans symbol_table_spans(struct arena *arena, const struct symbol_table *table,
                                     const struct symbol_function *function);

// "" for an offset outside the table.
const char *symbol_table_text(const struct symbol_table *table, uint32_t offset);

// The name as people write it.
const char *symbol_frame_name(struct arena *arena, const struct symbol_table *table, const struct symbol_frame *frame);

// NULL for row 0, and for a row outside the table.
const struct symbol_source_file *symbol_table_file(const struct symbol_table *table, uint32_t file);
