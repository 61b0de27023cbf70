// Text as people's editors and shells save it.
#pragma once

#include "base/text.h"

// Valid UTF-8 without a byte-order mark, from UTF-8, UTF-16 or UTF-32 of either byte order, or else from Latin-1.
// NULL if the text holds a zero character, or memory runs out.
const char *text_decode(struct arena *arena, struct bytes bytes);

// Cuts white space from both ends, in place. No-break spaces count, since they come with text copied from a web page.
char *text_trim(char *text);

// From either base64 alphabet, with or without padding. NULL unless it is valid and decodes to text without a zero.
const char *text_from_base64(struct arena *arena, const char *encoded, size_t size);
void text_add_base64(struct text *text, const char *plain);

// Nothing but decimal digits, and within 64 bits.
MUST_USE bool text_to_uint(const char *text, uint64_t *value);

// Undoes a URL's %XX escapes; any other '%' stays. NULL unless the result is valid UTF-8 without a zero.
const char *text_from_percent(struct arena *arena, const char *encoded, size_t size);
