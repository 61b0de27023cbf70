// Whole call chains. Stacks that differ only in addresses, or in their process, are one chain once they are named.
#pragma once

#include "analysis/profile.h"

// Each `stack` is one of those that spell the chain.
struct chains ARRAY_OF(struct weighted_stack);

// False when memory runs out. Unless it is NULL, `spelt_as` gets the `stack` of each stack's chain, by stack number.
MUST_USE bool chains_merge(const struct profile *profile, struct chains *chains, uint32_t *spelt_as);

// Puts the first `wanted` in order: by weight, then by their names from the leaf up. The rest only count.
MUST_USE bool chains_rank(const struct profile *profile, struct chains *chains, size_t wanted);
