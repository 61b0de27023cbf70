#include "symbols/formats/decompress.h"

#include <zlib.h>
#include <zstd.h>

bool decompress_deflate(struct bytes packed, void *out, size_t size) {
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = packed.size, .next_out = out, .avail_out = size};
    if (packed.size > UINT32_MAX || size > UINT32_MAX || inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
        return false;
    }
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return is_whole;
}

bool decompress_zstd(struct bytes packed, void *out, size_t size) {
    return ZSTD_decompress(out, size, packed.data, packed.size) == size;
}
