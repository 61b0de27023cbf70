// What must hold for every registered source, on seeded random traces.
#include "synth/clr_events.h"
#include "synth/io_events.h"
#include "tools/engine/scenario.h"
#include "tools/registry.h"

enum { DURATION_US = 100000, ROUNDS = 40, ROUND_US = DURATION_US / ROUNDS };

static const uint32_t tids[] = {APP_THREAD, APP_WORKER, OTHER_THREAD};

// Few names, so that most stacks recur. Some events have none.
static const char *random_stack(uint64_t *seed) {
    static const char *const frames[] = {"a", "b", "lib!c", "native+0x10", "native+0x20"};
    const char *stack = NULL;
    for (uint64_t depth = random_below(seed, 7); depth > 0; depth--) {
        const char *frame = frames[random_below(seed, COUNT_OF(frames))];
        stack = stack ? FORMAT("%s<%s", frame, stack) : frame;
    }
    return stack;
}

#define RANDOM_EVENT                                                                                               \
    .us = us + (int64_t)random_below(seed, ROUND_US / 2), .ns = 100 * (int64_t)random_below(seed, 10), .tid = tid, \
    .stack = random_stack(seed)

// One event of every source. A new source needs a line here.
static void add_round(struct etl_builder *etl, uint64_t *seed, int64_t us, uint32_t tid) {
    uint32_t bytes = 1 + (uint32_t)random_below(seed, 100000);
    int64_t duration_us = 1 + (int64_t)random_below(seed, ROUND_US / 2);
    uint64_t address = 0x100000 * (uint64_t)(us + 1);
    etl_add_sample(etl, (struct etl_sample){RANDOM_EVENT, .address = "a"});
    etl_add_sample(etl, (struct etl_sample){RANDOM_EVENT, .address = "b", .counter = 10});
    etl_add_ready(etl, (struct etl_ready){RANDOM_EVENT, .woken_tid = tids[bytes % 3]});
    etl_add_image(
        etl, (struct etl_image){
                 .path = FORMAT("C:\\m%d.dll", (int)us), .load_us = us + 7, .tid = tid, .stack = random_stack(seed)});
    etl_add_file_op(etl, (struct etl_file_op){RANDOM_EVENT, .file = 1, .bytes = bytes, .duration_us = duration_us});
    etl_add_disk_op(etl, (struct etl_disk_op){RANDOM_EVENT, .file = 1, .bytes = bytes, .duration_us = duration_us});
    etl_add_hard_fault(etl, (struct etl_hard_fault){RANDOM_EVENT, .bytes = bytes, .duration_us = duration_us});
    etl_add_virtual_op(etl, (struct etl_virtual_op){RANDOM_EVENT, .base = address, .bytes = bytes});
    etl_add_heap_op(etl, (struct etl_heap_op){RANDOM_EVENT, .heap = 1, .address = address, .bytes = bytes});
    etl_add_net_op(etl, (struct etl_net_op){RANDOM_EVENT, .bytes = bytes, .is_udp = bytes % 2});
    etl_add_registry_op(etl, (struct etl_registry_op){RANDOM_EVENT, .name = "\\Registry\\Machine"});
    etl_add_interrupt(etl, (struct etl_interrupt){RANDOM_EVENT, .routine = "net.sys+0x10", .duration_us = duration_us});
    etl_add_alpc(etl, (struct etl_alpc){RANDOM_EVENT, .is_receive = bytes % 2});
    etl_add_allocation(etl, (struct etl_allocation){RANDOM_EVENT, .type = "Thing", .bytes = bytes});
    etl_add_exception(etl, (struct etl_exception){RANDOM_EVENT, .type = "Fault", .message = "no"});
    etl_add_contention(etl, (struct etl_contention){RANDOM_EVENT, .duration_us = duration_us});
}

static const char *random_trace(uint64_t *seed) {
    struct etl_builder *etl = scenario_with((struct etl_options){.duration_us = DURATION_US});
    uint32_t running = 0;
    for (int64_t us = 0; us < DURATION_US; us += ROUND_US) {
        uint32_t tid = tids[random_below(seed, COUNT_OF(tids))];
        if (tid != running) {
            etl_add_switch(etl, (struct etl_switch){RANDOM_EVENT, .old_tid = running});
        }
        running = tid;
        add_round(etl, seed, us, tid);
    }
    return TRACE_PATH(etl);
}

struct subject {
    const char *path;
    const struct stack_source *source;
    const char *args; // JSON fields
};

static const cJSON *ask_about(const struct subject *subject, const char *tool, const char *more) {
    return ask(subject->path, tool, "{%s, %s}", subject->args, more);
}

static int64_t total_in(const struct subject *subject, const char *scope) {
    return int_at(ask_about(subject, "top_stacks", scope), subject->source->total_weight);
}

#define expect_equal(subject, a, b) \
    cr_expect_eq(a, b, "%s: %s is %lld, not %lld", (subject)->args, #a, (long long)(a), (long long)(b))

static void check_sums(const struct subject *subject, const cJSON *top, int64_t total) {
    const struct stack_source *source = subject->source;
    const cJSON *rows = json_at(top, "rows");
    expect_equal(subject, sum_of(rows, FORMAT("exclusive%s", source->weight_suffix)), total);
    expect_equal(subject, sum_of(json_at(top, "stacks"), "weight"), total);
    expect_equal(subject, sum_of(json_at(top, "when.buckets"), NULL), total);
    if (source->count_suffix && source->total_count) {
        expect_equal(subject, sum_of(rows, FORMAT("exclusive%s", source->count_suffix)),
                     int_at(top, source->total_count));
    }
    const cJSON *modules = json_at(ask_about(subject, "top_stacks", "'groupBy': 'module', 'fold': 'lib'"), "rows");
    expect_equal(subject, sum_of(modules, FORMAT("exclusive%s", source->weight_suffix)), total);
    expect_equal(subject, int_at(ask_about(subject, "timeline", "'buckets': 13"), "series.0.total"), total);
    expect_equal(subject, total_in(subject, "'include': 'app!a'") + total_in(subject, "'exclude': 'app!a'"), total);
    if (!source->ignores_process) {
        expect_equal(subject, total_in(subject, "'pid': 40") + total_in(subject, "'pid': 80"), total);
    }
}

static int64_t weight_of(const struct subject *subject, const cJSON *top, const char *function, const char *kind) {
    const cJSON *row = row_named(json_at(top, "rows"), "function", function);
    return row ? int_at(row, FORMAT("%s%s", kind, subject->source->weight_suffix)) : 0;
}

static void check_windows(const struct subject *subject, uint64_t *seed) {
    int edges[3] = {(int)random_below(seed, DURATION_US / 3)};
    edges[1] = edges[0] + (int)random_below(seed, DURATION_US / 3);
    edges[2] = edges[1] + (int)random_below(seed, DURATION_US / 3);
    const cJSON *first = ask_about(subject, "top_stacks", FORMAT("'startUs': %d, 'endUs': %d", edges[0], edges[1]));
    const cJSON *second = ask_about(subject, "top_stacks", FORMAT("'startUs': %d, 'endUs': %d", edges[1], edges[2]));
    const cJSON *both = ask_about(subject, "top_stacks", FORMAT("'startUs': %d, 'endUs': %d", edges[0], edges[2]));
    const char *total = subject->source->total_weight;
    expect_equal(subject, int_at(first, total) + int_at(second, total), int_at(both, total));
    for (const cJSON *row = json_at(both, "rows")->child; row; row = row->next) {
        const char *name = string_at(row, "function");
        expect_equal(subject,
                     weight_of(subject, first, name, "inclusive") + weight_of(subject, second, name, "inclusive"),
                     weight_of(subject, both, name, "inclusive"));
    }
}

static void check_neighbours(const struct subject *subject, const cJSON *top) {
    for (const cJSON *row = json_at(top, "rows")->child; row; row = row->next) {
        const char *name = string_at(row, "function");
        const cJSON *focus = ask_about(subject, "caller_callee", FORMAT("'function': %s", quoted(name)));
        int64_t inclusive = weight_of(subject, top, name, "inclusive");
        expect_equal(subject, int_at(focus, "focusExclusiveMetric"), weight_of(subject, top, name, "exclusive"));
        expect_equal(subject, int_at(focus, "focusInclusiveMetric"), inclusive);
        expect_equal(subject, sum_of(json_at(focus, "callers"), "inclusiveMetric"), inclusive);
        expect_equal(subject, sum_of(json_at(focus, "callees"), "inclusiveMetric"), inclusive);
    }
}

// However it is pruned, every unit of weight ends at one node or is counted as left out.
static void check_tree(const struct subject *subject, uint64_t *seed, int64_t total) {
    const cJSON *tree = ask_about(subject, "call_tree",
                                  FORMAT("'maxNodes': %d, 'direction': '%s'", 1 + (int)random_below(seed, 60),
                                         random_below(seed, 2) ? "top_down" : "bottom_up"));
    int64_t ended = int_at(tree, "omittedWeight");
    for (const cJSON *node = json_at(tree, "nodes")->child; node; node = node->next) {
        ended += json_at(node, "selfWeight") ? int_at(node, "selfWeight") : 0;
        ended += json_at(node, "omittedWeight") ? int_at(node, "omittedWeight") : 0;
    }
    expect_equal(subject, ended, total);
}

static void check_every_source(uint64_t seed) {
    const char *path = random_trace(&seed);
    for (size_t i = 0; stack_source_at(i); i++) {
        const struct stack_source *source = stack_source_at(i);
        const char *own = source->example_args ? strchr(source->example_args, '{') + 1 : "}";
        struct subject subject = {path, source,
                                  FORMAT("%.*s%s'source': '%s'", (int)(strrchr(own, '}') - own), own,
                                         source->example_args ? ", " : "", source->source->name)};
        const cJSON *top = ask_about(&subject, "top_stacks", "'top': 1000, 'whenBuckets': 7");
        int64_t total = int_at(top, source->total_weight);
        cr_expect_gt(total, 0, "add_round has no event for %s", source->source->name);
        check_sums(&subject, top, total);
        check_windows(&subject, &seed);
        check_windows(&subject, &seed);
        check_neighbours(&subject, top);
        check_tree(&subject, &seed, total);
    }
}

Test(source_properties, each_source_with_events_raises_its_flag) {
    const cJSON *flags = json_at(ask(random_trace(&(uint64_t){3}), "load_trace", "{}"), "capabilities");
    for (size_t i = 0; stack_source_at(i); i++) {
        enum capability flag = stack_source_at(i)->source->capability;
        cr_expect(flag == CAPABILITY_COUNT || cJSON_IsTrue(json_at(flags, capability_name(flag))), "%s",
                  stack_source_at(i)->source->name);
    }
}

Test(source_properties, hold_on_one_random_trace) {
    check_every_source(1);
}

Test(source_properties, hold_on_another) {
    check_every_source(2);
}
