// Bytes as hexadecimal digits. Either case is read, and lower case is written.
#pragma once

#include "base/text.h"

// 0 to 15, or -1.
int hex_digit_value(char c);

// Whether the text is that many digits and nothing else.
bool is_hex_text(const char *text, size_t digits);

// `out` takes 2 * size + 1 characters.
void hex_encode(const void *bytes, size_t size, char *out);
void text_add_hex(struct text *out, struct bytes bytes);
