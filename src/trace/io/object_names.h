// What a kernel address stood for at a time. File keys and registry key blocks are reused, and are often named only
// after their last use, so an event takes the number of a tenancy and looks up its name when all records are read.
#pragma once

#include "base/map.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "trace/decoder.h"

struct tenancy {
    uint64_t address;
    text_id name; // 0 until something names it
};

struct object_names {
    struct decoding *job;
    struct map current; // address -> tenancy
    ARRAY(struct tenancy) tenancies;
    struct map row_of_text;
    struct string_pool folded; // lower-case paths; number n is row n - 1
    struct text folding;
    ARRAY(struct object_path) paths;
};

// Tenancy 0 has no name, and stands in when memory runs out. False if even that does not fit.
MUST_USE bool object_names_init(struct object_names *names, struct decoding *job);

uint32_t object_names_tenancy(struct object_names *names, uint64_t address);

// Names the address from now on.
void object_names_begin(struct object_names *names, uint64_t address, text_id name);

// Names it from now on, and backwards to its previous release unless those uses have a name.
void object_names_list(struct object_names *names, uint64_t address, text_id name);

// Names it backwards in the same way, and frees it for another object.
void object_names_release(struct object_names *names, uint64_t address, text_id name);

// The row in `paths` for a path that is not empty. The first spelling asked for is the one shown.
uint32_t object_names_row(struct object_names *names, text_id path, bool is_named);

// "<unmapped:0x...>".
text_id object_names_placeholder(struct object_names *names, uint64_t address);
