// A stored handoff as a document.
#pragma once

#include "base/arena.h"
#include "store/caller.h"
#include "store/store.h"

// JSON, or Markdown for a ticket. One that the caller may not see is ERROR_CODE_NOT_FOUND.
MUST_USE const char *handoff_render(struct store *store, const struct caller *caller, const char *id, bool as_markdown,
                                    struct arena *arena, struct error *err);
