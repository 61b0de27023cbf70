// Files compiled into the program by etwlens_embed_files (cmake/embed.cmake).
#pragma once

#include <string.h>

#include "base/compiler.h"

struct embedded_file {
    const char *path;
    const char *bytes; // followed by a zero byte
    size_t size;
};

struct embedded_folder {
    const struct embedded_file *files;
    size_t count;
};

static inline const struct embedded_file *embedded_find(const struct embedded_folder *folder, const char *path) {
    for (size_t i = 0; i < folder->count; i++) {
        if (strcmp(folder->files[i].path, path) == 0) {
            return &folder->files[i];
        }
    }
    return NULL;
}
