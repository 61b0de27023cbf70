#include "analysis/comparison.h"

#include <math.h>

#include "analysis/ranking.h"
#include "base/string_pool.h"

// Samples arrive as a Poisson process, so n of them with a mean weight w vary by n * w * w.
double change_deviations(const struct change *change, const struct change_scale *scale) {
    double delta = change_delta(change, scale);
    double variance = 0;
    for (enum side side = 0; scale->is_sampled && side < SIDES; side++) {
        double value = change_value(change, scale, side);
        variance += change->counts[side] ? value * value / (double)change->counts[side] : 0;
    }
    if (variance > 0) {
        return delta / sqrt(variance);
    }
    return delta == 0 ? 0 : copysign(INFINITY, delta);
}

struct module_naming {
    const char *name;
    uint64_t named[SIDES], unnamed[SIDES]; // inclusive weights
};

// A name's number in its pool, less 1, is its place in the array beside it.
struct matcher {
    struct arena *arena;
    struct comparison *comparison;
    struct string_pool functions, module_names;
    ARRAY(struct module_naming) modules;
    ARRAY(uint32_t) row_modules;
};

// No key is empty, since that number stands for a failure.
static uint32_t place_of(struct string_pool *pool, const char *name) {
    return string_pool_add(pool, name, strlen(name) + 1) - 1;
}

static bool add_function(struct matcher *job, const struct profile *profile, const struct function_weight *weight,
                         enum side side, bool by_inclusive) {
    const char *name = profile_function_name(profile, weight->function);
    const char *module_name = frame_name_module(profile->names, weight->function);
    uint32_t row = place_of(&job->functions, name);
    uint32_t module = place_of(&job->module_names, module_name);
    if (module == job->modules.count) {
        ARRAY_PUSH(job->arena, &job->modules, (struct module_naming){module_name});
    }
    if (row == job->comparison->rows.count) {
        ARRAY_PUSH(job->arena, &job->comparison->rows, (struct function_change){name});
        ARRAY_PUSH(job->arena, &job->row_modules, module);
    }
    if (row >= job->comparison->rows.count || module >= job->modules.count) {
        return false;
    }
    struct change *change = &job->comparison->rows.items[row].change;
    change->weights[side] = by_inclusive ? weight->inclusive : weight->exclusive;
    change->counts[side] = by_inclusive ? weight->inclusive_count : weight->exclusive_count;

    struct module_naming *naming = &job->modules.items[module];
    bool is_named = strcmp(frame_name_function(profile->names, weight->function), "?") != 0;
    uint64_t *sum = is_named ? &naming->named[side] : &naming->unnamed[side];
    *sum = add_saturating(*sum, weight->inclusive);
    return true;
}

static bool add_side(struct matcher *job, const struct profile *profile, enum side side, bool by_inclusive) {
    struct function_weights weights;
    bool ok = functions_weigh(profile, &weights);
    for (size_t i = 0; ok && i < weights.count; i++) {
        ok = !weights.items[i].inclusive_count || add_function(job, profile, &weights.items[i], side, by_inclusive);
    }
    ARRAY_RELEASE(profile->arena, &weights);
    return ok && !job->arena->failed;
}

static bool lacks_names_on(const struct module_naming *module, enum side side) {
    enum side other = side == BASELINE ? CURRENT : BASELINE;
    return module->unnamed[side] && !module->named[side] && module->named[other] > module->unnamed[other];
}

// Two windows of one trace share their symbols, and addresses in no module have none to lack.
static bool is_named_differently(const struct module_naming *module, bool is_one_trace) {
    return !is_one_trace && strcmp(module->name, "?") != 0 &&
           (lacks_names_on(module, BASELINE) || lacks_names_on(module, CURRENT));
}

static int by_size_of_change(const void *a, const void *b, const void *scale) {
    const struct function_change *first = a, *second = b;
    int order = COMPARE(fabs(change_delta(&second->change, scale)), fabs(change_delta(&first->change, scale)));
    order = order ? order : COMPARE(second->change.weights[CURRENT], first->change.weights[CURRENT]);
    return order ? order : strcmp(first->name, second->name);
}

bool profiles_compare(const struct profile *baseline, const struct profile *current, bool by_inclusive,
                      const struct change_scale *scale, struct comparison *comparison) {
    struct arena *arena = current->arena;
    struct matcher job = {arena, comparison, .functions.arena = arena, .module_names.arena = arena};
    *comparison = (struct comparison){0};
    if (!add_side(&job, baseline, BASELINE, by_inclusive) || !add_side(&job, current, CURRENT, by_inclusive)) {
        return false;
    }
    bool is_one_trace = baseline->trace == current->trace;
    size_t kept = 0;
    for (size_t i = 0; i < job.row_modules.count; i++) {
        struct function_change row = comparison->rows.items[i];
        if (row.change.weights[BASELINE] || row.change.weights[CURRENT]) {
            row.symbols_differ = is_named_differently(&job.modules.items[job.row_modules.items[i]], is_one_trace);
            comparison->changed_count += change_delta(&row.change, scale) != 0;
            comparison->rows.items[kept++] = row;
        }
    }
    comparison->rows.count = kept;
    for (size_t i = 0; i < job.modules.count; i++) {
        if (is_named_differently(&job.modules.items[i], is_one_trace)) {
            ARRAY_PUSH(arena, &comparison->differently_named, job.modules.items[i].name);
        }
    }
    return SORT_ARRAY(arena, &comparison->rows, by_size_of_change, scale) &&
           SORT_ARRAY(arena, &comparison->differently_named, compare_strings, NULL) && !arena->failed;
}
