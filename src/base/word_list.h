// Lists of words that are kept as one string, as in a header or a table's row.
#pragma once

#include <string.h>

#include "base/utf8.h"

// The item of `list` that `word` spells in any letter case, or NULL. The item runs on to the end of the list.
static inline const char *word_list_find(const char *list, const char *separators, const char *word) {
    for (const char *item = list; *item; item += strspn(item, separators)) {
        size_t size = strcspn(item, separators);
        if (size && size == strlen(word) && fold_starts_with(item, word)) {
            return item;
        }
        item += size;
    }
    return NULL;
}

// False for a word that means neither yes nor no.
MUST_USE static inline bool word_to_bool(const char *word, bool *value) {
    *value = word_list_find("true yes on 1 $true", " ", word) != NULL;
    return *value || word_list_find("false no off 0 $false", " ", word);
}
