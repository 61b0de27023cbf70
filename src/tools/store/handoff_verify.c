#include "base/json_reader.h"
#include "store/handoffs.h"
#include "tools/spelling.h"
#include "tools/store/handoff_parts.h"
#include "tools/store/store_tools.h"

enum { MAX_SHOWN_VALUE_SIZE = 1500, OBSERVATION_CHARACTERS = 4000 };

// Fields that tell how and where an answer was given, not what the trace holds.
static const char incidental_fields[] = "warnings viewUrl symbolStatus";

struct difference {
    size_t call;
    const char *tool, *field;
    const cJSON *expected, *actual; // NULL where absent
};

struct call_outcome {
    const cJSON *recorded;
    const char *error;
    bool is_reproduced;
};

struct check {
    struct call *call;
    bool allows_new_fields; // a later version may add fields, but never changes one
    bool resolution_changed;
    ARRAY(struct call_outcome) outcomes;
    ARRAY(struct difference) differences;
};

static bool is_incidental(const cJSON *member) {
    return spelling_in_list(member->string, incidental_fields);
}

static bool is_same(const struct check *check, const cJSON *expected, const cJSON *actual) {
    if (!expected || !actual || expected->type != actual->type) {
        return expected == actual;
    }
    if (cJSON_IsNumber(expected)) {
        return expected->valuedouble == actual->valuedouble;
    }
    if (cJSON_IsString(expected)) {
        return strcmp(expected->valuestring, actual->valuestring) == 0;
    }
    bool is_object = cJSON_IsObject(expected);
    const cJSON *other = actual->child;
    for (const cJSON *item = expected->child; item; item = item->next, other = other ? other->next : NULL) {
        if (!(is_object && is_incidental(item)) &&
            !is_same(check, item, is_object ? json_member(actual, item->string) : other)) {
            return false;
        }
    }
    return !other || (is_object && check->allows_new_fields);
}

static void note_difference(struct check *check, struct difference place, const cJSON *expected, const cJSON *actual) {
    if (!is_same(check, expected, actual)) {
        place.expected = expected;
        place.actual = actual;
        ARRAY_PUSH(check->call->arena, &check->differences, place);
    }
}

static void compare_field(struct check *check, struct difference place, const cJSON *expected, const cJSON *actual) {
    if (!cJSON_IsArray(expected) || !cJSON_IsArray(actual)) {
        note_difference(check, place, expected, actual);
        return;
    }
    const char *list = place.field;
    expected = expected->child;
    actual = actual->child;
    for (size_t row = 0; expected || actual; row++) {
        place.field = arena_format(check->call->arena, "%s[%zu]", list, row);
        note_difference(check, place, expected, actual);
        expected = expected ? expected->next : NULL;
        actual = actual ? actual->next : NULL;
    }
}

static void compare_answers(struct check *check, struct difference place, const cJSON *expected, const cJSON *actual) {
    for (const cJSON *field = expected->child; field; field = field->next) {
        place.field = field->string;
        if (!is_incidental(field)) {
            compare_field(check, place, field, json_member(actual, field->string));
        }
    }
    for (const cJSON *field = actual->child; field && !check->allows_new_fields; field = field->next) {
        place.field = field->string;
        if (!is_incidental(field) && !json_member(expected, field->string)) {
            note_difference(check, place, NULL, field);
        }
    }
    check->resolution_changed |= !is_same(check, json_member(json_member(expected, "stats"), "resolutionRate"),
                                          json_member(json_member(actual, "stats"), "resolutionRate"));
}

// A call that now fails for what it asks is a difference. One that fails for the server's sake proves nothing.
static bool repeat_call(struct check *check, const cJSON *recorded, bool *must_wait) {
    struct call *call = check->call;
    struct difference place = {.call = check->outcomes.count, .tool = json_member_string(recorded, "tool")};
    struct call_outcome outcome = {.recorded = recorded};
    struct tool_answer answer;
    struct error failure = {0};
    if (call_tool(call, place.tool, json_member(recorded, "arguments"), &answer, &failure)) {
        const cJSON *actual = call_parse_json(call, answer.json);
        if (!actual) {
            return fail_out_of_memory(call->err);
        }
        size_t known = check->differences.count;
        *must_wait = handoff_must_wait(call, &answer);
        compare_answers(check, place, json_member(recorded, "result"), actual);
        outcome.is_reproduced = check->differences.count == known;
    } else if (failure.code == ERROR_CODE_INVALID_ARGUMENT || failure.code == ERROR_CODE_NOT_FOUND) {
        outcome.error = arena_string(call->arena, failure.cause);
    } else {
        *call->err = failure;
        return false;
    }
    return ARRAY_PUSH(call->arena, &check->outcomes, outcome);
}

static bool symbols_changed(struct check *check, const cJSON *handoff, const char *path, bool *changed) {
    struct call *call = check->call;
    struct load_wait wait = {.progress = call->progress};
    struct loaded_trace *loaded = store_load_trace(call->services->store, call->caller, path, &wait, call->err);
    if (!loaded) {
        return false;
    }
    struct json_writer now = {.text.arena = call->arena};
    handoff_write_symbols(call, &now, NULL, loaded);
    loaded_trace_release(loaded);
    *changed = !is_same(check, json_member(handoff, "symbols"), call_parse_json(call, text_chars(&now.text)));
    return true;
}

static void write_value(struct call *call, const char *key, const cJSON *value) {
    const char *json = value ? printed_json(call->arena, value) : "";
    if (value && strlen(json) <= MAX_SHOWN_VALUE_SIZE) {
        json_raw(call->out, key, json);
    } else {
        write_shortened(call, key, json, MAX_SHOWN_VALUE_SIZE / 2);
    }
}

static void write_lists(const struct check *check) {
    struct call *call = check->call;
    struct page page = page_side(call, "calls", check->outcomes.count, check->outcomes.count);
    for (size_t i; page_next(&page, &i) && check->outcomes.items;) {
        const struct call_outcome *outcome = &check->outcomes.items[i];
        json_begin_object(call->out, NULL);
        json_string(call->out, "tool", json_member_string(outcome->recorded, "tool"));
        write_value(call, "arguments", json_member(outcome->recorded, "arguments"));
        json_bool(call->out, "reproduced", outcome->is_reproduced);
        json_optional_string(call->out, "error", outcome->error);
        json_end_object(call->out);
    }
    page = page_rows(call, "differences", check->differences.count);
    for (size_t i; page_next(&page, &i) && check->differences.items;) {
        const struct difference *difference = &check->differences.items[i];
        json_begin_object(call->out, NULL);
        json_uint(call->out, "call", difference->call);
        json_string(call->out, "tool", difference->tool);
        json_string(call->out, "field", difference->field);
        write_value(call, "expected", difference->expected);
        write_value(call, "actual", difference->actual);
        json_end_object(call->out);
    }
}

static bool write_verdict(struct check *check, const cJSON *handoff, const struct trace_entry *entry) {
    struct call *call = check->call;
    bool has_other_symbols;
    const char *sha256 = handoff_sha256(call, entry);
    if (!sha256 || !symbols_changed(check, handoff, entry->reference, &has_other_symbols)) {
        return false;
    }
    bool is_reproduced = true;
    for (size_t i = 0; i < check->outcomes.count; i++) {
        is_reproduced &= check->outcomes.items[i].is_reproduced;
    }
    bool is_other_file = strcmp(sha256, json_member_string(handoff, "sha256")) != 0;
    has_other_symbols |= check->resolution_changed && !is_other_file;
    if (has_other_symbols && !is_reproduced) {
        const cJSON *configuration = json_member(json_member(handoff, "symbols"), "configuration");
        call_warn(call, "symbols_changed", "The handoff was made with %.1000s. Match it with set_symbol_path.",
                  configuration ? printed_json(call->arena, configuration) : "no symbols");
    }
    json_bool(call->out, "reproduced", is_reproduced);
    json_bool(call->out, "fileChanged", is_other_file);
    json_bool(call->out, "symbolsChanged", has_other_symbols);
    json_bool(call->out, "versionChanged", check->allows_new_fields);
    json_string(call->out, "handoffId", json_member_string(handoff, "handoffId"));
    json_string(call->out, "path", entry->reference);
    write_shortened(call, "observation", json_member_string(handoff, "observation"), OBSERVATION_CHARACTERS);
    write_lists(check);
    return true;
}

bool answer_verify_handoff(struct call *call) {
    struct store *store = call->services->store;
    const char *id = path_file_name(arg_string(call, "handoffId")); // its URL will do
    const char *json = handoff_read(store, call->caller, arena_format(call->arena, "%.*s", (int)strcspn(id, "?"), id),
                                    call->arena, call->err);
    const cJSON *handoff = json ? call_parse_json(call, json) : NULL;
    struct trace_entry entry;
    if (!handoff) {
        return fail_out_of_memory(call->err);
    }
    if (!store_find_trace(store, call->caller, json_member_string(handoff, "path"), call->arena, &entry, call->err)) {
        error_suggest(call->err, "The handoff needs it there, with the SHA-256 %s.",
                      json_member_string(handoff, "sha256"));
        return false;
    }
    struct check check = {call, strcmp(json_member_string(handoff, "etwlensVersion"), ETWLENS_VERSION) != 0};
    for (const cJSON *recorded = json_member(handoff, "calls")->child; recorded; recorded = recorded->next) {
        bool must_wait = false;
        if (!repeat_call(&check, recorded, &must_wait) || must_wait) {
            return must_wait;
        }
    }
    return write_verdict(&check, handoff, &entry);
}
