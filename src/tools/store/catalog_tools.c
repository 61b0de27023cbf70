#include "base/timestamp.h"
#include "base/utf8.h"
#include "store/upload.h"
#include "tools/call.h"
#include "tools/store/store_tools.h"

enum { LISTED_NOTE_CHARACTERS = 200 };

static void shorten_notes(struct arena *arena, struct trace_entry *entry) {
    for (enum note note = 0; note < NOTE_COUNT; note++) {
        const char *text = entry->notes[note];
        size_t size = utf8_prefix_size(text, LISTED_NOTE_CHARACTERS);
        entry->notes[note] = text[size] ? arena_format(arena, "%.*s…", (int)size, text) : text;
    }
}

static bool answer_list_traces(struct call *call) {
    struct trace_listing listing;
    if (!store_list_traces(call->services->store, call->caller, arg_text(call, "search"), call->arena, &listing,
                           call->err)) {
        return false;
    }
    if (listing.is_partial) {
        call_warn(call, "listing_partial",
                  "Some files under the trace roots are not listed: a folder could not be read, or there are more than "
                  "%d entries or %d levels. They can still be named by path.",
                  ROOT_SCAN_MAX_ENTRIES, ROOT_SCAN_MAX_DEPTH);
    }
    if (!listing.count) {
        call_warn(call, "no_traces", "No trace %s. %s", arg_text(call, "search") ? "matches the search" : "is listed",
                  call->caller->reads_any_file ? "Any file can be named by its path."
                                               : "create_upload_url gives the command that sends one.");
    }
    json_uint(call->out, "totalCount", listing.count);
    struct page page = page_rows(call, "traces", listing.count);
    for (size_t i; page_next(&page, &i);) {
        if (listing.count > 1) {
            shorten_notes(call->arena, &listing.items[i]);
        }
        json_begin_object(call->out, NULL);
        trace_entry_write(call->out, &listing.items[i]);
        json_end_object(call->out);
    }
    return true;
}

static enum flag_change flag_argument(const struct call *call, const char *name) {
    if (!arg_has(call, name)) {
        return FLAG_KEEP;
    }
    return arg_bool(call, name) ? FLAG_SET : FLAG_CLEAR;
}

static bool answer_annotate_trace(struct call *call) {
    struct tag_list tags = {0};
    const cJSON *given = arg_json(call, "tags");
    for (const cJSON *tag = given ? given->child : NULL; tag; tag = tag->next) {
        const char *text = tag->valuestring + (fold_starts_with(tag->valuestring, "tag:") ? 4 : 0);
        if (text[0]) {
            ARRAY_PUSH(call->arena, &tags, text);
        }
    }
    struct annotation annotation = {
        .baseline = arg_string(call, "baseline"),
        .tags = given ? &tags : NULL,
        .pinned = flag_argument(call, "pinned"),
        .private = flag_argument(call, "private"),
    };
    for (enum note note = 0; note < NOTE_COUNT; note++) {
        annotation.notes[note] = arg_string(call, note_name(note));
    }
    struct trace_entry entry;
    if (!call_continues(call) || !store_annotate_trace(call->services->store, call->caller, arg_string(call, "path"),
                                                       &annotation, call->arena, &entry, call->err)) {
        return false;
    }
    if (entry.has_team_copy) {
        call_warn(call, "team_copy", "Someone else has uploaded the same bytes, and the team still sees their copy.");
    }
    trace_entry_write(call->out, &entry);
    return true;
}

static bool answer_delete_trace(struct call *call) {
    struct store *store = call->services->store;
    struct trace_entry entry;
    bool is_still_listed;
    if (!store_find_trace(store, call->caller, arg_string(call, "path"), call->arena, &entry, call->err) ||
        !store_delete_trace(store, call->caller, entry.reference, &is_still_listed, call->err)) {
        return false;
    }
    if (is_still_listed) {
        call_warn(call, "team_copy", "Someone else has uploaded the same bytes, so the trace stays listed as theirs.");
    }
    json_string(call->out, "traceId", entry.reference);
    json_string(call->out, "name", entry.name);
    json_bool(call->out, "deleted", true);
    return true;
}

// Double quotes are the one kind that sh, cmd and PowerShell share, and they do not tame these characters.
static bool is_safe_in_quotes(const char *text) {
    for (const char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ' || strchr("\"$`%!{}[]", *c) || (*c == '\\' && !c[1]) ||
            strncmp(c, "\xE2\x80", 2) == 0) { // PowerShell takes curly quotes for quotes
            return false;
        }
    }
    return true;
}

static bool answer_create_upload_url(struct call *call) {
    struct store *store = call->services->store;
    if (!call->caller->base_url[0]) {
        return FAIL(call->err, ERROR_CODE_INVALID_ARGUMENT, "Give the file's own path to any tool.",
                    "There is nothing to upload to: etwlens is running on this machine, and reads files in place.");
    }
    const char *file = arg_text(call, "name");
    struct upload_request request = {
        .name = file, .sha256 = arg_text(call, "sha256"), .is_private = arg_bool(call, "private")};
    struct upload_ticket ticket;
    if (!upload_ticket_create(store, call->caller, &request, (unsigned)arg_int(call, "expiresInSeconds"), &ticket,
                              call->err)) {
        return false;
    }
    // curl adds the file's name to a URL that ends in a slash.
    const char *url = arena_format(call->arena, "%s/upload/%s/", call->caller->base_url, ticket.secret);
    json_string(call->out, "url", url);
    json_string(
        call->out, "curl",
        arena_format(call->arena, "curl -sS -T \"%s\" \"%s\"", file && is_safe_in_quotes(file) ? file : "FILE", url));
    json_string(call->out, "expiresAt", timestamp_text(ticket.expires_unix_us).chars);
    if (store_get_options(store)->max_upload) {
        json_uint(call->out, "maxBytes", store_get_options(store)->max_upload);
    }
    json_string(call->out, "nextStep",
                "Run it where the file is (curl.exe in PowerShell). It needs no token, works once, and prints the "
                "traceId to give as path.");
    return true;
}

const struct tool catalog_tools[] = {
    {
        .name = "list_traces",
        .title = "List traces",
        .description = "Lists the ETW traces on this server, uploads and files, most recently used first. Each `path` "
                       "names one to the other tools.",
        .details = "`traces[]{path, traceId?, name, sizeBytes, sha256?, owner?, uploadedAt or modifiedAt, lastUsedAt, "
                   "loaded, pinned, private, baseline?, tags}` with each note that is set, and `totalCount`. Notes are "
                   "cut at 200 characters unless one trace alone is listed. Each word of `search` must be in a name, "
                   "path, owner, note or tag, or begin a hash; `tag:NAME` matches that tag alone.",
        .arg_groups = ARGS_PAGING,
        .args = ARGS({"search", ARG_STRING, "Words in the name, notes or tags", .aliases = "query"}),
        .handler = answer_list_traces,
        .example = "{\"search\": \"slow start\"}",
        .is_core = true,
    },
    {
        .name = "create_upload_url",
        .title = "Upload a trace",
        .description = "Gives a one-time URL and the curl line that sends a trace file (.etl or an archive) from your "
                       "machine to this server.",
        .details = "`url`, `curl`, `expiresAt` and `maxBytes?`. `PUT` the bytes to the URL, with no token. It works "
                   "until an upload succeeds, it expires, or the token that made it is revoked. Only a server has it.",
        .role = ROLE_WRITER,
        .effects = EFFECT_WRITES | EFFECT_NOT_IDEMPOTENT,
        .args = ARGS({"name", ARG_STRING, "The file's name or path on your machine", .aliases = "file fileName"},
                     {"private", ARG_BOOL, "Hide it from the team", .fallback = "false"},
                     {"sha256", ARG_STRING, "Refuse bytes with another hash", .is_unlisted = true},
                     {"expiresInSeconds", ARG_INT, "Time in which the upload must begin", .fallback = "3600", .min = 1,
                      .max = 86400, .is_unlisted = true}),
        .handler = answer_create_upload_url,
        .example = "{\"name\": \"C:/traces/slow-start.etl\"}",
        .is_core = true,
    },
    {
        .name = "annotate_trace",
        .title = "Keep notes on a trace",
        .description = "Stores a trace's notes, tags and baseline, and pins it or makes it private. What is left out "
                       "stays; an empty value clears.",
        .details =
            "Returns the trace as `list_traces` does. Any writer may change notes; `pinned` and `private` belong "
            "to the uploader and to admins. `tag:NAME` then names the newest trace with that tag.",
        .role = ROLE_WRITER,
        .effects = EFFECT_WRITES,
        .args =
            ARGS(NAMED_TRACE_ARG, {"symptom", ARG_STRING, "What is slow"},
                 {"successCriterion", ARG_STRING, "What would count as fixed"},
                 {"reproductionSteps", ARG_STRING, "How to repeat it", .aliases = "reproSteps"},
                 {"workloadVersion", ARG_STRING, "Build that was traced"},
                 {"powerState", ARG_STRING, "Power plan, AC or battery"}, {"captureProfile", ARG_STRING, "WPR profile"},
                 {"captureMode", ARG_STRING, "File or memory"}, {"ticket", ARG_STRING, "Bug id or link"},
                 {"tags", ARG_STRING, "Replaces all tags", .is_list = true},
                 {"baseline", ARG_STRING, "Trace to compare with", .aliases = "baselinePath baselineTrace"},
                 {"pinned", ARG_BOOL, "Keep it from retention"}, {"private", ARG_BOOL, "Hide it from the team"}),
        .handler = answer_annotate_trace,
        .example = "{\"path\": \"app.etl\", \"symptom\": \"Start takes 9 s\", \"tags\": [\"nightly\"]}",
    },
    {
        .name = "delete_trace",
        .title = "Delete an upload",
        .description = "Removes an upload for good, with its index, exports and handoffs.",
        .details =
            "`traceId`, `name` and `deleted`. A writer deletes their own uploads and an admin anyone's, pinned or "
            "not. A file under a trace root is never deleted.",
        .role = ROLE_WRITER,
        .effects = EFFECT_WRITES | EFFECT_DESTROYS | EFFECT_NOT_IDEMPOTENT,
        .args = ARGS(NAMED_TRACE_ARG),
        .handler = answer_delete_trace,
        .example = "{\"path\": \"9f86d081884c7d659a2feaa0c55ad015\"}",
    },
    {0},
};
