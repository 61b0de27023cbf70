#include "analysis/triage/spells.h"

#include "base/sort.h"

static int compare_spells(const void *first, const void *second, UNUSED const void *context) {
    const struct spell *a = first;
    const struct spell *b = second;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->start_ns, b->start_ns);
}

static void add_spell(struct burden *burden, const struct spell *spell) {
    int64_t ns = spell->end_ns - spell->start_ns;
    burden->count++;
    burden->total_ns = add_saturating(burden->total_ns, ns);
    burden->wall_ns += MAX(spell->end_ns - MAX(spell->start_ns, burden->end_ns), 0);
    burden->end_ns = MAX(burden->end_ns, spell->end_ns);
    if (ns > burden->longest.end_ns - burden->longest.start_ns) {
        burden->longest = *spell;
    }
}

struct burdens burdens_of(struct arena *arena, struct spells *spells) {
    struct burdens burdens = {0};
    if (!SORT_ARRAY(arena, spells, compare_spells, NULL)) {
        return burdens;
    }
    for (size_t i = 0; i < spells->count;) {
        const struct spell *first = &spells->items[i];
        struct burden burden = {first->key, first, 0, *first, first->start_ns, first->start_ns};
        for (; i < spells->count && spells->items[i].key == burden.key; i++) {
            add_spell(&burden, &spells->items[i]);
        }
        ARRAY_PUSH(arena, &burdens, burden);
    }
    return burdens;
}
