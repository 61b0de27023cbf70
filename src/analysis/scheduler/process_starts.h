// Processes that started during the trace, and the gap from each start to its first image load.
//
// The kernel calls each driver's process-creation callback in that gap, on the creator's thread. So the evidence is
// with the parent, and the slow child looks innocent.
#pragma once

#include "analysis/scheduler/thread_states.h"
#include "analysis/tally.h"

struct spawn {
    uint32_t process;
    uint32_t creator; // a thread, or 0
    uint32_t load_count;
    int64_t start_ns;
    int64_t first_load_ns; // `start_ns` if there was no load
};

struct spawns ARRAY_OF(struct spawn);

// Every process with a recorded start in the window, in start order. The scope's processes are not applied.
struct spawns spawns_in(struct arena *arena, const struct trace *trace, const struct scope *window);

static inline uint64_t spawn_gap_us(const struct spawn *spawn) {
    return span_us(spawn->start_ns, spawn->first_load_ns);
}

// Over the spawns that loaded an image. Of n sorted gaps, percentile p is the one at min(n - 1, floor(p * n)).
struct gap_spread {
    size_t count;
    uint64_t total_us, median_us, p95_us, max_us;
};

struct gap_spread gap_spread_of(struct arena *arena, const struct spawn *spawns, size_t count);

struct parent_spawns {
    uint32_t parent, parent_pid; // the process is 0 if the trace does not know it
    const struct spawn *spawns;  // in start order
    size_t count;
    struct gap_spread gaps;
};

struct parents ARRAY_OF(struct parent_spawns);

// By the total of their children's gaps.
struct parents parents_of(struct arena *arena, const struct trace *trace, const struct spawns *spawns);

struct sample_key {
    int64_t key; // the thread, above the sample's row
};

// The creators' samples, arranged so that any gap's are found at once.
struct creator_samples {
    struct arena *arena;
    const struct trace *trace;
    ARRAY(struct sample_key) by_thread;
};

struct creator_samples creator_samples_of(struct arena *arena, const struct trace *trace, const struct spawns *spawns);

// What the creators did during some gaps. Where one thread's gaps overlap, the time counts once.
struct creator_activity {
    struct thread_times times;
    uint64_t sampled_ns;
    bool has_stacks;
    struct tally drivers; // by sampled time plus waiting time
};

struct creator_activity creator_activity_of(const struct creator_samples *samples, const struct spawn *spawns,
                                            size_t count);

// The processor time that each process used while any of the gaps was open, from switches or else from samples.
// The spawns are in start order.
struct tally processes_running_in_gaps(struct arena *arena, const struct trace *trace, const struct spawn *spawns,
                                       size_t count);

struct image_load {
    const struct image *image;
    int64_t previous_ns; // the process's load before this one
    bool is_first;
};

struct image_loads ARRAY_OF(struct image_load);

// One process's real loads in the window, in time order.
struct image_loads image_loads_of(struct arena *arena, const struct trace *trace, uint32_t process,
                                  const struct scope *window);

static inline uint64_t image_load_gap_us(const struct image_load *load) {
    return load->is_first ? 0 : span_us(load->previous_ns, load->image->load_ns);
}
