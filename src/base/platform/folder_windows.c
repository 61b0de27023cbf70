// The part of file.h that works on names: renaming, removing and listing.
#include "base/array.h"
#include "base/platform/file.h"
#include "base/platform/file_common.h"
#include "base/platform/path.h"
#include "base/platform/win32.h"
#include "base/platform/windows_spelling.h"

enum { BUSY_ATTEMPTS = 20, BUSY_PAUSE_MS = 50 };

// An antivirus or the indexer opens each new file for a moment, and nothing can be moved or deleted meanwhile.
static bool wait_if_busy(unsigned attempt) {
    DWORD number = GetLastError();
    if (attempt >= BUSY_ATTEMPTS || (number != ERROR_SHARING_VIOLATION && number != ERROR_ACCESS_DENIED)) {
        return false;
    }
    Sleep(BUSY_PAUSE_MS);
    return true;
}

// MoveFileEx cannot replace a file that someone is reading. This can, on NTFS since Windows Server 2016.
static bool replace_open_file(struct arena *arena, const wchar_t *from, const wchar_t *to) {
    enum { RENAME_INFO_EX = 22, REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 }; // MinGW's headers lack these
    size_t name_size = wcslen(to) * sizeof(wchar_t);
    FILE_RENAME_INFO *info = arena_alloc(arena, 1, sizeof *info + name_size);
    HANDLE handle = info ? CreateFileW(from, DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                       OPEN_EXISTING, FILE_FLAG_WRITE_THROUGH, NULL)
                         : INVALID_HANDLE_VALUE;
    if (handle == INVALID_HANDLE_VALUE) {
        return false;
    }
    info->ReplaceIfExists = REPLACE_IF_EXISTS | POSIX_SEMANTICS; // the low byte of Flags
    info->FileNameLength = (DWORD)name_size;
    memcpy((char *)info + offsetof(FILE_RENAME_INFO, FileName), to, name_size);
    bool replaced = SetFileInformationByHandle(handle, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX, info,
                                               (DWORD)(sizeof *info + name_size));
    CloseHandle(handle);
    return replaced;
}

static bool move(struct arena *arena, const wchar_t *from, const wchar_t *to) {
    for (unsigned attempt = 1; !MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH); attempt++) {
        DWORD number = GetLastError();
        if (number == ERROR_ACCESS_DENIED && replace_open_file(arena, from, to)) {
            break;
        }
        SetLastError(number);
        if (!wait_if_busy(attempt)) {
            return false;
        }
    }
    return true;
}

bool path_rename(const char *from, const char *to, struct error *err) {
    struct arena arena = {0};
    const wchar_t *wide_from = win32_path(&arena, from, err);
    const wchar_t *wide_to = win32_path(&arena, to, err);
    bool renamed = wide_from && wide_to && (move(&arena, wide_from, wide_to) || win32_fail(err, "create", to));
    arena_deinit(&arena);
    return renamed;
}

void path_copy_mode(UNUSED const char *from, UNUSED const char *to) {
}

static bool was_missing(void) {
    return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
}

static bool remove_one(const wchar_t *path, DWORD attributes) {
    if (attributes & FILE_ATTRIBUTE_READONLY) {
        SetFileAttributesW(path, attributes & ~(DWORD)FILE_ATTRIBUTE_READONLY);
    }
    for (unsigned attempt = 1;; attempt++) {
        if ((attributes & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW(path) : DeleteFileW(path)) || was_missing()) {
            return true;
        }
        if (!wait_if_busy(attempt)) {
            return false;
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the folders that etwlens made
static bool remove_children(struct arena *arena, const char *path, struct error *err) {
    struct folder_listing listing;
    bool removed = folder_list(arena, path, &listing, err);
    for (size_t i = 0; removed && i < listing.count; i++) {
        removed = path_remove(arena_format(arena, "%s/%s", path, listing.items[i].name), err);
    }
    return removed;
}

// NOLINTNEXTLINE(misc-no-recursion): see remove_children
bool path_remove(const char *path, struct error *err) {
    struct arena arena = {0};
    const wchar_t *wide = win32_path(&arena, path, err);
    DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    bool removed = false;
    if (attributes == INVALID_FILE_ATTRIBUTES) {
        removed = wide && (was_missing() || win32_fail(err, "remove", path));
    } else {
        bool has_children = (attributes & FILE_ATTRIBUTE_DIRECTORY) && !(attributes & FILE_ATTRIBUTE_REPARSE_POINT);
        removed = (!has_children || remove_children(&arena, path, err)) &&
                  (remove_one(wide, attributes) || win32_fail(err, "remove", path));
    }
    arena_deinit(&arena);
    return removed;
}

static bool is_folder(const wchar_t *path) {
    DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

// The account may have no right to see a parent, so only the failure of the last name counts.
static bool create_each_folder(struct arena *arena, const char *normal, struct error *err) {
    size_t size = strlen(normal);
    DWORD number = ERROR_PATH_NOT_FOUND;
    for (size_t end = windows_path_top_size(normal) + 1; end <= size; end++) {
        if (end < size && normal[end] != '/') {
            continue;
        }
        const wchar_t *partial = win32_path(arena, arena_format(arena, "%.*s", (int)end, normal), err);
        if (!partial) {
            return false;
        }
        DWORD result = CreateDirectoryW(partial, NULL) ? ERROR_SUCCESS : GetLastError();
        if (result == ERROR_SUCCESS || is_folder(partial)) {
            number = ERROR_SUCCESS;
        } else if (number == ERROR_SUCCESS || result != ERROR_PATH_NOT_FOUND) {
            number = result;
        }
    }
    return number == ERROR_SUCCESS || win32_fail_with(number, err, "create the folder", normal);
}

bool folder_create(const char *path, struct error *err) {
    struct arena arena = {0};
    const char *normal = path_normalize(&arena, path, err);
    const wchar_t *wide = normal ? win32_path(&arena, normal, err) : NULL;
    bool created = wide && (is_folder(wide) || create_each_folder(&arena, normal, err));
    arena_deinit(&arena);
    return created;
}

static void add_entry(struct arena *arena, struct folder_listing *listing, const WIN32_FIND_DATAW *found) {
    const char *name = win32_utf8(arena, found->cFileName);
    if (name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
        bool is_link =
            (found->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) && IsReparseTagNameSurrogate(found->dwReserved0);
        bool is_plain_folder = (found->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) && !is_link;
        ARRAY_PUSH(arena, listing, (struct folder_entry){name, is_plain_folder, is_link});
    }
}

bool folder_list(struct arena *arena, const char *path, struct folder_listing *listing, struct error *err) {
    *listing = (struct folder_listing){0};
    const char *normal = path_normalize(arena, path, err);
    if (!normal) {
        return false;
    }
    const char *separator = normal[strlen(normal) - 1] == '/' ? "" : "/";
    const wchar_t *pattern =
        win32_wide(arena, windows_path_extended(arena, arena_format(arena, "%s%s*", normal, separator)));
    if (!pattern) {
        return fail_out_of_memory(err);
    }
    WIN32_FIND_DATAW found;
    HANDLE search =
        FindFirstFileExW(pattern, FindExInfoBasic, &found, FindExSearchNameMatch, NULL, FIND_FIRST_EX_LARGE_FETCH);
    if (search == INVALID_HANDLE_VALUE) {
        // The top of an empty drive does not even hold ".".
        return GetLastError() == ERROR_FILE_NOT_FOUND || win32_fail(err, "list", path);
    }
    do {
        add_entry(arena, listing, &found);
    } while (FindNextFileW(search, &found));
    bool listed = GetLastError() == ERROR_NO_MORE_FILES || win32_fail(err, "list", path);
    FindClose(search);
    return listed && folder_listing_finish(arena, listing, err);
}

bool folder_free_space(const char *path, uint64_t *bytes, struct error *err) {
    struct arena arena = {0};
    const wchar_t *wide = win32_path(&arena, path, err);
    ULARGE_INTEGER available = {0};
    bool known = wide && (GetDiskFreeSpaceExW(wide, &available, NULL, NULL) || win32_fail(err, "examine", path));
    *bytes = available.QuadPart;
    arena_deinit(&arena);
    return known;
}
