#include "base/byte_size.h"

#include <math.h>
#include <stdio.h>

struct byte_size_text byte_size_text(uint64_t size) {
    static const char *const units[] = {"bytes", "KB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)size;
    size_t unit = 0;
    for (; amount >= 1024; unit++) {
        amount /= 1024;
    }
    struct byte_size_text text;
    (void)snprintf(text.chars, sizeof text.chars, "%g %s", ceil(amount * 10) / 10, units[unit]);
    return text;
}
