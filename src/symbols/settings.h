// The options that steer symbol and source look-ups, and the table that names them.
#pragma once

#include "base/array.h"
#include "base/error.h"

struct symbol_texts ARRAY_OF(const char *);

// Start from symbol_settings_default. The strings and lists must outlive the service.
struct symbol_settings {
    // Set by the program, not by an option.
    const char *data_folder;         // the store and caches are in its "symbols" folder
    struct symbol_texts trace_roots; // callers may name these
    const char *ca_file;             // or NULL
    bool trusts_callers;             // in process: the caller may name whatever its user may

    uint64_t cache_max_size; // 0 is no limit
    struct symbol_texts path;
    struct symbol_texts allowed;
    struct symbol_texts credentials;
    struct symbol_texts source_folders;
    struct symbol_texts binary_folders;
    struct symbol_texts accepted_binaries;
    const char *proxy;
    double minimum_share_pct;
    double not_found_seconds, outage_seconds, timeout_seconds;
    bool uses_environment;
    bool uses_public_server;
    bool is_offline;
    bool downloads_source;
    bool searches_subfolders;
    bool remembers_failures;
    bool caches_processed;
};

enum symbol_option_kind {
    SYMBOL_OPTION_SWITCH, // "true" or "false"
    SYMBOL_OPTION_NUMBER,
    SYMBOL_OPTION_TEXT,
    SYMBOL_OPTION_LIST, // repeatable
};

// A flag, and the configuration key of the same name.
struct symbol_option {
    const char *name; // "symbol-path"
    enum symbol_option_kind kind;
    size_t offset;          // in struct symbol_settings
    const char *value_name; // "PATH"; NULL for a switch
    const char *help;
    bool is_secret; // never print its value
};

extern const struct symbol_option symbol_options[];
extern const size_t symbol_option_count;

struct symbol_settings symbol_settings_default(void);

// Checks the value and copies it to the arena. A list gains an item.
MUST_USE bool symbol_settings_set(struct arena *arena, struct symbol_settings *settings,
                                  const struct symbol_option *option, const char *value, struct error *err);
