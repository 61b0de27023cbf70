#include "base/select.h"

bool select_first(struct arena *arena, void *items, size_t count, size_t item_size, size_t wanted,
                  sort_compare *compare, const void *context) {
    if (!wanted) {
        return true;
    }
    if (wanted >= count / 4) {
        return sort_stable(arena, items, count, item_size, compare, context);
    }
    // Items that beat the last of the best so far gather behind it, and are sorted in when they are as many again.
    char *bytes = items;
    size_t held = wanted;
    bool ok = sort_stable(arena, items, held, item_size, compare, context);
    for (size_t i = wanted; ok && i < count; i++) {
        if (compare(bytes + i * item_size, bytes + (wanted - 1) * item_size, context) < 0) {
            memmove(bytes + held++ * item_size, bytes + i * item_size, item_size);
        }
        if (held == 2 * wanted || i + 1 == count) {
            ok = sort_stable(arena, items, held, item_size, compare, context);
            held = wanted;
        }
    }
    return ok;
}
