// Keeps the data folder's downloaded and unpacked files within --symbol-cache-size. The oldest go first.
#pragma once

#include "symbols/service.h"

// Call it for each file that is added. The newest always stays.
void cache_limit_note(struct symbol_service *service, uint64_t size);
