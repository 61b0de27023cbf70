// A number of bytes as people read it.
#pragma once

#include "base/compiler.h"

struct byte_size_text {
    char chars[24];
};

// "512 bytes", "1.5 MB": in powers of 1024, rounded up, so that a setting of that size is enough.
struct byte_size_text byte_size_text(uint64_t size);
