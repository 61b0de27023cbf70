#include "base/platform/path_parts.h"

void path_add_parts(struct text *path, const char *parts) {
    size_t top = path->size;
    while (*parts) {
        size_t size = strcspn(parts, "/");
        if (size == 2 && strncmp(parts, "..", size) == 0) {
            size_t end = path->size;
            while (end > top && path->chars[--end] != '/') {
            }
            text_truncate(path, end);
        } else if (size > 1 || (size == 1 && parts[0] != '.')) {
            text_add_char(path, '/');
            text_add_bytes(path, parts, size);
        }
        parts += size + (parts[size] == '/');
    }
}

const char *path_after_folder(const char *folder, const char *path) {
    size_t size = strlen(folder);
    const char *rest = path + size;
    if (*rest == '/') {
        return rest + 1;
    }
    return *rest == '\0' || (size > 0 && folder[size - 1] == '/') ? rest : NULL;
}
