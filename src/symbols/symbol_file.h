// A PDB or a binary of one build: what it is called in a symbol store, and whether a given file is it.
#pragma once

#include "base/guid.h"
#include "base/platform/file.h"
#include "base/progress.h"
#include "symbols/table.h"

enum symbol_file_kind { SYMBOL_FILE_PDB, SYMBOL_FILE_PORTABLE_PDB, SYMBOL_FILE_BINARY };
enum { SYMBOL_NAME_SIZE = 200 };

struct symbol_file_id {
    enum symbol_file_kind kind;
    char name[SYMBOL_NAME_SIZE]; // safe as a part of a path; "" where there is no such file
    struct guid guid;            // of a PDB
    uint32_t age;                // of a Windows PDB
    uint32_t timestamp;          // of a binary
    uint32_t image_size;         // of a binary; for a PDB it may say its binary's
};

struct symbol_key {
    char chars[48];
};

// Takes the last part of a path. False, with the name left empty, for one that could be anything but a plain file.
bool symbol_file_set_name(struct symbol_file_id *id, const char *path);

// The folder between a store's two uses of the name: the GUID and age, or the timestamp and size, in hex.
struct symbol_key symbol_file_key(const struct symbol_file_id *id);

// "name/key/name"
const char *symbol_file_store_path(struct arena *arena, const struct symbol_file_id *id);

// The name of its compressed form: "app.pd_".
const char *symbol_file_packed_name(struct arena *arena, const struct symbol_file_id *id);

// The folder that a store of two tiers puts before the name.
const char *symbol_file_tier(struct arena *arena, const struct symbol_file_id *id);

// The reverse of symbol_file_store_path. False if it is not such a path.
MUST_USE bool symbol_file_parse_store_path(const char *path, struct symbol_file_id *id);

// Fills all but the name, from the file's own bytes. Anything else fails with ERROR_CODE_BAD_SYMBOLS.
MUST_USE bool symbol_file_identify(struct file *file, struct symbol_file_id *id, struct error *err);

// Whether the file is of the wanted build. One of another build fails with ERROR_CODE_CONFLICT.
MUST_USE bool symbol_file_verify(struct file *file, const struct symbol_file_id *wanted, struct error *err);

// Parses a verified file. A binary gives its exports.
MUST_USE struct symbol_table *symbol_file_read(struct file *file, const struct symbol_file_id *id,
                                               const struct progress *progress, struct error *err);

// Whether the text is the start of a web page, such as a server's sign-in form.
bool looks_like_web_page(struct bytes start);
