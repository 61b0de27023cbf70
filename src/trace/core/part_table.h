// Interns the raw address lists of stacks. They are most of a trace's bytes, so this decides the load time: a list is
// hashed whole, and only a new one is stored, at four bytes an address.
//
// 96 bits of a hash that is seeded anew in each run stand for a list. Among 100 million distinct lists, the chance that
// any two agree is under 1 in 10^13, and comparing the lists themselves would take a sixth of the load.
#pragma once

#include "base/array.h"
#include "base/cursor.h"
#include "base/map.h"

// A list belongs to one shard, chosen by its content, and each shard is filled by one task in buffer order. So shards
// fill side by side, and numbers do not depend on how many threads there are.
enum { PART_SHARD_BITS = 2, PART_SHARDS = 1 << PART_SHARD_BITS };

struct part_slot {
    uint64_t check;
    uint32_t hash;
    uint32_t number; // 0 in a free one
};

struct part_request {
    const uint8_t *addresses;
    uint64_t check;
    uint32_t hash;
    uint16_t count;
    uint8_t pointer_size;
    bool has_user_addresses;
    uint8_t shard;
    uint32_t part; // the answer: (number in the shard << PART_SHARD_BITS) + shard, and never 0
};

struct part_requests ARRAY_OF(struct part_request);

struct raw_part {
    uint32_t first; // in `packed`
    uint16_t count;
    bool has_user_addresses;
};

// Pages are large so that their table stays in the processor's cache.
enum { PAGE_BITS = 15, PAGE_CACHE_SIZE = 16384 };
#define PACKED_IS_FAR (UINT32_C(1) << 31)

struct part_shard {
    _Alignas(16) struct arena arena;
    ARRAY(struct raw_part) parts; // number 1 is the first
    // A page's number and an offset in it. When page numbers run out: PACKED_IS_FAR and a place in `far`.
    ARRAY(uint32_t) packed;
    ARRAY(uint64_t) pages;
    ARRAY(uint64_t) far;
    struct map page_numbers;
    struct part_slot *slots;
    size_t slot_count;
    uint16_t recent_pages[PAGE_CACHE_SIZE];
};

struct part_table {
    struct part_shard shards[PART_SHARDS];
};

struct part_request part_request_for(struct bytes addresses, unsigned pointer_size, bool has_user_addresses);

// Failure shows in the shard's arena.
void part_table_intern(struct part_table *table, unsigned shard, struct part_requests *requests);

// Frees what only interning needs.
void part_table_seal(struct part_table *table);
void part_table_deinit(struct part_table *table);

static inline const struct part_shard *part_shard_of(const struct part_table *table, uint32_t part) {
    return &table->shards[part & (PART_SHARDS - 1)];
}

static inline const struct raw_part *part_table_get(const struct part_table *table, uint32_t part) {
    return &part_shard_of(table, part)->parts.items[(part >> PART_SHARD_BITS) - 1];
}

static inline uint64_t part_shard_address(const struct part_shard *shard, size_t at) {
    uint32_t packed = shard->packed.items[at];
    return UNLIKELY(packed & PACKED_IS_FAR)
               ? shard->far.items[packed & ~PACKED_IS_FAR]
               : shard->pages.items[packed >> PAGE_BITS] | (packed & ((1U << PAGE_BITS) - 1));
}
