// Native memory that keeps growing.
#include "analysis/io/leaks.h"
#include "analysis/io/sources.h"
#include "analysis/triage/checks.h"
#include "base/map.h"

enum { LEAST_BYTES = 64 << 10, LEAST_BYTES_PER_SECOND = 4 << 10, LEAST_BLOCKS = 10 };

// Each stack is a site of its own, since joining them by name would need symbols.
static const uint32_t *separate_chains(const struct triage *triage) {
    uint32_t *chains = ARENA_NEW(triage->arena, uint32_t, triage->trace->stacks.count);
    for (uint32_t stack = 0; chains && stack < triage->trace->stacks.count; stack++) {
        chains[stack] = stack;
    }
    return chains;
}

// The sites come largest first, and each process is reported once: a heap's growth shows in virtual memory too.
static void report_leaks(struct triage *triage, const struct holdings *holdings, const struct source *source,
                         const uint32_t *chains, struct map *reported) {
    struct leak_report report = leak_report_of(triage->arena, triage->trace, triage->scope, holdings, chains);
    for (size_t n = 0; n < report.sites.count; n++) {
        const struct leak_site *site = &report.sites.items[n];
        uint64_t bytes = site->sums.outstanding_bytes - site->sums.freed_later_bytes;
        int64_t ns = site->newest_ns - site->oldest_ns;
        if (site->trend != LEAK_GROWING || !triage->is_suspect[site->process] || bytes < LEAST_BYTES ||
            site->sums.outstanding_count < LEAST_BLOCKS || (double)bytes < LEAST_BYTES_PER_SECOND * (double)ns / 1e9 ||
            !triage_is_notable(triage, ns, 25) || map_find(reported, site->process, 0)) {
            continue;
        }
        map_put(triage->arena, reported, site->process, 0, 1);
        struct finding finding = {
            .kind = FINDING_LEAK,
            .impact_us = span_us(site->oldest_ns, site->newest_ns),
            .process = site->process,
            .start_ns = site->oldest_ns,
            .end_ns = site->newest_ns,
            .evidence = {VIEW_LEAKS, site->process, 0, -TIME_LIMIT_NS, TIME_LIMIT_NS, source->name},
        };
        triage_add(triage, finding,
                   "%s looks to leak %s memory: one call stack kept allocating for %s, and %" PRIu64
                   " bytes of that, in %" PRIu64 " blocks, were not freed.",
                   process_text(triage, site->process), source == &heap_alloc_source ? "heap" : "virtual",
                   time_text(triage, ns), site->sums.outstanding_bytes, site->sums.outstanding_count);
    }
}

void check_leaks(struct triage *triage) {
    const struct trace *trace = triage->trace;
    if (!triage_can_check(triage, FINDING_LEAK, trace->heap_blocks.count || trace->virtual_ops.count)) {
        return;
    }
    const uint32_t *chains = separate_chains(triage);
    struct map reported = {0};
    if (chains) {
        struct holdings holdings = heap_holdings(triage->arena, trace, triage->scope);
        report_leaks(triage, &holdings, &heap_alloc_source, chains, &reported);
        holdings = virtual_holdings(triage->arena, trace, triage->scope);
        report_leaks(triage, &holdings, &virtual_alloc_source, chains, &reported);
    }
}
