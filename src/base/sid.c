#include "base/sid.h"

#include <inttypes.h>

void text_add_sid(struct text *out, struct bytes sid) {
    if (sid.size < 8) {
        return;
    }
    text_format(out, "S-%u-%" PRIu64, sid.data[0], __builtin_bswap64(load_le64(sid.data)) & UINT64_C(0xFFFFFFFFFFFF));
    for (size_t at = 8; at < sid.size; at += 4) {
        text_format(out, "-%" PRIu32, load_le32(sid.data + at));
    }
}
