// Finds files by name in any letter case. It lists each folder once, so it is for one request. Threads may share it.
#pragma once

#include <pthread.h>

#include "base/string_pool.h"
#include "symbols/settings.h"

enum { FOLDER_INDEX_MAX_FILES = 200000 }; // below one folder

struct indexed_file {
    const char *name, *path;
};
struct indexed_files ARRAY_OF(struct indexed_file);

struct folder_index {
    pthread_mutex_t lock;
    struct arena arena;
    struct string_pool folders;
    ARRAY(struct indexed_files) listings; // by the folder's number less 1; each sorted by name in any case
};

void folder_index_init(struct folder_index *index);
void folder_index_deinit(struct folder_index *index);

// Each of these adds the paths that are not yet in `found`.

// The files or folders at `relative`, whose parts are split by '/' and hold no "..".
void folder_index_match(struct folder_index *index, struct arena *arena, const char *folder, const char *relative,
                        struct symbol_texts *found);

// The files of that name in the folder and its subfolders, down to `depth` levels. It follows no link to a folder.
void folder_index_find_below(struct folder_index *index, struct arena *arena, const char *folder, unsigned depth,
                             const char *name, struct symbol_texts *found);
