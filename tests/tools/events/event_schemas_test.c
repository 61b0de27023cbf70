// Names and fields from TraceLogging metadata and from manifests, sound and broken.
#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

#include "base/platform/file.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "tools/events/event_scenario.h"
#include "trace/schema/catalog.h"

// The GUID of the name "MySource".
static const struct guid my_source = GUID_OF(0xa61ea624, 0x4944, 0x55fc, 0xc2a8, 0x37838829438d);

static struct etl_payload *from_hex(struct etl_builder *etl, const char *hex) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_hex(payload, hex);
    return payload;
}

// `fields` is names and the hex of their types, as in "Size=08 Name=01".
static void add_self_describing(struct etl_builder *etl, int64_t us, const char *fields, const char *payload) {
    struct etl_payload *schema = from_hex(etl, "0000 00");
    etl_put_string(schema, "Typed");
    char name[32];
    char types[32];
    // NOLINTNEXTLINE(cert-err34-c): it reads no number
    for (int size; sscanf(fields, " %31[^=]=%31s%n", name, types, &size) == 2; fields += size) {
        etl_put_string(schema, name);
        etl_put_hex(schema, types);
    }
    schema->bytes.chars[0] = (char)(schema->bytes.size & 0xFF);
    schema->bytes.chars[1] = (char)(schema->bytes.size >> 8);
    etl_add_event(etl, (struct etl_event){.us = us,
                                          .tid = MAIN,
                                          .provider = my_source,
                                          .channel = 11,
                                          .schema = etl_payload_bytes(schema),
                                          .payload = from_hex(etl, payload)});
}

Test(trace_logging, decodes_every_type_arrays_and_nested_structures) {
    static const char *const cases[][3] = {
        {"a=01 b=02 c=16 d=17", "e900 0000 6869 00 0200 4100 0100 42", "{'a': 'é', 'b': 'hi', 'c': 'A', 'd': 'B'}"},
        {"a=03 b=04 c=05 d=06 e=07 f=08", "ff ff feff feff fdffffff fdffffff",
         "{'a': -1, 'b': 255, 'c': -2, 'd': 65534, 'e': -3, 'f': 4294967293}"},
        {"a=09 b=0a c=14 d=15", "fcffffffffffffff ffffffffffffffff 10000000 0000000001000000",
         "{'a': -4, 'b': '18446744073709551615', 'c': '0x10', 'd': '0x100000000'}"},
        {"a=0b b=0c c=0d d=8403 e=0c", "0000c03f 000000000000d0bf 01000000 00 000000000000f87f",
         "{'a': 1.5, 'b': -0.25, 'c': true, 'd': false, 'e': 'NaN'}"},
        {"a=0e b=19 c=0f d=10", "0200 abcd 0100 ef 24a61ea64449fc55c2a837838829438d 0010000000000000",
         "{'a': 'abcd', 'b': 'ef', 'c': 'a61ea624-4944-55fc-c2a8-37838829438d', 'd': '0x1000'}"},
        {"a=11 b=12 c=13", "01803ed5deb19d01 e807020004001d000100020003000400 010100000000000512000000",
         "{'a': '1970-01-01T00:00:00.0000001Z', 'b': '2024-02-29T01:02:03.004', 'c': 'S-1-5-18'}"},
        {"ip=8808 port=8607 code=870f tagged=8480810102", "7f000001 01bb 05400080 09",
         "{'ip': '127.0.0.1', 'port': 443, 'code': '0x80004005'}"},
        // A fixed array's count is in elements and in the metadata. What follows must still line up.
        {"fixed=280300 after=04", "01000000 02000000 03000000 07", "{'fixed': [1, 2, 3], 'after': 7}"},
        {"some=42 none=48 text=a6020200 after=04", "0200 6100 6200 0000 68006900 07",
         "{'some': ['a', 'b'], 'none': [], 'text': 'hi', 'after': 7}"},
        {"outer=9802 x=04 inner=9801 y=04 after=04", "01 02 03", "{'outer': {'x': 1, 'inner': {'y': 2}}, 'after': 3}"},
        {"list=d802 k=02 v=44 after=04", "0200 6100 0100 05 6200 0000 09",
         "{'list': [{'k': 'a', 'v': [5]}, {'k': 'b', 'v': []}], 'after': 9}"},
        {"custom=6e0200aabb after=04", "0100 cc 07", "{'custom': 'cc', 'after': 7}"},
        {"a=04 a=04 s=9801 a=04 a=04", "01 02 03 04", "{'a': 1, 'a#2': 2, 's': {'a': 3}, 'a#3': 4}"},
        {"lone=01 latin=02", "00d8 0000 e9 00", "{'lone': '\uFFFD', 'latin': 'é'}"},
    };
    struct etl_builder *etl = event_scenario();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add_self_describing(etl, 1 + (int64_t)i, cases[i][0], cases[i][1]);
    }
    const cJSON *answer = ask(etl, "query_events", "{'provider': 'mysource'}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_json(json_at(cJSON_GetArrayItem(json_at(answer, "rows"), (int)i), "fields"), cases[i][2]);
    }
    expect_answer(etl, "query_events", "{'where': ['outer.inner.y = 2']}", "{'totalMatched': 1}");
    expect_answer(etl, "query_events", "{'where': ['list.1.k = b']}", "{'totalMatched': 1}");
    expect_answer(etl, "query_events", "{'where': ['code = 0x80004005']}", "{'totalMatched': 1}");
    etl_builder_destroy(etl);
}

Test(trace_logging, a_bad_event_affects_only_itself_and_is_counted) {
    struct text deep = {.arena = test_arena()};
    for (int i = 0; i < 40; i++) {
        text_add(&deep, "s=9801 ");
    }
    struct etl_builder *etl = event_scenario();
    add_self_describing(etl, 1, "a=04 b=08", "01 0200");
    add_self_describing(etl, 2, "a=04 b=1f c=04", "01 02 03");
    add_self_describing(etl, 3, arena_format(test_arena(), "%s x=04", text_chars(&deep)), "01");
    add_self_describing(etl, 4, "a=04 b=08", "01 02000000");
    const cJSON *answer = ask(etl, "query_events", "{'provider': 'MySource'}");
    expect_json(answer, "{'rows': [{'fields': {'a': 1, 'b': null}, 'payloadHex': '010200'}, "
                        "{'fields': {'a': 1, 'c': null}}, {'payloadHex': '01'}, "
                        "{'fields': {'a': 1, 'b': 2}, 'payloadHex': null}]}");
    cr_expect(has_warning(answer, "short_payload: 1 ") && has_warning(answer, "unreadable_field: 2 "));
    etl_builder_destroy(etl);
}

Test(trace_logging, a_schema_with_too_many_fields_gives_its_first_and_says_so) {
    struct text fields = {.arena = test_arena()};
    struct text payload = {.arena = test_arena()};
    for (int i = 0; i < 1100; i++) {
        text_format(&fields, "f%d=04 ", i);
        text_add(&payload, "07");
    }
    struct etl_builder *etl = event_scenario();
    add_self_describing(etl, 1, fields.chars, payload.chars);
    const cJSON *answer = ask(etl, "query_events", "{'provider': 'MySource'}");
    expect_json(answer, "{'rows': [{'fields': {'f0': 7, 'f1099': null}}]}");
    cr_expect(has_warning(answer, "unreadable_field: 1 "));
    etl_builder_destroy(etl);
}

Test(trace_logging, random_metadata_and_payloads_give_valid_json) {
    uint64_t seed = 11;
    struct etl_builder *etl = event_scenario();
    for (int i = 1; i <= 400; i++) {
        struct text fields = {.arena = test_arena()};
        struct text payload = {.arena = test_arena()};
        for (int field = 0; field < 6; field++) {
            unsigned type = (unsigned)(random_below(&seed, 27) | random_below(&seed, 8) << 5);
            text_format(&fields, "%c=%02x", 'a' + (int)random_below(&seed, 4), type);
            text_format(&fields, type & 0x80 ? "%02x" : "", (unsigned)random_below(&seed, 12));
            text_format(&fields, type & 0x20 ? "%02x00 " : " ", type & 0x40 ? 0 : (unsigned)random_below(&seed, 4));
        }
        for (uint64_t size = random_below(&seed, 120); size--;) {
            text_format(&payload, "%02x", (unsigned)(random_below(&seed, 2) ? 0 : random_below(&seed, 256)));
        }
        add_self_describing(etl, i, text_chars(&fields), text_chars(&payload));
    }
    expect_answer(etl, "query_events", "{'provider': 'MySource', 'top': 1000}",
                  "{'totalMatched': 400, 'rowsOmitted': 0}");
    expect_answer(etl, "find_marker", "{'nameSubstring': 'Typed', 'mode': 'rows', 'top': 1000}", "{'rowsOmitted': 0}");
    etl_builder_destroy(etl);
}

static const char manifest[] =
    "<instrumentationManifest xmlns='http://schemas.microsoft.com/win/2004/08/events'><instrumentation><events>\n"
    "<provider name='MySource' guid='{A61EA624-4944-55FC-C2A8-37838829438D}'>\n"
    "<tasks><task name='Copy' value='1'/></tasks>\n"
    "<maps><valueMap name='Kind'><map value='0x2' message='$(string.two)'/></valueMap>\n"
    "<bitMap name='Bits'><map value='1' message='$(string.read)'/><map value='4' message='Sync'/></bitMap></maps>\n"
    "<templates><template tid='t'><data name='Kind' inType='win:UInt8' map='Kind'/>\n"
    "<data name='Bits' inType='win:UInt8' map='Bits'/><data name='Count' inType='win:UInt8'/>\n"
    "<struct name='Parts' count='Count'><data name='Name' inType='win:AnsiString' length='2'/></struct>\n"
    "<data name='File' inType='win:UnicodeString'/></template></templates>\n"
    "<events><event value='0x7' task='Copy' opcode='win:Start' template='t' message='$(string.copy)'/></events>\n"
    "</provider></events></instrumentation><localization><resources culture='en-US'><stringTable>\n"
    "<string id='two' value='Große'/><string id='read' value='Read'/>\n"
    "<string id='copy' value='Copying %5 (%1) &amp; 100%%'/>\n"
    "</stringTable></resources></localization></instrumentationManifest>\n";

static const char decoded_copy[] =
    "{'warnings': [], 'rows': [{'provider': 'MySource', 'eventName': 'Copy/Start', 'message': 'Copying f (Große) & "
    "100%', "
    "'fields': {'Kind': 'Große', 'Bits': 'Read|Sync|0x8', 'Parts': [{'Name': 'ab'}, {'Name': 'cd'}], 'File': 'f'}}]}";

static void add_copy(struct etl_builder *etl, int64_t us, uint32_t tid) {
    etl_add_event(etl, (struct etl_event){.us = us,
                                          .tid = tid,
                                          .provider = my_source,
                                          .id = 7,
                                          .opcode = 1,
                                          .payload = from_hex(etl, "02 0d 02 6162 6364 6600 0000")});
}

static const char *copy_trace(void) {
    struct etl_builder *etl = event_scenario();
    add_copy(etl, 10, MAIN);
    const char *path = built_trace_path(etl);
    etl_builder_destroy(etl);
    return path;
}

static const cJSON *ask_copy(const char *trace) {
    return ask(trace, "query_events", "{'provider': 'MySource', 'event': '7'}");
}

// Each call gives the server a new folder, with one manifest.
static const char *serve_manifest(const void *bytes, size_t size) {
    static const char *folder;
    static struct schema_library library = {&folder, 1};
    static int count;
    folder = scratch_file(arena_format(test_arena(), "manifests-%d", count++));
    cr_assert(folder_create(folder, &(struct error){0}));
    save_file(arena_format(test_arena(), "%s/my.man", folder), (struct bytes){(const uint8_t *)bytes, size});
    test_services()->schemas = &library;
    return folder;
}

static struct text as_utf16(const char *text, bool is_big_endian) {
    struct etl_payload wide = {.bytes.arena = test_arena()};
    etl_put_wide(&wide, text);
    text_truncate(&wide.bytes, wide.bytes.size - 2);
    for (char *unit = wide.bytes.chars; is_big_endian && unit < wide.bytes.chars + wide.bytes.size; unit += 2) {
        char low = unit[0];
        unit[0] = unit[1];
        unit[1] = low;
    }
    return wide.bytes;
}

Test(manifests, load_in_any_encoding_whatever_they_declare_and_without_a_reload) {
    static const char *const starts[] = {"", "\uFEFF", "<?xml version='1.0' encoding='UTF-16'?>",
                                         "\uFEFF<?xml version='1.0' encoding='utf-8'?>\r\n"};
    const char *trace = copy_trace();
    const cJSON *bare = ask_copy(trace);
    expect_json(bare, "{'rows': [{'eventName': 'EventID(7)', 'payloadHex': '020d026162636466000000'}]}");
    cr_expect(has_warning(bare, "--manifest-dir"));
    for (size_t i = 0; i < 3 * COUNT_OF(starts); i++) {
        struct text text = {.arena = test_arena()};
        text_format(&text, "%s%s", starts[i / 3], manifest);
        text = i % 3 ? as_utf16(text.chars, i % 3 == 2) : text;
        serve_manifest(text.chars, text.size);
        expect_json(ask_copy(trace), decoded_copy);
    }
}

Test(manifests, a_broken_one_is_named_and_spoils_no_other) {
    const char *folder = serve_manifest(manifest, strlen(manifest));
    save_file(arena_format(test_arena(), "%s/cut.man", folder), (struct bytes){(const uint8_t *)manifest, 400});
    const cJSON *answer = ask_copy(copy_trace());
    expect_json(answer, "{'rows': [{'eventName': 'Copy/Start'}]}");
    cr_expect(has_warning(answer, "manifest_not_read: 1 ") && has_warning(answer, "cut.man"));
    cr_expect_not(has_warning(answer, folder));
}

Test(manifests, entities_and_deep_nesting_are_refused) {
    const char *trace = copy_trace();
    const char *own_file = scratch_file("entity.txt");
    save_file(own_file, bytes_of("kept-out"));
    struct text deep = {.arena = test_arena()};
    for (int i = 0; i < 200; i++) {
        text_add(&deep, i < 100 ? "<a>" : "</a>");
    }
    const char *const cases[][2] = {
        {arena_format(test_arena(), "<!DOCTYPE a [<!ENTITY e SYSTEM '%s'>]><a>&e;%s</a>", own_file, manifest), "entit"},
        {arena_format(test_arena(), "<!DOCTYPE a [<!ENTITY e 'x'><!ENTITY f '&e;&e;'>]><a>&f;%s</a>", manifest),
         "entit"},
        {text_chars(&deep), "64"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        serve_manifest(cases[i][0], strlen(cases[i][0]));
        const cJSON *answer = ask_copy(trace);
        expect_json(answer, "{'rows': [{'eventName': 'EventID(7)'}]}");
        cr_expect(has_warning(answer, cases[i][1]) && !strstr(json_text(answer), "kept-out"), "%s", json_text(answer));
    }
}

static void add_to_archive(struct archive *zip, const char *name, struct bytes content) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)content.size);
    cr_assert(archive_write_header(zip, entry) == ARCHIVE_OK &&
              archive_write_data(zip, content.data, content.size) > 0);
    archive_entry_free(entry);
}

Test(manifests, come_with_the_trace_in_its_archive) {
    struct bytes etl;
    cr_assert(whole_file_read(test_arena(), copy_trace(), SIZE_MAX, &etl, &(struct error){0}));
    const char *path = scratch_file("copy.zip");
    struct archive *zip = archive_write_new();
    cr_assert(archive_write_set_format_zip(zip) == ARCHIVE_OK && archive_write_open_filename(zip, path) == ARCHIVE_OK);
    add_to_archive(zip, "run/copy.etl", etl);
    add_to_archive(zip, "run/bin/My.MAN", (struct bytes){(const uint8_t *)manifest, strlen(manifest)});
    archive_write_free(zip);
    expect_json(ask_copy(path), decoded_copy);
}

static void log_manifest(struct etl_builder *etl, int64_t us, uint32_t tid, const char *xml, unsigned chunks_kept) {
    size_t half = strlen(xml) / 2;
    for (unsigned chunk = 0; chunk < chunks_kept; chunk++) {
        struct etl_payload *payload = from_hex(etl, "01 01 00 5b 0200");
        etl_put_u16(payload, (uint16_t)chunk);
        etl_put_bytes(payload, xml + chunk * half, chunk ? strlen(xml) - half : half);
        etl_add_event(etl, (struct etl_event){.us = us + chunk,
                                              .tid = tid,
                                              .provider = my_source,
                                              .id = 0xFFFE,
                                              .opcode = 0xFE,
                                              .task = 0xFFFE,
                                              .payload = payload});
    }
}

Test(manifests, each_process_is_decoded_by_the_one_that_it_logged_even_afterwards) {
    char *renamed = arena_copy(test_arena(), manifest, strlen(manifest));
    strstr(renamed, "name='File'")[6] = 'P';
    struct etl_builder *etl = event_scenario();
    add_copy(etl, 10, MAIN);
    add_copy(etl, 11, TELLER);
    log_manifest(etl, 20, MAIN, manifest, 2);
    log_manifest(etl, 20, TELLER, renamed, 2);
    expect_answer(etl, "query_events", "{'event': 'CopyStart'}",
                  "{'warnings': [], 'rows': [{'fields': {'File': 'f'}}, {'fields': {'Pile': 'f'}}]}");
    expect_answer(etl, "query_events", "{'event': 'CopyStart', 'where': 'Pile = f'}", "{'rows': [{'pid': 200}]}");
    etl_builder_destroy(etl);
}

Test(manifests, a_logged_one_that_lost_a_chunk_is_reported) {
    struct etl_builder *etl = event_scenario();
    log_manifest(etl, 5, MAIN, manifest, 1);
    add_copy(etl, 10, MAIN);
    cr_expect(has_warning(ask_copy(built_trace_path(etl)), "chunks are missing"));
    etl_builder_destroy(etl);
}
