// What the tables of a loaded trace are made of.
//
// Rows hold numbers and never pointers, so that an index file can be mapped. Every time is in nanoseconds from the
// trace's start, and every table with a time is sorted by it unless it says otherwise.
#pragma once

#include "base/compiler.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define TABLE(type)        \
    struct {               \
        const type *items; \
        size_t count;      \
    }
// NOLINTEND(bugprone-macro-parentheses)

// A string or a run of bytes, read with trace_text. 0 is "". Two ids from one decoder are equal when their text is.
typedef uint32_t text_id;

// Row 0 of processes, threads, modules, methods, frames and stacks stands for "unknown", so those need no check before
// indexing, and lists start at 1. Other references use NO_ROW.
#define NO_ROW UINT32_MAX

// A pid or tid that the trace does not give.
#define UNKNOWN_ID UINT32_MAX

// No time in a trace is further from its start (36 years), so two can be added or subtracted without overflow.
#define TIME_LIMIT_NS (INT64_C(1) << 60)

// Rounded down, also before the trace's start.
static inline int64_t ns_to_us(int64_t ns) {
    return ns / 1000 - (ns % 1000 < 0);
}

// An interval's length, defined so that the pieces of a cut interval add up to the whole exactly.
static inline uint64_t span_us(int64_t start_ns, int64_t end_ns) {
    return end_ns > start_ns ? (uint64_t)(ns_to_us(end_ns) - ns_to_us(start_ns)) : 0;
}
