#include "trace/core/ledger.h"

#include "base/sort.h"

static uint32_t add(struct ledger *ledger, uint32_t id, int64_t start_ns, int64_t seen_ns, uint32_t next) {
    struct lifetime life = {
        .start_ns = start_ns, .seen_ns = seen_ns, .id = id, .next = next, .start_event = NO_ROW, .pid = UNKNOWN_ID};
    return ARRAY_PUSH(ledger->arena, &ledger->lives, life) ? (uint32_t)ledger->lives.count - 1 : 0;
}

bool ledger_init(struct ledger *ledger, struct arena *arena) {
    *ledger = (struct ledger){.arena = arena};
    (void)add(ledger, UNKNOWN_ID, 0, 0, 0);
    return ledger->lives.count == 1;
}

// A rundown may list what has just ended, so an ended lifetime goes on only if the record is surely about it.
static bool continues(const struct lifetime *life, enum sighting sighting, uint64_t identity) {
    bool is_same = life->identity == identity;
    if (life->has_end) {
        return sighting == SIGHTING_RUNDOWN && is_same;
    }
    return sighting != SIGHTING_START && (is_same || !life->identity || !identity);
}

uint32_t ledger_note(struct ledger *ledger, uint32_t id, enum sighting sighting, uint64_t identity, int64_t ns) {
    uint32_t number = map_get(&ledger->last, id, 0, 0);
    if (!number || !continues(&ledger->lives.items[number], sighting, identity)) {
        uint32_t previous = number;
        const struct lifetime *before = &ledger->lives.items[previous];
        bool reaches_back = sighting != SIGHTING_START && (!previous || before->has_end);
        int64_t free_since_ns = previous ? before->end_ns : 0;
        number = add(ledger, id, reaches_back ? free_since_ns : ns, ns, 0);
        map_put(ledger->arena, &ledger->last, id, 0, number);
        if (previous) {
            ledger->lives.items[previous].next = number;
        } else {
            map_put(ledger->arena, &ledger->first, id, 0, number);
        }
    }
    struct lifetime *life = &ledger->lives.items[number];
    life->is_recorded = true;
    life->identity = identity ? identity : life->identity;
    life->has_start |= sighting == SIGHTING_START;
    if (sighting == SIGHTING_END) {
        life->has_end = true;
        life->end_ns = ns;
    }
    return number;
}

uint32_t ledger_require(struct ledger *ledger, uint32_t id, int64_t ns) {
    uint32_t *first = map_insert(ledger->arena, &ledger->first, id, 0);
    if (first && (!*first || ns < ledger->lives.items[*first].start_ns)) {
        *first = add(ledger, id, 0, ns < TIME_LIMIT_NS ? ns : 0, *first);
    }
    return first ? *first : 0;
}

uint32_t ledger_insert_after(struct ledger *ledger, uint32_t previous, int64_t ns) {
    uint32_t number = add(ledger, ledger->lives.items[previous].id, ns, ns, ledger->lives.items[previous].next);
    ledger->lives.items[previous].next = number;
    return number;
}

static int by_id_and_start(const void *a, const void *b, const void *context) {
    const struct lifetime *left = (const struct lifetime *)context + *(const uint32_t *)a;
    const struct lifetime *right = (const struct lifetime *)context + *(const uint32_t *)b;
    return left->id != right->id ? COMPARE(left->id, right->id) : COMPARE(left->start_ns, right->start_ns);
}

uint32_t *ledger_finish(struct ledger *ledger, int64_t trace_end_ns) {
    struct lifetime *lives = ledger->lives.items;
    uint32_t *order = ARENA_NEW(ledger->arena, uint32_t, ledger->lives.count);
    if (!order || ledger->arena->failed) {
        return NULL;
    }
    for (uint32_t i = 0; i < ledger->lives.count; i++) {
        order[i] = i;
        if (!lives[i].has_end) {
            lives[i].end_ns = lives[i].next ? lives[lives[i].next].start_ns : trace_end_ns;
        }
    }
    return sort_stable(ledger->arena, order + 1, ledger->lives.count - 1, sizeof *order, by_id_and_start, lives) ? order
                                                                                                                 : NULL;
}
