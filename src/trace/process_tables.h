// Processes, threads and their CPU samples. Windows reuses every id, so a row is one lifetime of an id.
#pragma once

#include "trace/table.h"

// Sorted by pid and then by start. Row 0 is "unknown", with UNKNOWN_ID.
struct process {
    int64_t start_ns; // unless `has_start`: 0, or the end of the pid's previous lifetime
    int64_t end_ns;   // unless `has_end`: the trace's end, or the start of the pid's next lifetime
    uint64_t sample_count;
    int64_t sampled_ns; // the sum of its samples' intervals
    uint32_t pid;
    uint32_t parent_pid;  // or UNKNOWN_ID
    uint32_t parent;      // that pid's lifetime when this one began
    uint32_t start_event; // or NO_ROW; its thread is the creator
    uint32_t session;
    int32_t exit_code;    // if `has_end`
    uint32_t image_count; // modules, those known from rundown too
    text_id name;         // "MsMpEng"; "Process(1234)" if the trace gives none
    text_id command_line;
    text_id user_sid;
    text_id user_name; // for well-known accounts only
    text_id services;  // the names of the services it hosts, joined by commas
    bool has_start, has_end;
    bool is_recorded; // a start, end or rundown record describes it; otherwise it is known only from its events
    bool is_32_bit;
    uint8_t reserved[4];
};

// Sorted by tid and then by start. Row 0 is "unknown". Each processor has an idle thread of its own, with tid 0.
struct thread {
    int64_t start_ns, end_ns; // as for a process, and within its process's lifetime unless recorded
    uint64_t start_address;
    uint32_t tid;
    uint32_t process;
    uint32_t start_event; // or NO_ROW
    text_id name;
    bool has_start, has_end;
    bool is_recorded;
    uint8_t reserved[5];
};

enum { SAMPLE_IN_DPC = 1, SAMPLE_IN_INTERRUPT = 2, SAMPLE_IN_KERNEL = 4 };

// The idle thread's samples are here only if taken in a DPC or an interrupt. The stack's leaf is the sampled address.
struct sample {
    int64_t ns;
    uint32_t thread;
    uint32_t stack;
    uint32_t interval; // what it stands for: nanoseconds, or for a counter sample that many events
    uint16_t cpu;
    uint8_t flags;
    uint8_t counter; // in `counter_samples`: its row in `counters`
};

// A processor counter (PMC) that was sampled.
struct counter {
    uint32_t source;
    text_id name; // "CacheMisses", or "Counter(19)" if the trace gives none
};

#define PROCESS_TABLES(X)             \
    X(struct process, processes)      \
    X(struct thread, threads)         \
    X(struct sample, samples)         \
    X(struct sample, counter_samples) \
    X(struct counter, counters)
