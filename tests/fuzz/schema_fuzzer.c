// A manifest or TraceLogging metadata, and a payload for it. The first byte is the payload's size.
#include "fuzz/fuzzing.h"
#include "trace/schema/manifest.h"
#include "trace/schema/payload.h"
#include "trace/schema/trace_logging.h"

static const char manifest[] =
    "<instrumentationManifest><instrumentation><events>"
    "<provider name='P' guid='{00000001-0002-0003-0004-000000000005}'>"
    "<tasks><task name='T' value='1'><opcodes><opcode name='O' value='10'/></opcodes></task></tasks>"
    "<maps><valueMap name='V'><map value='1' message='$(string.one)'/></valueMap>"
    "<bitMap name='B'><map value='0x2' message='two'/></bitMap></maps>"
    "<templates><template tid='t'><data name='n' inType='win:UInt8' map='V'/>"
    "<data name='a' inType='win:UInt16' count='n' map='B' outType='win:HexInt16'/>"
    "<struct name='s' count='2'><data name='b' inType='win:Binary' length='n' outType='win:IPv6'/>"
    "<data name='u' inType='win:UnicodeString'/></struct><data name='g' inType='win:GUID'/>"
    "<data name='f' inType='win:FILETIME'/><data name='i' inType='win:SID'/></template></templates>"
    "<events><event value='1' version='0' task='T' opcode='O' template='t' message='$(string.m)'/></events>"
    "</provider></events></instrumentation><localization><resources culture='en-US'><stringTable>"
    "<string id='one' value='One'/><string id='m' value='%1 and %2!x!%n%%'/></stringTable></resources></localization>"
    "</instrumentationManifest>";

static void add_with_payload(struct arena *arena, const void *schema, size_t size) {
    enum { PAYLOAD_SIZE = 96 };
    uint8_t *seed = ARENA_NEW(arena, uint8_t, 1 + PAYLOAD_SIZE + size);
    seed[0] = PAYLOAD_SIZE;
    seed[1] = 2;
    memcpy(seed + 1 + PAYLOAD_SIZE, schema, size);
    add_seed((struct bytes){seed, 1 + PAYLOAD_SIZE + size});
}

void write_seeds(struct arena *arena) {
    add_with_payload(arena, manifest, sizeof manifest - 1);
    for (uint8_t type = 1; type < 32; type++) { // a structure of a field of that type and an array of them
        const uint8_t metadata[] = {15, 0, 0, 'E', 0, 's', 0, 0x98, 2, 'f', 0, type, 'a', 0, type | 0x40};
        add_with_payload(arena, metadata, sizeof metadata);
    }
}

static void decode(struct arena *arena, const struct event_schema *schema, struct bytes bytes) {
    struct payload payload = {arena};
    struct text scratch = {.arena = arena};
    struct json_writer out = {.text.arena = arena};
    payload_decode(&payload, &schema->layout, bytes, bytes.size % 2 ? 4 : 8);
    json_begin_array(&out, NULL);
    for (const struct value *value = payload_first(&payload); value != payload_end(&payload);
         value = value_next(value)) {
        value_write_json(&out, NULL, value, 64, &scratch);
        value_add_text(&scratch, value);
    }
    json_end_array(&out);
    if (schema->message) {
        payload_add_message(&scratch, &payload, schema->message);
    }
    (void)payload_find(&payload, "s.0.u");
    if (!arena->failed) {
        require_json(text_chars(&out.text));
    }
}

void fuzz(struct arena *arena, struct bytes input) {
    struct cursor in = cursor_over(input.data, input.size);
    struct bytes payload = cursor_bytes(&in, cursor_u8(&in));
    struct bytes description = cursor_bytes(&in, cursor_left(&in));
    if (in.failed) {
        return;
    }
    (void)trace_logging_provider_name(arena, description);
    const struct event_schema *logged = trace_logging_schema(arena, description, 0);
    if (logged) {
        decode(arena, logged, payload);
    }
    struct schema_set set = {arena};
    struct error err = {0};
    REQUIRE(manifest_read(description, NULL, &set, &err) || *err.cause);
    for (size_t i = 0; i < set.schemas.count; i++) {
        decode(arena, set.schemas.items[i], payload);
    }
}
