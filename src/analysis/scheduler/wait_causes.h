// What ended one wait, and which others it held up.
#pragma once

#include "analysis/scheduler/critical_path.h"

// Either another thread to follow, or a state that ends the search.
struct wait_cause {
    uint32_t thread;
    bool is_from_message; // the thread received the ALPC message whose reply was awaited
    enum path_state state;
    uint32_t cause; // as in a path_segment
};

struct wait_cause wait_cause_of(const struct trace *trace, const struct thread_turn *turn);

struct held_waits {
    const struct thread_turn *turns[8];
    size_t count;
};

// A critical path from its other end: the thread's wait for something that lasted from `start_ns` to `end_ns`, then
// the wait that it ended soon afterwards, and so on. Each of them began before that time was half over.
struct held_waits waits_held_by(const struct trace *trace, uint32_t thread, int64_t start_ns, int64_t end_ns);
