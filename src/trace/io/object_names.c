#include "trace/io/object_names.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/utf8.h"

bool object_names_init(struct object_names *names, struct decoding *job) {
    *names = (struct object_names){.job = job, .folded.arena = job->scratch, .folding.arena = job->scratch};
    return ARRAY_PUSH(job->scratch, &names->tenancies, (struct tenancy){0});
}

static uint32_t begin_tenancy(struct object_names *names, uint64_t address, text_id name) {
    uint32_t number = (uint32_t)names->tenancies.count;
    bool stored = ARRAY_PUSH(names->job->scratch, &names->tenancies, (struct tenancy){address, name}) &&
                  map_put(names->job->scratch, &names->current, address, 0, number);
    return stored ? number : 0;
}

uint32_t object_names_tenancy(struct object_names *names, uint64_t address) {
    uint32_t number = map_get(&names->current, address, 0, 0);
    return number ? number : begin_tenancy(names, address, 0);
}

void object_names_begin(struct object_names *names, uint64_t address, text_id name) {
    begin_tenancy(names, address, name);
}

// Whether the address now has that name.
static bool name_backwards(struct object_names *names, uint64_t address, text_id name) {
    uint32_t number = map_get(&names->current, address, 0, 0);
    struct tenancy *tenancy = &names->tenancies.items[number];
    if (number && !tenancy->name) {
        tenancy->name = name;
    }
    return tenancy->name == name;
}

void object_names_list(struct object_names *names, uint64_t address, text_id name) {
    if (name && !name_backwards(names, address, name)) {
        begin_tenancy(names, address, name);
    }
}

void object_names_release(struct object_names *names, uint64_t address, text_id name) {
    name_backwards(names, address, name);
    map_remove(&names->current, address, 0);
}

uint32_t object_names_row(struct object_names *names, text_id path, bool is_named) {
    const uint32_t *known = map_find(&names->row_of_text, path, 0);
    if (known) {
        return *known;
    }
    text_truncate(&names->folding, 0);
    text_add(&names->folding, decoding_stored_text(names->job, path));
    if (!names->folding.size) {
        return 0; // only when memory has run out
    }
    utf8_to_lower(names->folding.chars);
    uint32_t number = string_pool_add_text(&names->folded, names->folding.chars);
    if (number > names->paths.count) {
        ARRAY_PUSH(names->job->tables, &names->paths, (struct object_path){.path = path, .is_named = is_named});
    }
    uint32_t row = number ? number - 1 : 0;
    map_put(names->job->scratch, &names->row_of_text, path, 0, row);
    return row;
}

text_id object_names_placeholder(struct object_names *names, uint64_t address) {
    char text[32];
    snprintf(text, sizeof text, "<unmapped:0x%" PRIX64 ">", address);
    return decoding_text(names->job, text);
}
