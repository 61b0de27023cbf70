// XPRESS, the "plain LZ77" of [MS-XCA], which compressed ETL buffers use.
#pragma once

#include "base/cursor.h"

// Returns how many bytes it produced: fewer than `size` if the input is cut or damaged, and then those are still good.
size_t xpress_expand(struct bytes input, uint8_t *out, size_t size);
