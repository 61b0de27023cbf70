#include "cli/settings.h"

#define AT(field) offsetof(struct settings, field)

// The commands that analyse traces themselves, and those that can talk to a server.
#define LOCAL "serve call stdio config"
#define CLIENT "call stdio upload register"

static const struct setting table[] = {
    {"config", SETTING_PATH, AT(config), "FILE", LOCAL " token cert upload symbols register",
     "Read settings from this file", .is_flag_only = true},
    {"listen", SETTING_TEXT, AT(http.listen), "HOST:PORT", "serve", "Where to listen; port 0 picks a free one",
     .fallback = "127.0.0.1:8642"},
    {"data-dir", SETTING_PATH, AT(store.data_dir), "FOLDER", LOCAL " token cert symbols",
     "Holds uploads, tokens and caches (default: etwlens in the user's data folder)"},
    {"trace-root", SETTING_PATH, AT(trace_roots), "FOLDER", LOCAL, "A folder whose traces are read in place",
     .is_list = true},
    {"manifest-dir", SETTING_PATH, AT(manifest_folders), "FOLDER", LOCAL,
     "A folder of instrumentation manifests (.man) that name and decode events", .is_list = true},
    {"workers", SETTING_COUNT, AT(store.workers), "N", LOCAL, "Analyses that run at once (default: one per processor)",
     .max = 1024},
    {"cache-size", SETTING_COUNT, AT(store.cache_size), "N", LOCAL,
     "Traces kept in memory (default: WPRMCP_CACHE_SIZE, else 8)", .max = 10000},
    {"memory-limit", SETTING_SIZE, AT(memory_limit), "SIZE", LOCAL,
     "Memory for loads and queries (default: three quarters of the machine's)"},
    {"symbol-cache-size", SETTING_SIZE, AT(symbols.cache_max_size), "SIZE", LOCAL,
     "Downloaded symbols and source that are kept in the data folder; 0 is no limit", .fallback = "64G"},
    {"log-level", SETTING_TEXT, AT(log_level), "debug|info|warning|error|off", LOCAL,
     "The least that is logged (default: info for a server, else warning)"},
    {"example", SETTING_SWITCH, AT(serves_example), NULL, "serve", "Add a small generated trace to try things on"},

    {"tls-cert", SETTING_PATH, AT(http.tls_cert), "FILE", "serve cert",
     "Serve HTTPS with this PEM certificate chain or PFX file"},
    {"tls-key", SETTING_PATH, AT(http.tls_key), "FILE", "serve cert", "The PEM key, unless --tls-cert holds it"},
    {"tls-password", SETTING_TEXT, AT(http.tls_password), "TEXT", "serve",
     "Opens the PFX file or the key (default: ETWLENS_TLS_PASSWORD)", .is_secret = true},
    {"behind-proxy", SETTING_SWITCH, AT(http.is_behind_proxy), NULL, "serve",
     "A reverse proxy provides TLS; believe its X-Forwarded headers"},
    {"public-url", SETTING_TEXT, AT(http.public_url), "URL", "serve",
     "The address that users reach, with any path prefix; used in links"},
    {"allowed-host", SETTING_TEXT, AT(http.allowed_hosts), "NAME", "serve",
     "Another Host name that a server on loopback answers to", .is_list = true},
    {"windows-exe", SETTING_PATH, AT(http.windows_exe), "FILE", "serve",
     "The etwlens.exe that the set-up script fetches (default on Windows: this program)"},

    {"oidc-issuer", SETTING_TEXT, AT(http.oidc.issuer), "URL", "serve",
     "Accept JWT access tokens from this OpenID Connect issuer"},
    {"oidc-audience", SETTING_TEXT, AT(http.oidc.audience), "TEXT", "serve",
     "The audience that they must name; several are split by commas"},
    {"oidc-scope", SETTING_TEXT, AT(http.oidc_scope), "TEXT", "serve",
     "The scopes that MCP clients should ask for, split by spaces"},
    {"oidc-user-claim", SETTING_TEXT, AT(http.oidc.user_claim), "NAME", "serve", "The claim that names the user",
     .fallback = "sub"},
    {"oidc-role-claim", SETTING_TEXT, AT(http.oidc.role_claim), "NAME", "serve", "The claim that gives the role",
     .fallback = "roles"},
    {"oidc-role", SETTING_TEXT, AT(oidc_roles), "VALUE=ROLE", "serve", "Maps a value of that claim to a role",
     .is_list = true},
    {"oidc-default-role", SETTING_TEXT, AT(oidc_default_role), "none|reader|writer|admin", "serve",
     "The role of a user whose claim gives none", .fallback = "none"},

    {"max-upload", SETTING_SIZE, AT(store.max_upload), "SIZE", "serve", "The largest upload; 0 is no limit",
     .fallback = "64G"},
    {"user-quota", SETTING_SIZE, AT(store.user_quota), "SIZE", "serve", "Stored bytes of one user; 0 is no limit",
     .fallback = "0"},
    {"requests-per-minute", SETTING_COUNT, AT(store.requests_per_minute), "N", "serve",
     "Requests of one user; 0 is no limit", .fallback = "60000", .max = 100000000},
    {"jobs-per-user", SETTING_COUNT, AT(jobs_per_user), "N", "serve",
     "Unfinished tool calls of one user; 0 is no limit", .fallback = "128", .max = WORKER_POOL_MAX_JOBS},
    {"call-seconds", SETTING_COUNT, AT(call_seconds), "N", "serve", "How long one tool call may run; 0 is no limit",
     .fallback = "3600", .max = 604800},
    {"max-connections", SETTING_COUNT, AT(http.max_connections), "N", "serve",
     "Open connections, of which one remote address may have half", .fallback = "512", .max = 16384},
    {"idle-seconds", SETTING_COUNT, AT(http.idle_seconds), "N", "serve",
     "How long a client may stall, or take over its headers", .fallback = "120", .max = 86400},
    {"retention-days", SETTING_COUNT, AT(store.retention_days), "N", "serve",
     "Remove uploads unused for this long; 0 keeps them", .fallback = "0", .max = 100000},
    {"retention-size", SETTING_SIZE, AT(store.retention_size), "SIZE", "serve",
     "Remove the least recently used uploads beyond this total; 0 keeps them", .fallback = "0"},
    {"drain-seconds", SETTING_COUNT, AT(http.drain_seconds), "N", "serve",
     "How long running work may go on after a stop signal", .fallback = "20", .max = 86400},

    {"url", SETTING_TEXT, AT(url), "URL", CLIENT, "The server to use; its token is read from ETWLENS_TOKEN",
     .is_flag_only = true},
    {"ca-cert", SETTING_PATH, AT(ca_cert), "FILE", CLIENT " serve symbols",
     "Trust these PEM certificates for outgoing HTTPS"},
    {"core", SETTING_SWITCH, AT(is_core), NULL, "stdio register", "Offer only the core tools, as /mcp/core does",
     .is_flag_only = true},

    {"role", SETTING_TEXT, AT(role), "reader|writer|admin", "token", "What a new token may do", .fallback = "writer",
     .is_flag_only = true},
    {"expires", SETTING_TEXT, AT(expires), "WHEN", "token", "A span such as 90d or 12h, or an ISO 8601 time",
     .is_flag_only = true},
    {"host", SETTING_TEXT, AT(hosts), "NAME", "cert service", "Another name or address that the certificate is for",
     .is_list = true, .is_flag_only = true},
    {"days", SETTING_COUNT, AT(days), "N", "cert service", "How long it is valid", .fallback = "825", .max = 36500,
     .is_flag_only = true},
    {"force", SETTING_SWITCH, AT(overwrites), NULL, "cert service", "Replace a certificate that exists",
     .is_flag_only = true},
    {"name", SETTING_TEXT, AT(name), "NAME", "upload", "The trace's name (default: the file's)", .is_flag_only = true},
    {"sha256", SETTING_TEXT, AT(sha256), "HEX", "upload", "Fail unless the stored bytes have this hash",
     .is_flag_only = true},
    {"private", SETTING_SWITCH, AT(is_private), NULL, "upload stdio register", "Hide what is uploaded from teammates",
     .is_flag_only = true},
    {"skip-symbols", SETTING_SWITCH, AT(skips_symbols), NULL, "upload stdio register",
     "Do not upload the symbol folders beside a trace", .is_flag_only = true},
    {"retries", SETTING_COUNT, AT(retries), "N", "upload stdio register", "Tries in a row to resume a broken upload",
     .fallback = "10", .max = 10000, .is_flag_only = true},

    {"account", SETTING_TEXT, AT(account), "NAME", "service",
     "Run as this account with no password, such as the gMSA DOMAIN\\name$ (default: a virtual account)",
     .is_flag_only = true},
    {"port", SETTING_COUNT, AT(port), "N", "service", "The port to listen on (at first 8642)", .max = UINT16_MAX,
     .is_flag_only = true},
    {"remove-data", SETTING_SWITCH, AT(removes_data), NULL, "service",
     "With uninstall: delete the traces, symbol caches and tokens too", .is_flag_only = true},
    {"client", SETTING_TEXT, AT(clients), "NAME", "register",
     "Only this one, found or not: claude-code, claude-desktop, codex, cursor or vscode", .is_list = true,
     .is_flag_only = true},
    {"bridge", SETTING_SWITCH, AT(uses_bridge), NULL, "register",
     "Reach --url through 'etwlens stdio', which uploads local files; --ca-cert implies it", .is_flag_only = true},
    {"remove", SETTING_SWITCH, AT(removes), NULL, "register", "Take the entry out again", .is_flag_only = true},
};

size_t setting_count(void) {
    return COUNT_OF(table) + symbol_option_count;
}

struct setting setting_at(size_t index) {
    if (index < COUNT_OF(table)) {
        return table[index];
    }
    const struct symbol_option *option = &symbol_options[index - COUNT_OF(table)];
    return (struct setting){
        .name = option->name,
        .type = SETTING_SYMBOL,
        .value_name = option->value_name,
        .commands = LOCAL " symbols",
        .help = option->help,
        .is_list = option->kind == SYMBOL_OPTION_LIST,
        .is_secret = option->is_secret,
        .symbol_option = option,
    };
}
