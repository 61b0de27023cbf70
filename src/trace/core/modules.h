// The module table, which images and .NET assemblies both add to.
#pragma once

#include "trace/core/loader.h"

// Names the module after its path and returns its row, or 0 when memory runs out.
uint32_t module_add(struct decoding *job, struct module module);

// The first module with that path in any letter case, or 0.
uint32_t module_with_path(struct decoding *job, text_id path);

// The id of a text's lower-case form.
text_id lower_case_text(struct decoding *job, text_id text);
