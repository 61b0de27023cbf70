// Microsoft's C++ name decoration. Types are read only as far as template arguments and local scopes need them.
#pragma once

#include "base/arena.h"

// NULL if it is not a name that this can read.
const char *msvc_qualified_name(struct arena *arena, const char *decorated);
