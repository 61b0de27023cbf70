// What the service remembers between calls, for listing and clearing.
#pragma once

#include "symbols/find/failures.h"
#include "symbols/processed.h"

struct processed_files symbol_service_processed_files(struct arena *arena, const struct symbol_service *service);

// Requests that are running keep their tables. On Windows their files stay too.
void symbol_service_clear_processed(struct arena *arena, struct symbol_service *service);
