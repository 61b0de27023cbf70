// Processes, threads, images, samples and scheduling, as a current Windows logs them.
// Add a process before its threads and images, those before the stacks that use them, and one id's lifetimes in order.
#pragma once

#include "synth/etl_records.h"

// Which rundowns list something that began before the trace, or outlasts it. The default is the one at the start, or
// in a circular file the one at the end.
enum etl_rundown { ETL_RUNDOWN_DEFAULT, ETL_RUNDOWN_START, ETL_RUNDOWN_END, ETL_RUNDOWN_BOTH, ETL_RUNDOWN_NONE };

// In the next three, a start of 0 means before the trace, and an end of 0 after it.
struct etl_process {
    uint32_t pid, parent_pid;
    const char *name; // "app.exe"
    const char *command_line;
    const char *sid; // "S-1-5-18"
    uint32_t session;
    int32_t exit_code;
    bool is_32_bit;
    int64_t start_us, end_us;
    unsigned cpu;
    uint32_t creator_tid; // with `stack`, for the start event
    const char *stack;
    enum etl_rundown rundown;
};

struct etl_thread {
    uint32_t pid, tid;
    const char *name;
    uint64_t start_address;
    int64_t start_us, end_us;
    unsigned cpu;
    uint32_t creator_tid;
    const char *stack;
    enum etl_rundown rundown;
};

enum { ETL_DEFAULT_IMAGE_SIZE = 0x100000 };

struct etl_image {
    uint32_t pid; // 0 for the kernel and its drivers, unless `tid` names a thread
    const char *path;
    uint64_t base; // by default the same free one for each use of the file's name
    uint64_t size;
    uint32_t timestamp, checksum;
    const char *pdb_path;
    struct guid pdb_guid;
    uint32_t pdb_age;
    bool has_portable_pdb;
    const char *file_version, *product, *company;
    int64_t load_us, unload_us;
    unsigned cpu;
    uint32_t tid; // with `stack`, for the load event
    const char *stack;
    enum etl_rundown rundown;
};

void etl_add_process(struct etl_builder *etl, struct etl_process process);
void etl_add_thread(struct etl_builder *etl, struct etl_thread thread);
// Returns the base.
uint64_t etl_add_image(struct etl_builder *etl, struct etl_image image);

struct etl_thread_name {
    ETL_EVENT_FIELDS;
    const char *name;
};

void etl_add_thread_name(struct etl_builder *etl, struct etl_thread_name name);

// "\\Device\\HarddiskVolume3\\" and "C:\\".
void etl_add_volume(struct etl_builder *etl, const char *prefix, const char *replacement);

struct etl_sample {
    ETL_EVENT_FIELDS;
    const char *address; // a frame; by default the stack's leaf
    bool in_dpc, in_interrupt;
    uint16_t counter; // the source of a PMC sample; 0 is the timer
};

void etl_add_sample(struct etl_builder *etl, struct etl_sample sample);

// Without one, a timer sample stands for 1 ms.
struct etl_sample_interval {
    int64_t us; // 0 for the interval at the start
    uint32_t counter;
    uint32_t interval; // the timer's is in units of 100 ns, a counter's in events
    const char *name;
};

void etl_add_sample_interval(struct etl_builder *etl, struct etl_sample_interval interval);

enum etl_thread_state { ETL_STATE_READY = 1, ETL_STATE_TERMINATED = 4, ETL_STATE_WAITING = 5 };

enum etl_wait_reason {
    ETL_WAIT_EXECUTIVE = 0,
    ETL_WAIT_DELAY = 4,
    ETL_WAIT_SUSPENDED = 5,
    ETL_WAIT_USER_REQUEST = 6,
    ETL_WAIT_PAGE_IN = 9,
    ETL_WAIT_QUEUE = 15,
    ETL_WAIT_LPC_RECEIVE = 16,
    ETL_WAIT_LPC_REPLY = 17,
    ETL_WAIT_RESOURCE = 27,
    ETL_WAIT_QUANTUM_END = 30,
    ETL_WAIT_PREEMPTED = 32,
    ETL_WAIT_ALERT_BY_THREAD_ID = 37,
};

// `tid` and `stack` are the new thread's, `state` and `reason` the old one's. Tid 0 is the idle thread.
struct etl_switch {
    ETL_EVENT_FIELDS;
    uint32_t old_tid;
    uint8_t state; // ETL_STATE_WAITING
    uint8_t reason;
    bool is_kernel_wait;
    uint8_t priority, old_priority; // 8
    uint8_t version;                // 4
};

void etl_add_switch(struct etl_builder *etl, struct etl_switch change);

// One processor's switches as one compact record, in time order, with at most 16 threads. It names only old threads.
void etl_add_switch_batch(struct etl_builder *etl, const struct etl_switch *changes, size_t count);

// `tid` and `stack` are the waker's.
struct etl_ready {
    ETL_EVENT_FIELDS;
    uint32_t woken_tid;
    bool in_dpc;
    enum etl_header header;
};

void etl_add_ready(struct etl_builder *etl, struct etl_ready ready);
