// The stack engine, through CPU samples.
#include "tools/engine/scenario.h"

#define TOP "cpu_top_functions"

// Ten samples in app, where `walk` recurs, and ten in other.
static struct etl_builder *recursive(void) {
    struct etl_builder *etl = scenario_with((struct etl_options){.duration_us = 100});
    add_samples(etl, APP_THREAD, 0, 1, 4, "lib!hash<walk<visit<walk<main");
    add_samples(etl, APP_THREAD, 30, 1, 3, "walk<main");
    add_samples(etl, APP_WORKER, 60, 1, 2, "lib!hash<main");
    add_samples(etl, APP_WORKER, 99, 1, 1, "walk");
    add_samples(etl, OTHER_THREAD, 50, 1, 10, "other!spin");
    return etl;
}

Test(top_stacks, a_recurring_function_counts_once_for_each_sample) {
    expect_answer(recursive(), TOP, "{'pid': 40}",
                  "{'totalSamples': 10, 'when': null, 'rows': ["
                  "{'function': 'lib!hash', 'exclusiveSamples': 6, 'inclusiveSamples': 6, 'exclusivePct': 60,"
                  " 'exclusivePctOfTrace': null},"
                  "{'function': 'app!walk', 'exclusiveSamples': 4, 'inclusiveSamples': 8, 'inclusivePct': 80},"
                  "{'function': 'app!main', 'exclusiveSamples': 0, 'inclusiveSamples': 9}, {'function': 'app!visit'}],"
                  " 'stacks': [{'frames': ['lib!hash', 'app!walk', 'app!visit', 'app!walk', 'app!main'], 'weight': 4,"
                  " 'pct': 40}, {'weight': 3}, {'weight': 2}, {'frames': ['app!walk']}]}");
}

Test(top_stacks, sorts_groups_and_relates_to_the_whole_trace) {
    struct etl_builder *etl = recursive();
    expect_answer(etl, TOP, "{'pid': 40, 'sortBy': 'inclusive', 'includeTracePct': true}",
                  "{'rows': [{'function': 'app!main', 'inclusivePctOfTrace': 45}, {'function': 'app!walk'}, '...']}");
    expect_answer(etl, TOP, "{'includeTracePct': true}", "{'rows': [{'exclusivePctOfTrace': null}, '...']}");
    expect_answer(etl, "top_stacks", "{'pid': 40}",
                  "{'source': 'cpu', 'weightSuffix': 'Samples', 'rows': [{'exclusivePctOfTrace': 30}, '...']}");
    expect_answer(etl, TOP, "{'pid': 40, 'groupBy': 'module'}",
                  "{'rows': [{'function': 'lib', 'exclusiveSamples': 6},"
                  " {'function': 'app', 'exclusiveSamples': 4, 'inclusiveSamples': 10}]}");
}

Test(top_stacks, buckets_hold_the_last_event_too) {
    struct etl_builder *etl = recursive();
    expect_answer(etl, TOP, "{'pid': 40, 'whenBuckets': 3}",
                  "{'when': {'startUs': 0, 'bucketWidthUs': 34, 'buckets': [7, 2, 1]}}");
    expect_answer(etl, "cpu_caller_callee", "{'function': 'lib!hash', 'whenBuckets': 2, 'startUs': 2, 'endUs': 62}",
                  "{'when': {'startUs': 2, 'bucketWidthUs': 30, 'buckets': [2, 2]}}");
}

Test(top_stacks, patterns_include_exclude_and_fold) {
    struct etl_builder *etl = recursive();
    expect_answer(etl, "top_stacks", "{'include': 'WALK'}", "{'totalSamples': 8}");
    expect_answer(etl, "top_stacks", "{'include': ['a*!w*k', 'spin'], 'exclude': 'visit'}", "{'totalSamples': 14}");
    expect_answer(etl, "top_stacks", "{'function': 'app!visit'}", "{'totalSamples': 4, 'focusFunction': 'app!visit'}");
    expect_answer(etl, "top_stacks", "{'fold': ['lib!', 'spin']}",
                  "{'totalSamples': 20, 'rows': [{'function': '[Folded]!?', 'exclusiveSamples': 10},"
                  " {'function': 'app!walk', 'exclusiveSamples': 8}, {'function': 'app!main', 'exclusiveSamples': 2},"
                  " {'function': 'app!visit'}]}");
    expect_answer(etl, "top_stacks", "{'include': 'visit', 'fold': 'visit', 'foldRepeats': true}",
                  "{'stacks': [{'frames': ['lib!hash', 'app!walk', 'app!main']}]}");
    expect_error(etl, "top_stacks", FORMAT("{'fold': '%05000d'}", 0), ERROR_CODE_INVALID_ARGUMENT, "4096 bytes");
    const cJSON *none = ask(etl, "top_stacks", "{'include': 'absent'}");
    cr_expect(has_warning(none, "no_stacks_match") && !has_warning(none, "no_events_in_scope"));
}

Test(top_stacks, unnamed_frames_share_a_row_unless_grouped_by_address) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 10, 1, 3, "native+0x1A0<main<ntdll+0x10");
    add_samples(etl, APP_THREAD, 20, 1, 1, "native+0x2B0<0x50000");
    const cJSON *answer = ask(etl, TOP, "{}");
    expect_json(answer, "{'rows': [{'function': 'native!?', 'exclusiveSamples': 4}, '...'],"
                        " 'stats': {'resolved': 1, 'unresolved': 4, 'resolutionRate': 0.2727, 'truncatedStackPct': 25,"
                        " 'topUnresolvedModules': [{'module': 'native', 'frameCount': 2}, {'module': '?'},"
                        " {'module': 'ntdll'}]}}");
    cr_expect(has_warning(answer, "diagnose_symbols") && has_warning(answer, "truncated_stacks: 25%"));
    expect_answer(etl, TOP, "{'endUs': 20}", "{'stats': {'resolutionRate': 0.3333, 'truncatedStackPct': 0}}");
    expect_answer(etl, TOP, "{'groupBy': 'address'}",
                  "{'rows': [{'function': 'native!0x1A0'}, {'function': 'native!0x2B0'}, '...']}");
}

Test(top_stacks, idle_samples_count_only_in_a_dpc_or_an_interrupt) {
    struct etl_builder *etl = scenario();
    etl_add_sample(etl, (struct etl_sample){.us = 10, .address = "ntoskrnl+0x10"});
    etl_add_sample(etl, (struct etl_sample){.us = 20, .address = "net.sys+0x10", .in_dpc = true});
    etl_add_sample(etl, (struct etl_sample){.us = 30, .address = "net.sys+0x20", .in_interrupt = true});
    expect_answer(etl, TOP, "{'pid': 0}", "{'totalSamples': 2, 'rows': [{'function': 'net.sys!?'}]}");
}

Test(top_stacks, a_sample_with_no_owner_stays_in_the_total) {
    struct etl_builder *etl = scenario();
    etl_add_sample(etl, (struct etl_sample){.us = 10, .tid = 999, .address = "ntoskrnl+0x10"});
    expect_answer(etl, TOP, "{}", "{'totalSamples': 1}");
    cr_expect(has_warning(ask(etl, "list_processes", "{}"), "unknown_process: 1 "));
}

Test(top_stacks, etw_overhead_is_renamed_and_kernel_samples_can_be_left_out) {
    struct etl_builder *etl = scenario();
    add_samples(etl, APP_THREAD, 10, 1, 2, "RtlpWalkFrameChain<EtwpTraceStackWalk<main");
    add_samples(etl, APP_THREAD, 20, 1, 1, "ntoskrnl+0x10<main");
    expect_answer(etl, TOP, "{'excludeEtwSelfOverhead': true}",
                  "{'totalSamples': 3, 'rows': [{'function': '[ETW Overhead]!?', 'exclusiveSamples': 2,"
                  " 'inclusiveSamples': 2}, {'function': 'ntoskrnl!?'}, {'function': 'app!main'}]}");
    expect_answer(etl, TOP, "{'excludeKernelSamples': true}", "{'totalSamples': 2}");
    expect_answer(etl, "cpu_caller_callee", "{'function': 'app!main', 'excludeKernelSamples': true}",
                  "{'focusInclusiveMetric': 2}");
}

Test(top_stacks, processor_counters_are_a_source_and_extra_columns) {
    struct etl_builder *etl = scenario();
    etl_add_sample_interval(etl, (struct etl_sample_interval){.counter = 10, .interval = 4096, .name = "CacheMisses"});
    etl_add_sample_interval(etl, (struct etl_sample_interval){.counter = 11, .interval = 100, .name = "Branches"});
    add_samples(etl, APP_THREAD, 10, 1, 2, "parse<main");
    for (int i = 0; i < 4; i++) {
        etl_add_sample(etl, (struct etl_sample){.us = 20 + i,
                                                .tid = APP_THREAD,
                                                .counter = i < 3 ? 10 : 11,
                                                .stack = i ? "parse<main" : "rare<main"});
    }
    expect_answer(etl, TOP, "{}",
                  "{'totalSamples': 2, 'counters': [{'name': 'CacheMisses', 'totalSamples': 3, 'totalEvents': 12288},"
                  " {'name': 'Branches', 'totalEvents': 100}], 'rows': [{'function': 'app!parse', 'counters':"
                  " {'CacheMisses': {'exclusiveSamples': 2}, 'Branches': {'exclusiveSamples': 1}}},"
                  " {'function': 'app!main', 'counters': {'CacheMisses': {'inclusiveSamples': 3}}}]}");
    expect_answer(etl, "top_stacks", "{'source': 'pmc'}", "{'counter': 'CacheMisses', 'totalSamples': 3}");
    expect_answer(etl, "top_stacks", "{'source': 'pmc', 'counter': 'branches'}", "{'totalSamples': 1}");
    expect_error(etl, "top_stacks", "{'source': 'pmc', 'counter': 'x'}", ERROR_CODE_INVALID_ARGUMENT,
                 "CacheMisses, Branches");
}

Test(top_stacks, a_batch_answers_each_pid_once) {
    const cJSON *answer = ask(recursive(), "cpu_top_functions_batch", "{'pids': [40, 7, 80, 40], 'top': 1}");
    expect_json(answer, "{'perPid': {'40': {'totalSamples': 10, 'rows': [{'exclusivePct': 60}]},"
                        " '7': {'totalSamples': 0}, '80': {'rows': [{'exclusivePct': 100}]}}}");
    cr_expect(has_warning(answer, "No process has pid 7") && !has_warning(json_at(answer, "perPid.40"), "scope"));
}

Test(caller_callee, uses_the_occurrence_nearest_the_leaf) {
    expect_answer(recursive(), "cpu_caller_callee", "{'focusFunction': 'app!walk', 'pid': 40}",
                  "{'focusFunction': 'app!walk', 'metricName': 'samples', 'focusExclusiveMetric': 4,"
                  " 'focusInclusiveMetric': 8, 'focusExclusivePct': 40, 'focusInclusivePct': 80, 'callers': ["
                  "{'function': 'app!visit', 'exclusiveMetric': 4, 'inclusiveMetric': 4, 'inclusivePct': 40},"
                  " {'function': 'app!main', 'inclusiveMetric': 3}, {'function': '<root>', 'inclusiveMetric': 1}],"
                  " 'callees': [{'function': '<self>', 'inclusiveMetric': 4}, {'function': 'lib!hash'}]}");
}

Test(caller_callee, an_unknown_focus_gives_zeros_and_the_nearest_names) {
    struct etl_builder *etl = recursive();
    const cJSON *answer = ask(etl, "caller_callee", "{'function': 'hash'}");
    expect_json(answer, "{'focusFunction': 'hash', 'focusInclusiveMetric': 0, 'callers': [], 'callees': []}");
    cr_expect(has_warning(answer, "the nearest are lib!hash"));
    expect_answer(etl, "caller_callee", "{'function': 'LIB.dll!Hash'}", "{'focusInclusiveMetric': 6}");
}

Test(call_tree, goes_both_ways_and_accounts_for_what_it_prunes) {
    struct etl_builder *etl = recursive();
    expect_answer(etl, "call_tree", "{'pid': 40, 'maxNodes': 3}",
                  "{'totalWeight': 10, 'omittedWeight': 1, 'branchesOmitted': 3, 'nodes': ["
                  "{'depth': 0, 'function': 'app!main', 'weight': 9, 'omittedWeight': 2},"
                  " {'depth': 1, 'function': 'app!walk', 'weight': 7, 'selfWeight': 3},"
                  " {'depth': 2, 'function': 'app!visit', 'weight': 4, 'omittedWeight': 4}]}");
    expect_answer(etl, "call_tree", "{'pid': 40, 'direction': 'bottom-up', 'maxDepth': 2, 'minPct': 25}",
                  "{'nodes': [{'function': 'lib!hash', 'weight': 6}, {'function': 'app!walk', 'weight': 4, 'depth': 1},"
                  " {'function': 'app!walk', 'depth': 0, 'selfWeight': 1}, {'function': 'app!main', 'weight': 3}]}");
    expect_answer(etl, "call_tree", "{'function': 'app!walk'}",
                  "{'totalWeight': 20, 'treeWeight': 8, 'nodes': [{'function': 'app!walk', 'selfWeight': 4},"
                  " {'function': 'lib!hash', 'weight': 4}]}");
}
