// A loaded trace: immutable tables that any number of threads may read.
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "trace/clr_tables.h"
#include "trace/code_tables.h"
#include "trace/event_tables.h"
#include "trace/io_tables.h"
#include "trace/process_tables.h"
#include "trace/scheduler_tables.h"
#include "trace/schema_tables.h"

enum architecture { ARCHITECTURE_UNKNOWN, ARCHITECTURE_X86, ARCHITECTURE_X64, ARCHITECTURE_ARM64 };

struct trace_facts {
    int64_t duration_ns;                   // to the header's end time or the last record, whichever is later
    int64_t first_event_ns, last_event_ns; // leaving out the file's own headers
    int64_t start_unix_us, boot_unix_us;
    uint64_t record_count;     // every raw record
    uint64_t raw_sample_count; // the idle ones too
    uint64_t size_bytes;       // of the ETL files
    uint64_t memory_mb;
    uint32_t sample_interval_ns; // the first; a sample carries its own
    uint32_t file_count;
    uint32_t processor_count; // above every processor number in the trace
    uint32_t cpu_speed_mhz;
    uint32_t os_major, os_minor, os_build;
    uint32_t pointer_size;      // the kernel's
    uint32_t clock_type;        // 1 performance counter, 2 system time, 3 processor cycles
    uint32_t architecture;      // enum architecture
    int32_t utc_offset_minutes; // local time less UTC, when the trace began
    uint32_t kernel_masks[8];   // the kernel events that were switched on, if the trace says
    text_id machine_name, os_name, os_build_text, time_zone_name;
};

// All that is missing or doubtful. Damaged payloads and unknown versions are counted in each event kind.
struct trace_health {
    uint64_t events_lost, buffers_lost;
    uint64_t damaged_buffers; // wholly or partly unreadable
    uint64_t unread_bytes;    // in those, and in a cut tail
    uint64_t records_out_of_order;
    uint64_t stacks_without_owner;
    uint64_t undefined_stack_keys; // uses of a cached stack whose frames are not in the file
    int64_t whole_from_ns;         // if `is_wrapped`: before this, some processor's history is missing
    bool is_cut;                   // the file ends before its data does
    bool is_unfinished;            // recording was never stopped
    bool is_wrapped;               // a circular or memory recording overwrote its beginning
    bool is_unmerged;              // it has images but not their identities, so no PDB can be matched
    bool lacks_clr_rundown;        // .NET was running before the start, and nothing names its methods
    bool has_loss_marks;           // buffers tell of lost events, which an unfinished file does not count
    uint8_t reserved[2];
};

// An NT path prefix and what users know it as.
struct volume {
    text_id prefix;
    text_id replacement;
};

enum { TEXT_POOL_BITS = 5, TEXT_POOLS = 1 << TEXT_POOL_BITS };

#define TRACE_TABLES(X)       \
    X(char, text_chars)       \
    X(uint64_t, text_starts)  \
    X(uint32_t, text_pools)   \
    X(struct volume, volumes) \
    EVENT_TABLES(X)           \
    PROCESS_TABLES(X)         \
    CODE_TABLES(X)            \
    SCHEDULER_TABLES(X)       \
    IO_TABLES(X)              \
    CLR_TABLES(X)             \
    SCHEMA_TABLES(X)

struct trace {
    struct trace_facts facts;
    struct trace_health health;
#define DECLARE_TABLE(type, name) TABLE(type) name; // NOLINT(bugprone-macro-parentheses): a declaration
    TRACE_TABLES(DECLARE_TABLE)
#undef DECLARE_TABLE

    struct arena arena;
    struct bytes index;       // the mapped index file, if the tables are in one
    struct trace_file *files; // open, for reading payloads
};

void trace_destroy(struct trace *trace);

// Always followed by a zero byte.
const char *trace_text(const struct trace *trace, text_id id);
struct bytes trace_bytes(const struct trace *trace, text_id id);

// False for a cut or unfinished file, or one with damaged buffers.
bool trace_is_complete(const struct trace *trace);

// Whether Windows dropped events or buffers while recording.
bool trace_lost_events(const struct trace *trace);

// The lifetime that held an id at a time. An id is held until its next start, and a time before its first lifetime
// finds that one. 0 for an id that the trace never mentions. `cpu` tells the idle threads apart.
uint32_t trace_process_at(const struct trace *trace, uint32_t pid, int64_t ns);
uint32_t trace_thread_at(const struct trace *trace, uint32_t tid, unsigned cpu, int64_t ns);

// What covered an address at a time; all zero if nothing did. For a kernel address the process does not matter.
struct frame trace_code_at(const struct trace *trace, uint32_t process, uint64_t address, int64_t ns);

// Copies the frame numbers, leaf first, and returns how many there are.
size_t trace_stack_frames(const struct trace *trace, uint32_t stack, uint32_t frames[STACK_MAX_DEPTH]);

// False for STACK_NONE, STACK_STILL_WAITING and a stack that is only the event's own address.
static inline bool trace_stack_is_recorded(const struct trace *trace, uint32_t stack) {
    return trace->stacks.items[stack].parts[PART_KERNEL] || trace->stacks.items[stack].parts[PART_USER];
}

static inline unsigned trace_event_cpu(const struct trace *trace, const struct event *event) {
    return trace->buffers.items[event->buffer].cpu;
}

static inline const char *trace_module_name(const struct trace *trace, uint32_t module) {
    return trace_text(trace, trace->modules.items[module].name);
}

static inline const char *trace_counter_name(const struct trace *trace, size_t counter) {
    return trace_text(trace, trace->counters.items[counter].name);
}
