#include "base/json_reader.h"
#include "base/platform/system.h"
#include "base/timestamp.h"
#include "store/handoffs.h"
#include "tools/spelling.h"
#include "tools/store/handoff_parts.h"
#include "tools/store/store_tools.h"
#include "tools/tool_args.h"

enum { MAX_CALLS = 50 };

struct draft {
    struct call *call;
    struct trace_listing cited; // the handoff's own trace is first
    struct json_writer calls;
    int64_t start_ns, end_ns;
};

static const char *cite(struct draft *draft, const char *name) {
    struct call *call = draft->call;
    struct trace_entry entry;
    return store_find_trace(call->services->store, call->caller, name, call->arena, &entry, call->err) &&
                   ARRAY_PUSH(call->arena, &draft->cited, entry)
               ? entry.reference
               : NULL;
}

static const struct arg *trace_arg_spelled(const struct tool_args *args, const char *typed) {
    for (const struct arg *arg = args->items; arg->name; arg++) {
        if (arg->type == ARG_TRACE && (spelling_equal(typed, arg->name) || spelling_in_list(typed, arg->aliases))) {
            return arg;
        }
    }
    return NULL;
}

// Each trace gets the name that stays with it, since `tag:nightly` will be another tomorrow.
static const char *lasting_arguments(struct draft *draft, const struct tool *tool, const cJSON *given) {
    struct arena *arena = draft->call->arena;
    struct tool_args declared;
    tool_args_init(&declared, tool);
    struct json_writer out = {.text.arena = arena};
    bool has_path = false;
    json_begin_object(&out, NULL);
    for (const cJSON *value = given ? given->child : NULL; value; value = value->next) {
        const struct arg *arg = cJSON_IsString(value) ? trace_arg_spelled(&declared, value->string) : NULL;
        if (arg && value->valuestring[0]) {
            const char *reference = cite(draft, value->valuestring);
            if (!reference) {
                return NULL;
            }
            json_string(&out, arg->name, reference);
            has_path |= strcmp(arg->name, "path") == 0;
        } else if (!arg && !spelling_equal(value->string, "waitMs")) {
            json_raw(&out, value->string, printed_json(arena, value));
        }
    }
    json_optional_string(&out, "path", has_path ? NULL : draft->call->loaded->reference);
    json_end_object(&out);
    return text_chars(&out.text);
}

static bool blame_call(struct error *err, size_t index) {
    struct error inner = *err;
    *err = (struct error){0};
    return FAIL(err, inner.code ? inner.code : ERROR_CODE_OUT_OF_MEMORY, inner.next_step, "In calls[%zu]: %s", index,
                inner.cause);
}

static bool add_call(struct draft *draft, const cJSON *item, struct tool_answer *answer) {
    struct call *call = draft->call;
    const struct tool *tool = tool_find(json_member_string(item, "tool"), call->err);
    if (!tool) {
        return false;
    }
    if (!(tool->arg_groups & ARGS_TRACE) || tool->effects & (EFFECT_WRITES | EFFECT_DESTROYS | EFFECT_NOT_IDEMPOTENT)) {
        return FAIL(call->err, ERROR_CODE_INVALID_ARGUMENT, "Give only calls that analyse a trace.",
                    "%s cannot be part of a handoff.", tool->name);
    }
    const char *arguments = lasting_arguments(draft, tool, json_member(item, "arguments"));
    const cJSON *parsed = arguments ? call_parse_json(call, arguments) : NULL;
    if (!parsed || !call_tool(call, tool->name, parsed, answer, call->err)) {
        return false;
    }
    draft->start_ns = MIN(draft->start_ns, answer->start_ns);
    draft->end_ns = MAX(draft->end_ns, answer->end_ns);
    json_begin_object(&draft->calls, NULL);
    json_string(&draft->calls, "tool", tool->name);
    json_raw(&draft->calls, "arguments", arguments);
    json_raw(&draft->calls, "result", answer->json);
    json_end_object(&draft->calls);
    return true;
}

static void write_recording(struct json_writer *out, const struct trace *trace) {
    static const char *const architectures[] = {"", "x86", "x64", "arm64"};
    const struct trace_facts *facts = &trace->facts;
    json_optional_string(out, "machineName", trace_text(trace, facts->machine_name));
    json_optional_string(out, "osName", trace_text(trace, facts->os_name));
    json_uint(out, "osBuild", facts->os_build);
    json_optional_string(out, "osBuildText", trace_text(trace, facts->os_build_text));
    json_begin_object(out, "hardware");
    json_optional_string(out, "architecture", architectures[facts->architecture % COUNT_OF(architectures)]);
    json_uint(out, "processorCount", facts->processor_count);
    if (facts->cpu_speed_mhz) {
        json_uint(out, "cpuSpeedMhz", facts->cpu_speed_mhz);
    }
    if (facts->memory_mb) {
        json_uint(out, "memoryMb", facts->memory_mb);
    }
    json_end_object(out);
    json_string(out, "startTime", timestamp_text(facts->start_unix_us).chars);
    json_string(out, "endTime", timestamp_text(facts->start_unix_us + ns_to_us(facts->duration_ns)).chars);
    json_int(out, "durationUs", ns_to_us(facts->duration_ns));
    json_uint(out, "eventsLost", trace->health.events_lost);
    json_uint(out, "buffersLost", trace->health.buffers_lost);
    json_bool(out, "complete", trace_is_complete(trace));
}

// Others will read the handoff, so it may not name a private baseline.
static void write_notes(struct call *call, struct json_writer *out, struct trace_entry entry) {
    struct trace_entry baseline;
    if (entry.baseline[0] && (!store_find_trace(call->services->store, call->caller, entry.baseline, call->arena,
                                                &baseline, &(struct error){0}) ||
                              baseline.is_private)) {
        entry.baseline = "";
    }
    json_begin_object(out, "notes");
    trace_entry_write_notes(out, &entry);
    json_end_object(out);
}

static const char *compose(const struct draft *draft, const char *id, const char *sha256) {
    struct call *call = draft->call;
    const struct trace_entry *entry = &draft->cited.items[0];
    struct scope window = {draft->start_ns, draft->end_ns};
    struct json_writer out = {.text.arena = call->arena};
    json_begin_object(&out, NULL);
    json_string(&out, "handoffId", id);
    json_string(&out, "observation", arg_string(call, "observation"));
    json_string(&out, "createdBy", call->caller->name);
    json_string(&out, "createdAt", timestamp_text(system_unix_us()).chars);
    json_string(&out, "etwlensVersion", ETWLENS_VERSION);
    json_string(&out, "path", entry->reference);
    json_string(&out, "name", entry->name);
    json_string(&out, "sha256", sha256);
    json_uint(&out, "sizeBytes", entry->size);
    write_recording(&out, call->trace);
    write_notes(call, &out, *entry);
    json_begin_object(&out, "timeRange");
    json_int(&out, "startUs", ns_to_us(scope_first_ns(&window, call->trace)));
    json_int(&out, "endUs", ns_to_us(scope_last_ns(&window, call->trace)));
    json_end_object(&out);
    handoff_write_symbols(call, &out, "symbols", call->loaded);
    json_raw(&out, "calls", text_chars(&draft->calls.text));
    json_end_object(&out);
    return text_chars(&out.text);
}

static bool save(struct draft *draft, size_t call_count) {
    struct call *call = draft->call;
    char id[HANDOFF_ID_SIZE];
    const char *sha256 = handoff_sha256(call, &draft->cited.items[0]);
    const char *json = sha256 && random_hex(id, sizeof id, call->err) ? compose(draft, id, sha256) : NULL;
    if (!json || !call_continues(call) ||
        !handoff_save(call->services->store, call->caller, id, json, &draft->cited, call->err)) {
        return false;
    }
    for (size_t i = 0; i < draft->cited.count; i++) {
        if (draft->cited.items[i].is_private) {
            call_warn(call, "private_trace", "%s is private, so others cannot see this handoff while it stays so.",
                      draft->cited.items[i].name);
        }
    }
    json_string(call->out, "handoffId", id);
    json_string(call->out, "sha256", sha256);
    json_uint(call->out, "callCount", call_count);
    if (call->caller->base_url[0]) {
        const char *url = arena_format(call->arena, "%s/handoffs/%s", call->caller->base_url, id);
        json_string(call->out, "url", url);
        json_string(call->out, "markdownUrl", arena_format(call->arena, "%s?format=markdown", url));
    }
    return true;
}

bool answer_create_handoff(struct call *call) {
    const cJSON *calls = arg_json(call, "calls");
    if (cJSON_GetArraySize(calls) > MAX_CALLS) {
        return FAIL(call->err, ERROR_CODE_TOO_LARGE, "Keep the calls that show the finding.",
                    "A handoff holds at most %d calls.", MAX_CALLS);
    }
    struct draft draft = {
        .call = call, .calls.text.arena = call->arena, .start_ns = TIME_LIMIT_NS, .end_ns = -TIME_LIMIT_NS};
    if (!cite(&draft, call->loaded->reference)) {
        return false;
    }
    size_t count = 0;
    json_begin_array(&draft.calls, NULL);
    for (const cJSON *item = calls->child; item; item = item->next, count++) {
        struct tool_answer answer;
        if (!add_call(&draft, item, &answer)) {
            return blame_call(call->err, count);
        }
        if (handoff_must_wait(call, &answer)) {
            return true;
        }
    }
    json_end_array(&draft.calls);
    return save(&draft, count);
}
