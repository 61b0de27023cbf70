#include "trace/core/part_table.h"

#include "base/hash.h"
#include "base/prefetch.h"

// Part numbers leave their top two bits to the stack joiner.
enum { MAX_PAGES = (1 << (31 - PAGE_BITS)) - 1, MAX_PARTS = (1 << (30 - PART_SHARD_BITS)) - 1, LOOKAHEAD = 16 };

static uint64_t address_at(const struct part_request *request, size_t index) {
    return request->pointer_size == 8 ? load_le64(request->addresses + 8 * index)
                                      : load_le32(request->addresses + 4 * index);
}

struct part_request part_request_for(struct bytes addresses, unsigned pointer_size, bool has_user_addresses) {
    struct wide_hash hash = hash_bytes_wide(addresses.data, addresses.size);
    struct part_request request = {
        .addresses = addresses.data,
        .check = hash.high + pointer_size,
        .hash = (uint32_t)hash.low,
        .count = (uint16_t)(pointer_size == 8 ? addresses.size / 8 : addresses.size / 4),
        .pointer_size = (uint8_t)pointer_size,
        .has_user_addresses = has_user_addresses,
    };
    // Not by the hash, whose seed changes from run to run.
    request.shard = (uint8_t)((address_at(&request, 0) + request.count) * 0x9e3779b97f4a7c15 >> (64 - PART_SHARD_BITS));
    return request;
}

static uint32_t page_number(struct part_shard *shard, uint64_t page) {
    uint32_t number = map_get(&shard->page_numbers, page, 0, MAX_PAGES);
    if (number == MAX_PAGES && shard->pages.count < MAX_PAGES && ARRAY_PUSH(&shard->arena, &shard->pages, page)) {
        number = (uint32_t)shard->pages.count - 1;
        map_put(&shard->arena, &shard->page_numbers, page, 0, number);
    }
    return number;
}

static uint32_t pack(struct part_shard *shard, uint64_t address) {
    uint32_t offset = address & ((1U << PAGE_BITS) - 1);
    uint64_t page = address - offset;
    // Neighbouring pages get neighbouring places, so those of one module never collide.
    uint16_t *recent =
        &shard->recent_pages[((page >> PAGE_BITS) + ((page >> 28) * 0x9e3779b97f4a7c15 >> 32)) % PAGE_CACHE_SIZE];
    if (*recent >= shard->pages.count || shard->pages.items[*recent] != page) {
        *recent = (uint16_t)page_number(shard, page);
    }
    if (UNLIKELY(*recent == MAX_PAGES)) {
        ARRAY_PUSH(&shard->arena, &shard->far, address);
        return PACKED_IS_FAR | (uint32_t)(shard->far.count - 1);
    }
    return (uint32_t)*recent << PAGE_BITS | offset;
}

static uint32_t store(struct part_shard *shard, const struct part_request *request) {
    struct raw_part part = {(uint32_t)shard->packed.count, request->count, request->has_user_addresses};
    shard->arena.failed |= shard->parts.count == MAX_PARTS || shard->packed.count >= PACKED_IS_FAR - UINT16_MAX;
    if (!ARRAY_RESERVE(&shard->arena, &shard->packed, part.count) || !ARRAY_PUSH(&shard->arena, &shard->parts, part)) {
        return 0;
    }
    for (size_t i = 0; i < part.count; i++) {
        shard->packed.items[part.first + i] = pack(shard, address_at(request, i));
    }
    shard->packed.count += part.count;
    return (uint32_t)shard->parts.count;
}

static struct part_slot *probe(struct part_slot *slots, size_t count, uint32_t hash, uint64_t check) {
    size_t at = hash & (count - 1);
    while (slots[at].number && (slots[at].check != check || slots[at].hash != hash)) {
        at = (at + 1) & (count - 1);
    }
    return &slots[at];
}

static bool make_room(struct part_shard *shard, size_t extra) {
    size_t count = MAX(shard->slot_count, 256);
    while (shard->parts.count + extra > count - count / 4) {
        count *= 2;
    }
    struct part_slot *slots =
        count == shard->slot_count ? shard->slots : ARENA_NEW_DENSE(&shard->arena, struct part_slot, count);
    if (slots && slots != shard->slots) {
        for (size_t i = 0; i < shard->slot_count; i++) {
            if (shard->slots[i].number) {
                *probe(slots, count, shard->slots[i].hash, shard->slots[i].check) = shard->slots[i];
            }
        }
        arena_release(&shard->arena, shard->slots, shard->slot_count * sizeof *slots);
        shard->slots = slots;
        shard->slot_count = count;
    }
    return slots != NULL;
}

static void prefetch_if_new(const struct part_shard *shard, const struct part_request *request) {
    enum { CACHE_LINE = 64 };
    if (shard->slots[request->hash & (shard->slot_count - 1)].check != request->check) {
        for (size_t at = 0; at < (size_t)request->count * request->pointer_size; at += CACHE_LINE) {
            prefetch(request->addresses + at);
        }
    }
}

void part_table_intern(struct part_table *table, unsigned shard_number, struct part_requests *requests) {
    struct part_shard *shard = &table->shards[shard_number];
    if (!make_room(shard, requests->count)) {
        return;
    }
    for (size_t i = 0; i < requests->count && !shard->arena.failed; i++) {
        struct part_request *request = &requests->items[i];
        if (i + LOOKAHEAD < requests->count) {
            prefetch(&shard->slots[request[LOOKAHEAD].hash & (shard->slot_count - 1)]);
            prefetch_if_new(shard, &request[LOOKAHEAD / 2]);
        }
        struct part_slot *slot = probe(shard->slots, shard->slot_count, request->hash, request->check);
        if (!slot->number) {
            *slot = (struct part_slot){request->check, request->hash, store(shard, request)};
        }
        request->part = slot->number << PART_SHARD_BITS | shard_number;
    }
}

void part_table_seal(struct part_table *table) {
    for (struct part_shard *shard = table->shards; shard < table->shards + PART_SHARDS; shard++) {
        arena_release(&shard->arena, shard->slots, shard->slot_count * sizeof *shard->slots);
        shard->slots = NULL;
        shard->slot_count = 0;
        map_release(&shard->arena, &shard->page_numbers);
    }
}

void part_table_deinit(struct part_table *table) {
    for (size_t i = 0; i < PART_SHARDS; i++) {
        arena_deinit(&table->shards[i].arena);
    }
}
