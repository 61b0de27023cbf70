#include "trace/capabilities.h"

#include "trace/providers.h"

enum { MOST_IDS = 12 };

struct family {
    const char *name;
    uint16_t ids[MOST_IDS]; // kernel hooks, or the runtime's event ids
    uint32_t mask_bits;
    uint8_t mask;
    bool is_clr;
};

static const struct family families[CAPABILITY_COUNT] = {
    [HAS_CPU_SAMPLES] = {"hasCpuSamples", {0x0F2E}, 0x2, 1},
    [HAS_CSWITCH] = {"hasCSwitch", {0x0524, 0x0525}, 0x104, 1},
    [HAS_FILE_IO] = {"hasFileIo", {0x0443, 0x0444}, 0x4000000, 0},
    [HAS_DISK_IO] = {"hasDiskIo", {0x010A, 0x010B}, 0x100, 0},
    [HAS_IMAGE_LOAD] = {"hasImageLoad", {0x030A, 0x140A}, 0x4, 0},
    [HAS_HARD_FAULTS] = {"hasHardFaults", {0x0220}, 0x2000, 0},
    [HAS_STACK_WALKS] = {"hasStackWalks"},
    [HAS_VIRTUAL_ALLOC] = {"hasVirtualAlloc", {0x0262, 0x0263}, 0x8000, 1},
    [HAS_NET_IO] = {"hasNetIo", {0x060A, 0x060B, 0x061A, 0x061B, 0x080A, 0x080B, 0x081A, 0x081B}, 0x10000, 0},
    [HAS_REGISTRY] = {"hasRegistry",
                      {0x090A, 0x090B, 0x090C, 0x090D, 0x090E, 0x090F, 0x0910, 0x0911, 0x0912, 0x0913, 0x0914, 0x091A},
                      0x20000,
                      0},
    [HAS_READY_THREAD] = {"hasReadyThread", {0x0532}, 0x200, 1},
    [HAS_INTERRUPT] = {"hasInterrupt", {0x0F32, 0x0F42, 0x0F43, 0x0F44, 0x0F45}, 0x4080, 1},
    [HAS_ALPC] = {"hasAlpc", {0x1A21, 0x1A22}, 0x100000, 0},
    [HAS_THREAD_EVENTS] = {"hasThreadEvents", {0x0501}, 0x2, 0},
    [HAS_CLR_GC] = {"hasClrGc", {1}, .is_clr = true},
    [HAS_CLR_JIT] = {"hasClrJit", {145}, .is_clr = true},
    [HAS_CLR_ALLOC] = {"hasClrAlloc", {10}, .is_clr = true},
    [HAS_CLR_EXCEPTION] = {"hasClrException", {80}, .is_clr = true},
    [HAS_CLR_CONTENTION] = {"hasClrContention", {81}, .is_clr = true},
    [HAS_NT_HEAP] = {"hasNtHeap", {0x1021, 0x1022}},
    [HAS_NET_CONNECTIONS] = {"hasNetConnections", {0x060C, 0x060F, 0x061C, 0x061F}, 0x10000, 0},
    [HAS_COUNTER_SAMPLES] = {"hasCounterSamples", {0x0F2F}, 0x400, 1},
};

static bool belongs_to(const struct family *family, const struct event_identity *identity) {
    if (family->is_clr ? !is_from(identity, &clr_provider) : identity->format != FORMAT_KERNEL) {
        return false;
    }
    for (size_t i = 0; i < MOST_IDS && family->ids[i]; i++) {
        if (family->ids[i] == identity->id) {
            return true;
        }
    }
    return false;
}

// Processes, threads and images only ever gain fields, so a newer version of those is counted but also decoded.
static bool decodes_newer(const struct event_identity *identity) {
    return identity->version && (is_kernel_hook(identity, 0x0301, 0x030A) || is_kernel_hook(identity, 0x0501, 0x0504) ||
                                 is_kernel_hook(identity, 0x1402, 0x140A));
}

void family_counts_add(struct family_counts *counts, const struct event_kind *kind) {
    uint64_t left_out = decodes_newer(&kind->identity) ? 0 : kind->unknown_version;
    counts->count += kind->count - MIN(kind->count, kind->damaged + left_out);
    counts->with_stack += kind->with_stack;
    counts->damaged += kind->damaged;
    counts->unknown_version += left_out;
    counts->newer_version += kind->unknown_version - left_out;
}

struct family_counts trace_family_counts(const struct trace *trace, enum capability capability) {
    const struct family *family = &families[capability];
    struct family_counts counts = {.was_enabled = trace->facts.kernel_masks[family->mask] & family->mask_bits};
    for (size_t i = 0; i < trace->kinds.count; i++) {
        const struct event_kind *kind = &trace->kinds.items[i];
        if (capability == HAS_STACK_WALKS) {
            counts.count = counts.with_stack += kind->with_stack;
        } else if (belongs_to(family, &kind->identity)) {
            family_counts_add(&counts, kind);
        }
    }
    return counts;
}

const char *capability_name(enum capability capability) {
    return families[capability].name;
}
