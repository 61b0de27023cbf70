// What ended one wait.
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
