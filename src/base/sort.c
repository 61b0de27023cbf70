#include "base/sort.h"

struct sorting {
    size_t item_size;
    sort_compare *compare;
    const void *context;
    struct arena *arena;
    char *spare; // for half of the items; allocated at the first pair that is out of order
    size_t spare_size;
};

static void copy_item(char *to, const char *from, size_t size) {
    if (size == sizeof(uint32_t)) { // constant sizes compile to one move
        memcpy(to, from, sizeof(uint32_t));
    } else if (size == sizeof(uint64_t)) {
        memcpy(to, from, sizeof(uint64_t));
    } else {
        memcpy(to, from, size);
    }
}

static bool merge_sort(struct sorting *job, char *items, size_t count) {
    if (count < 2) {
        return true;
    }
    size_t size = job->item_size;
    char *right = items + count / 2 * size;
    const char *end = items + count * size;
    if (!merge_sort(job, items, count / 2) || !merge_sort(job, right, count - count / 2)) {
        return false;
    }
    if (job->compare(right - size, right, job->context) <= 0) {
        return true;
    }
    job->spare = job->spare ? job->spare : arena_alloc(job->arena, job->spare_size, 1);
    if (!job->spare) {
        return false;
    }
    const char *left = memcpy(job->spare, items, count / 2 * size);
    const char *left_end = left + count / 2 * size;
    for (; left < left_end && right < end; items += size) {
        if (job->compare(left, right, job->context) <= 0) {
            copy_item(items, left, size);
            left += size;
        } else {
            copy_item(items, right, size);
            right += size;
        }
    }
    memcpy(items, left, (size_t)(left_end - left));
    return true;
}

bool sort_stable(struct arena *arena, void *items, size_t count, size_t item_size, sort_compare *compare,
                 const void *context) {
    struct sorting job = {item_size, compare, context, arena, NULL, count / 2 * item_size};
    bool sorted = merge_sort(&job, items, count);
    arena_release(arena, job.spare, job.spare_size);
    return sorted;
}

int compare_int64(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

int compare_uint64(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

int compare_strings(const void *a, const void *b, UNUSED const void *context) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
