#include <criterion/criterion.h>

#include "base/array.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/string_pool.h"
#include "support/shared_files.h"

Test(map, agrees_with_a_plain_array_under_random_changes) {
    enum { KEYS = 500 };
    uint32_t model[KEYS] = {0};
    struct map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 50000; step++) {
        uint64_t key = random_below(&seed, KEYS);
        cr_assert_eq(map_get(&map, key / 7, key % 7, 0), model[key]);
        model[key] = random_below(&seed, 2) ? step : 0;
        if (model[key]) {
            map_put(test_arena(), &map, key / 7, key % 7, step);
        } else {
            map_remove(&map, key / 7, key % 7);
        }
    }
}

Test(string_pool, numbers_strings_in_the_order_first_seen) {
    struct string_pool pool = {.arena = test_arena()};
    for (uint32_t i = 0; i < 2000; i++) {
        const char *name = arena_format(test_arena(), "name%u", i % 1000);
        cr_assert_eq(string_pool_add_text(&pool, name), i % 1000 + 1);
        cr_assert_str_eq(string_pool_text(&pool, i % 1000 + 1), name);
    }
    cr_assert_eq(string_pool_add_text(&pool, ""), 0);
    cr_assert_eq(string_pool_find(&pool, "name1000", 8), 0);
    cr_assert_eq(string_pool_size(&pool, string_pool_add(&pool, "a\0b", 3)), 3);
}

struct keyed {
    int64_t key;
    size_t order;
};

static int compare_keys(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct keyed *)a)->key, ((const struct keyed *)b)->key);
}

Test(sort, keeps_equal_items_in_order_and_search_finds_the_first) {
    ARRAY(struct keyed) items = {0};
    uint64_t seed = 2;
    for (size_t i = 0; i < 1001; i++) {
        ARRAY_PUSH(test_arena(), &items, (struct keyed){(int64_t)random_below(&seed, 50), i});
    }
    cr_assert(SORT_ARRAY(test_arena(), &items, compare_keys, NULL));
    for (size_t i = 1; i < items.count; i++) {
        const struct keyed *item = &items.items[i];
        cr_assert(item[-1].key < item->key || (item[-1].key == item->key && item[-1].order < item->order));
        cr_assert_eq(FIRST_AT_LEAST(&items, key, item->key) == i, item[-1].key < item->key);
    }
    cr_assert_eq(FIRST_AT_LEAST(&items, key, 50), items.count);
}

Test(memory, an_array_that_passes_the_limit_keeps_its_items) {
    struct arena arena = {0};
    ARRAY(uint64_t) numbers = {0};
    memory_set_limit(1 << 20);
    while (ARRAY_PUSH(&arena, &numbers, numbers.count)) {
    }
    cr_assert(arena.failed);
    cr_assert(numbers.count > 50000 && numbers.count <= (1 << 20) / sizeof(uint64_t));
    cr_assert_eq(numbers.items[50000], 50000);
    arena_deinit(&arena);
    cr_assert_eq(memory_in_use(), 0);
}

static bool free_cached(void *context) {
    void **cached = context;
    bool held = *cached != NULL;
    memory_free(*cached);
    *cached = NULL;
    return held;
}

Test(memory, reclaims_before_it_refuses) {
    memory_set_limit(1000);
    void *cached = memory_alloc(800);
    memory_set_reclaimer(free_cached, &cached);
    void *wanted = memory_alloc(800);
    cr_assert(wanted && !cached);
    cr_assert_null(memory_alloc(800));
    memory_free(wanted);
}

static void count_visit(void *context, size_t index) {
    ((int *)context)[index]++;
}

Test(crew, runs_each_task_once) {
    for (unsigned threads = 1; threads <= 4; threads += 3) {
        int visits[100] = {0};
        struct crew *crew = crew_create(threads);
        for (size_t count = 0; count <= COUNT_OF(visits); count++) {
            crew_run(crew, count, count_visit, visits);
        }
        crew_destroy(crew);
        for (int i = 0; i < 100; i++) {
            cr_assert_eq(visits[i], 100 - i);
        }
    }
}
