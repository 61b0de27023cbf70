// Finding what covered an address at a time.
#pragma once

#include "base/array.h"
#include "trace/trace.h"

// A process's regions: its images, then its methods.
struct address_space {
    const struct region *images, *methods, *end;
};

struct located {
    struct frame frame;
    int64_t until_ns;    // the answer holds until then
    uint64_t start, end; // and these addresses have the same owner
};

// Puts them in the table's order and fills in `reach`.
bool regions_prepare(struct arena *scratch, struct region *regions, size_t count);

struct address_space address_space_of(const struct trace *trace, uint32_t process);
struct located address_space_locate(const struct address_space *space, uint64_t address, int64_t ns);

static inline uint64_t kernel_floor_for(uint32_t pointer_size) {
    return pointer_size == 4 ? UINT64_C(0x80000000) : UINT64_C(0xFFFF000000000000);
}
