// What a thread was really waiting for: each wait is replaced by what its waker was doing at the time, and so on.
#pragma once

#include "analysis/scheduler/thread_states.h"
#include "base/array.h"

enum path_state {
    PATH_RUNNING,
    PATH_READY,
    PATH_DISK,
    PATH_TIMER,
    PATH_DPC,     // a DPC or an interrupt ended the wait, for neither a disk request nor a timer that is known
    PATH_BLOCKED, // nothing says what ended the wait, or nothing did
    PATH_UNKNOWN,
    PATH_NOT_ALIVE,
    PATH_STATES,
};

const char *path_state_name(enum path_state state);

// A thread on the path, and the link of the thread that was waiting for it. Link 0 is the thread that was asked about.
struct path_link {
    uint32_t thread;
    uint32_t waiter;
};

struct path_segment {
    int64_t start_ns, end_ns;
    uint32_t link;
    uint32_t turn;  // NO_ROW if the state is unknown
    uint32_t cause; // PATH_DISK: a row of `disk_ops`, or NO_ROW; PATH_DPC: the driver's module, or 0
    uint8_t state;  // enum path_state
};

struct critical_path {
    ARRAY(struct path_segment) segments; // in time order. They tile the window, and none is under a microsecond
    ARRAY(struct path_link) links;
    bool follows_messages; // somewhere an ALPC message stood in for a ready event
};

// Short of segments if the arena fails.
struct critical_path critical_path_of(struct arena *arena, const struct trace *trace, uint32_t thread, int64_t start_ns,
                                      int64_t end_ns);

static inline uint64_t path_segment_us(const struct path_segment *segment) {
    return span_us(segment->start_ns, segment->end_ns);
}

static inline uint32_t path_segment_thread(const struct critical_path *path, const struct path_segment *segment) {
    return path->links.items[segment->link].thread;
}

// The stack that says most about a segment: where the thread waited, or for running time its commonest sample.
uint32_t path_segment_stack(struct arena *arena, const struct trace *trace, const struct critical_path *path,
                            const struct path_segment *segment);

// A run of neighbouring segments, shown as one.
struct path_piece {
    size_t first, count;
    size_t longest;
};

struct path_pieces ARRAY_OF(struct path_piece);

// At most `limit` pieces that still tile the window: the longest segments stand alone, and those between are joined.
struct path_pieces path_condense(struct arena *arena, const struct critical_path *path, size_t limit);

// The wait in which the path ends, if nothing ever ended it and it is not for work. Otherwise NULL.
const struct thread_turn *path_final_wait(const struct trace *trace, const struct critical_path *path);

struct turn_rows ARRAY_OF(uint32_t);

// The other such waits of the same process, by how near to this one they began.
struct turn_rows turns_stuck_with(struct arena *arena, const struct trace *trace, const struct thread_turn *stuck);
