// Where tests find public sample files and built programs, and where they write.
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

// Freed when the test's process ends.
struct arena *test_arena(void);

// "traces/lxcore.etl" in the `shared` folder beside the checkout. Where it is absent the test is skipped, saying so,
// or fails if CI is set.
const char *shared_file(const char *name);

// A path in the checkout, and one in the build folder, such as "bench/busy_trace".
const char *project_file(const char *name);
const char *built_file(const char *name);

// A path in a folder of this test's own, which is removed when the test ends.
const char *scratch_file(const char *name);

struct bytes bytes_of(const char *text);
struct bytes read_file(const char *path);

// Both make the folders, and return the path. The second writes a scratch file.
const char *save_file(const char *path, struct bytes content);
const char *save_bytes(const char *name, const void *bytes, size_t size);

// The next of a seeded series, below `bound`, for property tests.
uint64_t random_below(uint64_t *state, uint64_t bound);
