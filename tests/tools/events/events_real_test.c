// Event counts, names and fields on the public traces, against TraceEvent's answers and Microsoft's own dumps.
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "support/answers.h"
#include "trace/schema/catalog.h"

// These are folded into the events that own them, so only find_marker counts them.
static bool is_stack_record(const cJSON *provider, const cJSON *kind) {
    return strcmp(string_at(provider, "guid"), "def2fe46-7bd6-4b80-bd94-f57fe20d0ce3") == 0 ||
           (json_at(kind, "name") && strcmp(string_at(kind, "name"), "ClrStack/Walk") == 0);
}

static int64_t id_of(const cJSON *kind) {
    return int_at(kind, json_at(kind, "id") ? "id" : json_at(kind, "message") ? "message" : "opcode");
}

// TraceEvent leaves the opcode out of a TraceLogging event's name.
static int64_t count_of_name(const cJSON *counts, const char *name, int64_t opcode) {
    const char *suffix = standard_opcode_name((unsigned)opcode);
    const cJSON *row = row_named(counts, "key", suffix ? arena_format(test_arena(), "%s/%s", name, suffix) : name);
    return row ? int_at(row, "count") : 0;
}

static void check_provider(const char *trace, const cJSON *provider) {
    const char *guid = string_at(provider, "guid");
    const cJSON *found = ask(real_trace(trace), "find_marker", "{'nameSubstring': '%s', 'top': 1000}", guid);
    const cJSON *by_id =
        ask(real_trace(trace), "query_events", "{'provider': '%s', 'groupBy': '$eventId', 'top': 1000}", guid);
    cr_expect_eq(int_at(found, "totalMatched"), int_at(provider, "count"), "%s: %s", trace, guid);
    cr_expect_eq(sum_of(json_at(found, "counts"), "count"), int_at(provider, "count"), "%s: %s", trace, guid);
    const cJSON *kind;
    cJSON_ArrayForEach(kind, json_at(provider, "kinds")) {
        int64_t count;
        if (json_at(kind, "traceLogging")) {
            count = count_of_name(json_at(found, "counts"), string_at(kind, "name"), id_of(kind));
        } else if (is_stack_record(provider, kind)) {
            count = int_at(find_row(json_at(found, "counts"), "{'eventId': %" PRId64 "}", id_of(kind)), "count");
        } else {
            const cJSON *group = find_row(json_at(by_id, "groups"), "{'key': '%" PRId64 "'}", id_of(kind));
            count = group ? int_at(group, "count") : 0;
        }
        cr_expect(json_at(kind, "traceLogging") || !json_at(kind, "name") ||
                      row_named(json_at(found, "counts"), "key", string_at(kind, "name")),
                  "%s: nothing is named %s", trace, string_at(kind, "name"));
        cr_expect_eq(count, int_at(kind, "count"), "%s: %s has %" PRId64 " of %s", trace, guid, count, json_text(kind));
    }
}

// TraceEvent keeps only letters, digits and '_' of a field's name.
static const cJSON *field_named(const cJSON *fields, const char *name) {
    const cJSON *field;
    cJSON_ArrayForEach(field, fields) {
        struct text plain = {.arena = test_arena()};
        for (const char *c = field->string; *c; c++) {
            text_add_bytes(&plain, c, *c == '_' || (*c >= '0' && *c <= '9') || ((*c | 32) >= 'a' && (*c | 32) <= 'z'));
        }
        if (fold_equal(text_chars(&plain), name)) {
            return field;
        }
    }
    return NULL;
}

// Decimal with or without commas, or hex.
static bool to_bits(const char *text, uint64_t *bits) {
    struct text digits = {.arena = test_arena()};
    for (const char *c = text; *c; c++) {
        text_add_bytes(&digits, c, *c != ',');
    }
    char *end;
    *bits = strtoull(text_chars(&digits), &end, fold_starts_with(text, "0x") ? 16 : 10);
    return digits.size && !*end;
}

// TraceEvent reads unsigned numbers as signed ones, and signed bytes as unsigned.
static bool is_same_number(uint64_t ours, uint64_t theirs) {
    for (unsigned width = 8; width < 64; width *= 2) {
        uint64_t sign = UINT64_C(1) << (width - 1);
        uint64_t low = MIN(ours, theirs);
        if (low < 2 * sign && MAX(ours, theirs) == (low ^ sign) - sign) {
            return true;
        }
    }
    return ours == theirs;
}

static const char *plain_text(const cJSON *value) {
    return cJSON_IsString(value) ? value->valuestring : json_text(value);
}

struct tally {
    size_t events, equal, named; // the last are a name or an address on one side, and a number on the other
};

static void compare_decoded(const cJSON *ours, const cJSON *theirs, const char *where, struct tally *tally) {
    if (cJSON_IsArray(theirs) || cJSON_IsObject(theirs)) {
        int index = 0;
        for (const cJSON *item = theirs->child; item; item = item->next) {
            const cJSON *own = item->string ? field_named(ours, item->string) : cJSON_GetArrayItem(ours, index++);
            cr_assert(own, "%s: no %s in %s", where, item->string ? item->string : "item", json_text(ours));
            compare_decoded(own, item, where, tally);
        }
        cr_expect(!cJSON_IsArray(theirs) || cJSON_GetArraySize(ours) == index, "%s: %s", where, json_text(ours));
        return;
    }
    const char *own = plain_text(ours);
    const char *other = plain_text(theirs);
    other += fold_starts_with(other, "hex:") ? 4 : 0;
    uint64_t own_bits;
    uint64_t other_bits;
    bool is_time = strlen(other) == 19 && other[10] == 'T'; // given there to the second
    bool is_number = to_bits(other, &other_bits) && (cJSON_IsNumber(theirs) || other[1] == 'x');
    bool is_equal = strcmp(own, other) == 0 || (is_time && fold_starts_with(own, other)) ||
                    (is_number && to_bits(own, &own_bits) && is_same_number(own_bits, other_bits)) ||
                    (is_number && strlen(own) == 1 && (uint8_t)*own == other_bits);
    bool is_address = fold_starts_with(plain_text(theirs), "hex:") && strchr(own, ':');
    bool is_named = !is_equal && (is_address || (is_number && !to_bits(own, &own_bits)));
    cr_expect(is_equal || is_named, "%s: %s is %s, not %s", where, theirs->string, own, other);
    tally->equal += is_equal;
    tally->named += is_named;
}

static void check_decoded_events(const char *trace, const cJSON *provider, struct tally *tally) {
    const cJSON *event;
    const cJSON *earlier = NULL;
    int repeats = 0;
    cJSON_ArrayForEach(event, json_at(provider, "events")) {
        int64_t us = int_at(event, "timeUs");
        const cJSON *rows = json_at(
            ask(real_trace(trace), "query_events",
                "{'provider': '%s', 'event': %s, 'startUs': %" PRId64 ", 'endUs': %" PRId64 ", 'fieldMaxChars': 0}",
                string_at(provider, "guid"),
                json_at(event, "id") ? arena_format(test_arena(), "'%" PRId64 "'", int_at(event, "id"))
                                     : quoted(string_at(event, "name")),
                MAX(us - 1, 0), us + 1),
            "rows");
        bool is_repeat = earlier && us - int_at(earlier, "timeUs") <= 1 &&
                         strcmp(string_at(earlier, "name"), string_at(event, "name")) == 0;
        repeats = is_repeat ? repeats + 1 : 0;
        earlier = event;
        const cJSON *row = cJSON_GetArrayItem(rows, MIN(repeats, cJSON_GetArraySize(rows) - 1));
        const char *where = arena_format(test_arena(), "%s at %" PRId64, trace, us);
        cr_assert(row, "%s: no %s", where, string_at(event, "name"));
        cr_expect_str_eq(string_at(row, "provider"), string_at(provider, "provider"));
        expect_json(row, arena_format(test_arena(), "{'pid': %" PRId64 ", 'level': %" PRId64 ", 'payloadHex': null}",
                                      int_at(event, "pid"), int_at(event, "level")));
        compare_decoded(json_at(row, "fields"), json_at(event, "fields"), where, tally);
        tally->events++;
    }
}

// As TraceEvent prints it: flags with commas, and times as "20/07/29 00:07:03.356".
static const char *in_dump_form(const char *own) {
    if (strlen(own) > 19 && own[4] == '-' && own[10] == 'T') {
        return arena_format(test_arena(), "%.2s/%.2s/%.2s %s", own + 2, own + 5, own + 8, own + 11);
    }
    struct text text = {.arena = test_arena()};
    for (; *own; own++) {
        text_add_bytes(&text, *own == '|' ? ", " : own, *own == '|' ? 2 : 1);
    }
    return text_chars(&text);
}

// TraceEvent reads the first five wrongly, masks the next, and prints the others in ways of its own.
static bool is_known_to_differ(const char *event, const char *field) {
    static const char *const known[][2] = {
        {"SystemConfig/IRQ", "IRQNum"},
        {"SystemConfig/PnP", "PdoName"},
        {"SystemConfig/Services", "ProcessName"},
        {"SystemConfig/NIC", "PhysicalAddr"},
        {"PrimitiveTypesTest", "system_time_type"},
        {"File/Create", "CreateOptions"},
        {"File/Create", "FileName"},
        {"KernelEnableParameters", "keywords"},
        {"KernelEnableParameters", "stacks"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (fold_ends_with(event, known[i][0]) && strcmp(field, known[i][1]) == 0) {
            return true;
        }
    }
    return false;
}

// Returns the differences, over the fields that both have. A dump cuts long values short.
static const char *compare_dumped(const cJSON *row, const char *event, const char *fields, struct tally *tally) {
    struct text faults = {.arena = test_arena()};
    for (const char *at = fields; strchr(at, '=') && strstr(strchr(at, '='), "; "); at = strstr(at, "; ") + 2) {
        const char *key = arena_format(test_arena(), "%.*s", (int)strcspn(at, "="), at);
        at = strchr(at, '=') + 1;
        const char *other = arena_format(test_arena(), "%.*s", (int)(strstr(at, "; ") - at), at);
        const cJSON *field = field_named(json_at(row, "fields"), key);
        if (!field || is_known_to_differ(event, key)) {
            continue;
        }
        const char *own = in_dump_form(field->valuestring);
        uint64_t own_bits;
        uint64_t other_bits;
        bool is_own_number = to_bits(own, &own_bits);
        bool is_other_number = to_bits(other, &other_bits);
        if (fold_equal(own, other) || (is_own_number && is_other_number && is_same_number(own_bits, other_bits)) ||
            (fold_ends_with(other, "...") &&
             fold_starts_with(own, arena_format(test_arena(), "%.*s", (int)strlen(other) - 3, other)))) {
            tally->equal++;
        } else if (is_own_number != is_other_number && *own && *other) {
            tally->named++;
        } else {
            text_format(&faults, "%s is %.60s, not %s. ", key, own, other);
        }
    }
    return text_chars(&faults);
}

// "EVENT 31.552: Provider/Task/Opcode PID=4; TID=-1; ...; DataLen=64; size=65,652; ". Events may share a microsecond.
static void check_dumped_event(const char *trace, char *line, struct tally *tally) {
    char *name = strstr(line, ": ");
    char *header = strstr(line, " PID=");
    cr_assert(name && header);
    const char *fields = strstr(strstr(header, "DataLen="), "; ") + 2;
    *name = *header = '\0';
    name += 2;
    *strchr(line, '.') = ',';
    uint64_t us;
    cr_assert(to_bits(line + strlen("EVENT "), &us));
    const cJSON *answer =
        ask(real_trace(trace), "find_marker",
            "{'nameSubstring': %s, 'mode': 'rows', 'startUs': %" PRIu64 ", 'endUs': %" PRIu64 ", 'top': 20}",
            quoted(strchr(name, '/') + 1), MAX(us, 1) - 1, us + 1);
    const char *faults = "There is no such event.";
    for (const cJSON *row = json_at(answer, "rows")->child; row && *faults; row = row->next) {
        struct tally with_row = *tally;
        faults = compare_dumped(row, name, fields, &with_row);
        *tally = *faults ? *tally : with_row;
    }
    cr_expect(!*faults, "%s: %s at %" PRIu64 ": %s", trace, name, us, faults);
    tally->events++;
}

static void check_dump(const char *path, const char *trace, struct tally *tally) {
    gzFile file = gzopen(path, "r");
    static char line[1 << 16];
    cr_assert(file);
    while (gzgets(file, line, sizeof line)) {
        if (fold_starts_with(line, "EVENT ")) {
            check_dumped_event(trace, line, tally);
        }
    }
    gzclose(file);
}

Test(events_real, counts_names_and_fields_equal_microsofts) {
    static const char *const dumped[] = {"net452-x64", "net45-x86-ngen", "gc-events", "gc-rundown", "primitive-types"};
    struct tally decoded = {0};
    struct tally dumps = {0};
    for (const char *const *trace = real_traces; *trace; trace++) {
        const cJSON *expected = expected_answers(*trace);
        const cJSON *provider;
        cJSON_ArrayForEach(provider, json_at(expected, "events.providers")) {
            check_provider(*trace, provider);
        }
        cJSON_ArrayForEach(provider, json_at(expected, "decodedEvents")) {
            check_decoded_events(*trace, provider, &decoded);
        }
        for (size_t i = 0; i < COUNT_OF(dumped); i++) {
            if (strcmp(dumped[i], *trace) == 0) {
                check_dump(shared_file(arena_format(test_arena(), "traces/baselines/%s.txt.gz", *trace)), *trace,
                           &dumps);
            }
        }
    }
    // So that a comparison that skipped most fields could not pass.
    cr_expect(decoded.events == 67 && decoded.equal >= 200 && decoded.named <= 20, "%zu events, %zu equal, %zu named",
              decoded.events, decoded.equal, decoded.named);
    cr_expect(dumps.events == 1058 && dumps.equal >= 5000 && dumps.named <= 100, "%zu events, %zu equal, %zu named",
              dumps.events, dumps.equal, dumps.named);
}

static void use_public_manifests(void) {
    static const char *folder;
    static struct schema_library library = {&folder, 1};
    folder = shared_file("traces/manifests");
    test_services()->schemas = &library;
}

Test(events_real, manifests_decode_every_event_of_their_traces) {
    static const char *const providers[][2] = {{"http-server", "microsoft-windows-httpservice"},
                                               {"kernel-network", "Microsoft-Windows-Kernel-Network"},
                                               {"process", "{22FB2CD6-0E7B-422B-A0C7-2FAD1FD0E716}"},
                                               {"winrm", "Microsoft-Windows-WinRM"}};
    use_public_manifests();
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        const cJSON *answer = ask(real_trace(providers[i][0]), "query_events",
                                  "{'provider': '%s', 'groupBy': 'activityId'}", providers[i][1]);
        expect_json(answer, "{'warnings': []}");
        cr_expect_eq(int_at(answer, "totalMatched"),
                     int_at(expected_answers(providers[i][0]), "events.providers.0.count"));
    }
    // The payload's last string has no terminator.
    const cJSON *parse = ask(real_trace("http-server"), "query_events", "{'event': 'Parse', 'top': 1}");
    expect_json(parse, "{'totalMatched': 291, 'rows': [{'fields': {'Url': 'http://georgis2:80/windir.txt'}}]}");
    cr_expect(strstr(string_at(parse, "rows.0.message"), "http://georgis2:80/windir.txt"));
}

Test(events_real, events_without_a_schema_show_their_bytes) {
    const cJSON *wpp =
        ask(real_trace("wpp-types"), "query_events", "{'provider': '4857fab7-1162-3184-360b-cdd863ddf4ea'}");
    expect_json(wpp, "{'totalMatched': 5, 'rows': [{'eventName': 'Message(10)', 'eventId': 10, 'fields': {}}, '...']}");
    cr_expect(*string_at(wpp, "rows.0.payloadHex") && json_at(wpp, "rows.0.tid") && has_warning(wpp, "TMF"));

    const cJSON *shell =
        ask(real_trace("powershell"), "find_marker", "{'nameSubstring': 'powershell', 'mode': 'rows'}");
    expect_json(shell, "{'totalMatched': 112}");
    cr_expect(has_warning(shell, "--manifest-dir"));
    const char *const fields[] = {"eventId", "level", "keywords", "pid", "threadId", "activityId", "payloadHex"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        cr_expect(json_at(json_at(shell, "rows.0"), fields[i]), "%s", fields[i]);
    }
}

Test(events_real, processes_are_listed_without_kernel_events) {
    cr_expect(find_row(json_at(ask(real_trace("process"), "list_processes", "{}"), "rows"),
                       "{'pid': 2880, 'name': 'OUTLOOK'}"));
    expect_answer(real_trace("gc-rundown"), "list_processes", "{}", "{'rows': [{'pid': 179596, 'name': 'CoreLab'}]}");
    // Its runtime logged an empty command line and no module.
    expect_answer(real_trace("gc-events"), "list_processes", "{}",
                  "{'rows': [{'pid': 179596, 'name': 'Process(179596)'}]}");
}

Test(events_real, stack_tools_count_the_runtimes_allocation_ticks) {
    const char *trace = real_trace("net452-x64");
    const char *events = "'providerName': 'microsoft-windows-dotnetruntime', 'eventNameSubstring': 'allocationtick'";
    const cJSON *top = ask(trace, "generic_event_top_stacks", "{%s, 'top': 1000}", events);
    expect_json(top,
                "{'totalEventCount': 10382, 'topEventNames': [{'eventName': 'GC/AllocationTick', 'count': 10382}]}");
    cr_expect_eq(sum_of(json_at(top, "rows"), "exclusiveCount"), 10382);
    const cJSON *around = ask(trace, "generic_event_caller_callee", "{%s, 'function': %s, 'top': 1000}", events,
                              quoted(string_at(top, "rows.0.function")));
    cr_expect_eq(sum_of(json_at(around, "callers"), "inclusiveMetric"), int_at(top, "rows.0.inclusiveCount"));
    const cJSON *stacks = ask(trace, "query_events", "{'event': 'StackWalk'}");
    cr_expect(has_warning(stacks, "stack_records") && !has_warning(stacks, "no_events_in_scope"));
    const cJSON *bytes = ask(trace, "query_events", "{'event': 'GC/AllocationTick', 'field': 'AllocationAmount64'}");
    cr_expect_eq(int_at(bytes, "groups.0.sum"), int_at(expected_answers("net452-x64"), "dotnet.allocationBytes"));
}
