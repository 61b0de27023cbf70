// Writes ETL files, for tests and for the example trace. It shares no code with the reader, so a mistake in one cannot
// hide the same mistake in the other.
//
// Records may be added in any order. Adding never fails on the spot: the first fault is kept, and writing reports it.
#pragma once

#include "base/error.h"
#include "synth/etl_payload.h"

enum etl_clock { ETL_CLOCK_COUNTER, ETL_CLOCK_SYSTEM_TIME, ETL_CLOCK_CYCLES };

// Zero gives each default: a finished, merged, uncompressed trace of a 64-bit kernel with a 10 MHz counter.
struct etl_options {
    bool is_32_bit;
    enum etl_clock clock;
    uint64_t frequency;   // ticks per second; whole MHz for cycles; ignored for system time
    unsigned processors;  // at least the highest that a record names
    uint32_t buffer_size; // 64 KB
    bool is_compressed;
    unsigned circular_buffers; // a circular file with room for this many, so it wraps if more are written
    bool is_unfinished;
    bool is_unmerged; // images get no identities
    bool keeps_order; // records stay in the order in which they were added
    uint32_t events_lost, buffers_lost;
    uint64_t start_ticks;
    int64_t start_unix_us; // ETL_DEFAULT_START_UNIX_US
    int32_t utc_offset_minutes;
    int64_t duration_us;      // the last record's time
    uint32_t kernel_masks[8]; // the kernel events that were switched on; written if any is set
};

#define ETL_DEFAULT_START_UNIX_US INT64_C(1735689600000000) // 2025-01-01T00:00:00Z
#define ETL_UNKNOWN_ID UINT32_MAX
#define ETL_AT_END INT64_MAX // as `us`: when the trace ends

// NULL when memory runs out.
struct etl_builder *etl_builder_create(void);
struct etl_builder *etl_builder_create_with(struct etl_options options);
void etl_builder_destroy(struct etl_builder *etl);

// Either may be called again, also after more is added. The bytes belong to `arena`.
MUST_USE bool etl_builder_write(struct etl_builder *etl, struct arena *arena, struct bytes *file, struct error *err);
MUST_USE bool etl_builder_save(struct etl_builder *etl, const char *path, struct error *err);

// A time, and a length of time, as a payload gives them.
uint64_t etl_ticks_at(const struct etl_builder *etl, int64_t us);
uint64_t etl_ticks_in(const struct etl_builder *etl, int64_t us);

// For adders: scratch memory that lasts as long as the builder, and a way to refuse a scenario that cannot be written.
struct arena *etl_arena(struct etl_builder *etl);
void etl_refuse(struct etl_builder *etl, const char *format, ...) PRINTF_LIKE(2, 3);

// The fields with which every event's description begins.
//
// The time is `us` plus `ns` from the trace's start. A `pid` of 0 means the process of the thread `tid`, if
// etl_add_thread came first.
//
// `stack` lists frames, leaf first, with '<' between them:
//   parse, lib!parse      a .NET method (in the module "app" unless one is named), so it needs no symbols
//   ntdll+0x10            an offset in a native image; *.sys, ntoskrnl and hal are in the kernel
//   0x7ff80010            an address
// An image that the scenario has not added is mapped when a stack first names it, by a rundown record. As in Windows,
// a stack with only kernel frames is completed by the thread's next stack with only user frames.
#define ETL_EVENT_FIELDS \
    int64_t us, ns;      \
    unsigned cpu;        \
    uint32_t pid, tid;   \
    const char *stack

// Passes those fields on: `(struct etl_kernel_record){ETL_EVENT_OF(read), .hook = 0x0443, ...}`.
#define ETL_EVENT_OF(event)                                                                         \
    .us = (event).us, .ns = (event).ns, .cpu = (event).cpu, .pid = (event).pid, .tid = (event).tid, \
    .stack = (event).stack

// `pid` if it is not 0, or else the process of the thread that had `tid` at that time, or else 0.
uint32_t etl_pid_of(const struct etl_builder *etl, uint32_t pid, uint32_t tid, int64_t us);

enum { ETL_MAX_FRAMES = 2048 };

// Turns a stack's text into addresses, mapping what it names into the process. Returns how many there are.
size_t etl_stack_addresses(struct etl_builder *etl, uint32_t pid, int64_t us, const char *stack,
                           uint64_t addresses[ETL_MAX_FRAMES]);

// The same for its first frame alone; 0 for NULL.
uint64_t etl_address_of(struct etl_builder *etl, uint32_t pid, int64_t us, const char *frame);
