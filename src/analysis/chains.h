// Whole call chains. Stacks that differ only in addresses, or in their process, are one chain once they are named.
#pragma once

#include "analysis/profile.h"

// Each `stack` is one of those that spell the chain.
struct chains ARRAY_OF(struct weighted_stack);

// Both are false when memory runs out.
MUST_USE bool chains_merge(const struct profile *profile, struct chains *chains);

// Puts the first `wanted` in order: by weight, then by their names from the leaf up. The rest only count.
MUST_USE bool chains_rank(const struct profile *profile, struct chains *chains, size_t wanted);
