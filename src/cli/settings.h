// Every flag, declared once in settings_table.c. The parser, the configuration file and --help all read that table.
#pragma once

#include "base/log.h"
#include "http/server.h"
#include "store/store.h"
#include "symbols/settings.h"

struct words ARRAY_OF(const char *);

enum setting_type {
    SETTING_TEXT,   // const char *, or with `is_list` a struct words
    SETTING_PATH,   // the same; in a configuration file it is relative to the file
    SETTING_SWITCH, // bool
    SETTING_COUNT,  // unsigned
    SETTING_SIZE,   // uint64_t
    SETTING_SYMBOL, // a row of symbol_options
};

struct setting {
    const char *name;
    enum setting_type type;
    size_t offset;          // in struct settings
    const char *value_name; // NULL for a switch. Names split by '|' are the only values allowed
    const char *commands;   // those whose --help lists it, split by spaces
    const char *help;
    const char *fallback; // the default, as someone would type it
    bool is_list;
    bool is_secret;    // its value is never printed
    bool is_flag_only; // no configuration key, and refused by other commands
    unsigned max;      // of a count
    const struct symbol_option *symbol_option;
};

struct setting_value {
    struct setting setting;
    const char *value;
};

struct setting_values ARRAY_OF(struct setting_value);

struct settings {
    struct arena *arena;         // holds the strings, and lasts as long as the command
    struct words words;          // what follows the command's name and is no flag
    struct words given;          // each value from the configuration file, as "key = value" and without secrets
    struct setting_values flags; // as the command line gave them

    const char *config;
    struct store_options store;
    struct words trace_roots;
    struct words manifest_folders;
    uint64_t memory_limit;
    const char *log_level;
    struct symbol_settings symbols;

    struct http_options http;
    unsigned jobs_per_user, call_seconds;
    struct words oidc_roles;
    const char *oidc_default_role;
    bool serves_example;

    const char *url, *ca_cert;
    bool is_core;

    const char *role, *expires;
    struct words hosts;
    unsigned days;
    bool overwrites;
    const char *name, *sha256;
    bool is_private, skips_symbols;
    unsigned retries;

    const char *account;
    unsigned port;
    struct words clients;
    bool uses_bridge, removes, removes_data;
};

size_t setting_count(void);
struct setting setting_at(size_t index);

bool setting_is_for(const struct setting *setting, const char *command);
bool setting_is_path(const struct setting *setting);

// Takes any letter case, and '_' or nothing for '-'. `command` is NULL for a configuration key.
MUST_USE bool setting_find(const char *name, const char *command, struct setting *setting, struct error *err);

// Checks the value. A list gains an item.
MUST_USE bool setting_apply(struct settings *settings, const struct setting *setting, const char *value,
                            struct error *err);

// The defaults, then the --config file, then the flags. `argv` is what follows the command's name.
MUST_USE bool settings_read(struct arena *arena, const char *command, int argc, char **argv, struct settings *settings,
                            struct error *err);
