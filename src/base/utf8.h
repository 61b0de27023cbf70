// UTF-8 code points, and comparing names as Windows does: without regard to letter case.
#pragma once

#include "base/compiler.h"

enum { UTF8_REPLACEMENT = 0xFFFD, UTF8_MAX_SIZE = 4 };

// The size of the valid sequence that starts `bytes`, or 0 if there is none.
size_t utf8_decode(const void *bytes, size_t size, uint32_t *code_point);
size_t utf8_encode(uint32_t code_point, char out[UTF8_MAX_SIZE]);
bool utf8_is_valid(const void *bytes, size_t size);

// Replaces each invalid byte with '?'.
void utf8_repair(char *text);

// The size in bytes of the first `characters` code points.
size_t utf8_prefix_size(const char *text, size_t characters);

// Covers ASCII and the common Latin, Greek and Cyrillic letters, and keeps the encoded size.
uint32_t utf8_lower(uint32_t code_point);
void utf8_to_lower(char *text);

int fold_compare(const char *a, const char *b);
bool fold_equal(const char *a, const char *b);
bool fold_starts_with(const char *text, const char *prefix);
bool fold_ends_with(const char *text, const char *suffix);
bool fold_contains(const char *text, const char *part);

// Edits from one to the other, ignoring ASCII case, for "did you mean". Looks at 127 bytes of each.
unsigned fold_edit_distance(const char *a, const char *b);
