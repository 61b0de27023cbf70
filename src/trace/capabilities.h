// Which families of events a trace holds.
#pragma once

#include "trace/trace.h"

enum capability {
    HAS_CPU_SAMPLES,
    HAS_CSWITCH,
    HAS_FILE_IO,
    HAS_DISK_IO,
    HAS_IMAGE_LOAD,
    HAS_HARD_FAULTS,
    HAS_STACK_WALKS,
    HAS_VIRTUAL_ALLOC,
    HAS_NET_IO,
    HAS_REGISTRY,
    HAS_READY_THREAD,
    HAS_INTERRUPT,
    HAS_ALPC,
    HAS_THREAD_EVENTS,
    HAS_CLR_GC,
    HAS_CLR_JIT,
    HAS_CLR_ALLOC,
    HAS_CLR_EXCEPTION,
    HAS_CLR_CONTENTION,
    HAS_NT_HEAP,
    HAS_NET_CONNECTIONS,
    HAS_COUNTER_SAMPLES,
    CAPABILITY_COUNT,
};

// The records of one family.
struct family_counts {
    uint64_t count; // those that could be decoded
    uint64_t with_stack;
    uint64_t damaged;
    uint64_t unknown_version; // and so left out
    uint64_t newer_version;   // read as the newest known one, and so in `count`
    bool was_enabled;         // the kernel's masks show that it was being recorded, whether or not anything happened
};

void family_counts_add(struct family_counts *counts, const struct event_kind *kind);

struct family_counts trace_family_counts(const struct trace *trace, enum capability capability);

static inline bool trace_has(const struct trace *trace, enum capability capability) {
    return trace_family_counts(trace, capability).count > 0;
}

// The public flag, such as "hasCpuSamples".
const char *capability_name(enum capability capability);
