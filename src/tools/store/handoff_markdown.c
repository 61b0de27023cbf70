#include "base/json_reader.h"
#include "base/utf8.h"
#include "store/handoffs.h"
#include "tools/handoff.h"
#include "tools/store/handoff_parts.h"

enum { MAX_COLUMNS = 200, MAX_LISTED_PDBS = 30 };

// Text from a user or a trace stays text: it makes no link, image, tag, mention or new cell.
static void add_escaped(struct text *out, const char *text) {
    for (const char *c = text; *c; c++) {
        if (*c == '\n') {
            text_add(out, "<br>");
        } else if ((unsigned char)*c >= ' ') {
            bool starts_link = strncmp(c, "://", 3) == 0 || (c - text >= 3 && fold_starts_with(c - 3, "www."));
            text_add(out, strchr("\\`*_[]<>|&~#@$", *c) || starts_link ? "\\" : "");
            text_add_char(out, *c);
        } else if (*c == '\t') {
            text_add_char(out, ' ');
        }
    }
}

static void add_value(struct text *out, const cJSON *value) {
    if (cJSON_IsString(value)) {
        add_escaped(out, value->valuestring);
    } else if (cJSON_IsArray(value) || cJSON_IsObject(value)) {
        for (const cJSON *item = value->child; item; item = item->next) {
            bool is_nested = cJSON_IsObject(item) || cJSON_IsArray(item);
            text_add(out, item == value->child ? "" : ", ");
            add_escaped(out, item->string ? item->string : "");
            text_format(out, "%s%s", item->string ? " " : "", is_nested ? "(" : "");
            add_value(out, item);
            text_add(out, is_nested ? ")" : "");
        }
    } else if (value) {
        text_add(out, printed_json(out->arena, value));
    }
}

static bool is_empty(const cJSON *value) {
    return !value || ((cJSON_IsArray(value) || cJSON_IsObject(value)) && !value->child);
}

static void add_fact(struct text *out, const char *label, const cJSON *value) {
    if (!is_empty(value)) {
        text_add(out, "| ");
        add_escaped(out, label);
        text_add(out, " | ");
        add_value(out, value);
        text_add(out, " |\n");
    }
}

static size_t find_columns(const cJSON *rows, const char *names[MAX_COLUMNS]) {
    size_t count = 0;
    for (const cJSON *row = rows->child; row; row = row->next) {
        for (const cJSON *field = cJSON_IsObject(row) ? row->child : NULL; field; field = field->next) {
            size_t at = 0;
            while (at < count && strcmp(names[at], field->string) != 0) {
                at++;
            }
            if (at == count && count < MAX_COLUMNS) {
                names[count++] = field->string;
            }
        }
    }
    return count;
}

// Rows are objects, or arrays whose `columns` are named beside them.
static void add_table(struct text *out, const cJSON *rows, const cJSON *columns, size_t limit) {
    const char *names[MAX_COLUMNS];
    size_t count = find_columns(rows, names);
    for (const cJSON *name = !count && columns ? columns->child : NULL; name && count < MAX_COLUMNS;
         name = name->next) {
        names[count++] = name->valuestring;
    }
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? " | " : "\n| ");
        add_escaped(out, names[i]);
    }
    text_add(out, " |\n|");
    for (size_t i = 0; i < count; i++) {
        text_add(out, "---|");
    }
    const cJSON *row = rows->child;
    for (size_t shown = 0; row && shown < limit; row = row->next, shown++) {
        for (size_t i = 0; i < count; i++) {
            text_add(out, i ? " | " : "\n| ");
            add_value(out, cJSON_IsArray(row) ? cJSON_GetArrayItem(row, (int)i) : json_member(row, names[i]));
        }
        text_add(out, " |");
    }
    text_add(out, "\n");
    if (row) {
        text_format(out, "\nThe JSON form has all %d.\n", cJSON_GetArraySize(rows));
    }
}

static bool is_table(const cJSON *field, const cJSON *columns) {
    return cJSON_IsArray(field) && !is_empty(field->child) &&
           (cJSON_IsObject(field->child) || (cJSON_IsArray(field->child) && columns));
}

static void add_call(struct text *out, const cJSON *call, size_t number) {
    const cJSON *result = json_member(call, "result");
    const cJSON *columns = json_member(result, "columns");
    // The arguments are one line that starts with a brace, so they cannot close the fence.
    text_format(out, "\n## Call %zu: `%s`\n\n```json\n%s\n```\n\n| Field | Value |\n|---|---|\n", number,
                json_member_string(call, "tool"), printed_json(out->arena, json_member(call, "arguments")));
    for (const cJSON *field = result->child; field; field = field->next) {
        if (!is_table(field, columns) && field != columns && strcmp(field->string, "viewUrl") != 0) {
            add_fact(out, field->string, field);
        }
    }
    for (const cJSON *field = result->child; field; field = field->next) {
        if (is_table(field, columns)) {
            text_format(out, "\n**%s**\n", field->string);
            add_table(out, field, columns, SIZE_MAX);
        }
    }
}

static void add_handoff(struct text *out, const cJSON *handoff) {
    static const struct {
        const char *label, *field;
    } facts[] = {
        {"Trace", "path"},           {"SHA-256", "sha256"},          {"Size in bytes", "sizeBytes"},
        {"Machine", "machineName"},  {"System", "osName"},           {"OS build", "osBuild"},
        {"Hardware", "hardware"},    {"Recorded from", "startTime"}, {"Recorded until", "endTime"},
        {"Time range", "timeRange"}, {"Events lost", "eventsLost"},  {"Buffers lost", "buffersLost"},
        {"Complete", "complete"},    {"etwlens", "etwlensVersion"},  {"Made by", "createdBy"},
        {"Made at", "createdAt"},
    };
    text_add(out, "# Handoff: ");
    add_value(out, json_member(handoff, "name"));
    text_add(out, "\n\n**Observation:** ");
    add_value(out, json_member(handoff, "observation"));
    text_format(out,
                "\n\nTo check it, call `verify_handoff` with the `handoffId` `%s`.\n\n| Field | Value |\n|---|---|\n",
                json_member_string(handoff, "handoffId"));
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        add_fact(out, facts[i].label, json_member(handoff, facts[i].field));
    }
    for (const cJSON *note = json_member(handoff, "notes")->child; note; note = note->next) {
        add_fact(out, note->string, note);
    }
    const cJSON *symbols = json_member(handoff, "symbols");
    add_fact(out, "Symbols", json_member(symbols, "configuration"));
    size_t number = 0;
    for (const cJSON *call = json_member(handoff, "calls")->child; call; call = call->next) {
        add_call(out, call, ++number);
    }
    if (is_table(json_member(symbols, "pdbs"), NULL)) {
        text_add(out, "\n## Symbol files\n");
        add_table(out, json_member(symbols, "pdbs"), NULL, MAX_LISTED_PDBS);
    }
}

const char *handoff_render(struct store *store, const struct caller *caller, const char *id, bool as_markdown,
                           struct arena *arena, struct error *err) {
    const char *json = handoff_read(store, caller, id, arena, err);
    if (!json || !as_markdown) {
        return json;
    }
    cJSON *handoff = cJSON_Parse(json);
    struct text out = {.arena = arena};
    if (handoff) {
        add_handoff(&out, handoff);
    }
    cJSON_Delete(handoff);
    if (!out.size || arena->failed) {
        error_set_out_of_memory(err);
        return NULL;
    }
    return out.chars;
}
