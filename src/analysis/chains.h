// Whole call chains. Stacks that differ only in addresses, or in their process, are one chain once they are named.
// Both functions are false when memory runs out.
#pragma once

#include "analysis/profile.h"

// Leaves one of the profile's stacks for each chain, with the chain's weight, so profile_select_stacks no longer
// serves. Unless it is NULL, `spelt_as` gets the stack that stands for each, by stack number.
MUST_USE bool chains_merge(struct profile *profile, uint32_t *spelt_as);

// Puts the first `wanted` in order: by weight, then by their names from the leaf up. The rest only count.
MUST_USE bool chains_rank(struct profile *profile, size_t wanted);
