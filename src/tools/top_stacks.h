// A top-stacks answer, for the tools that add to it or hold several.
#pragma once

#include "tools/call_stacks.h"

struct top_stacks_layout {
    unsigned parts_left; // answers still to be written into this call's, this one included
    unsigned parts;
    // Optional. The first runs before the rows, with the profile's options; the second adds fields to a row.
    bool (*begin)(struct call *call, const struct profile *profile, const struct profile_options *options,
                  void *context);
    void (*write_columns)(struct call *call, uint32_t function, void *context);
    void *context;
};

// The fields of the answer for the call's source and scope.
MUST_USE bool write_top_stacks(struct call *call, const struct top_stacks_layout *layout);
