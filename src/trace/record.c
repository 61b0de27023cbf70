#include "trace/record.h"

#include "trace/providers.h"

enum { MARKER_EVENT = 0xC0, MARKER_WPP = 0x90 };
enum header_shape { SHAPE_NONE, SHAPE_PERFINFO, SHAPE_SYSTEM, SHAPE_CLASSIC, SHAPE_EVENT };

struct header_kind {
    uint8_t shape, size, pointer_size;
};

static struct header_kind header_kind_of(uint8_t kind) {
    static const struct header_kind kinds[] = {
        [1] = {SHAPE_SYSTEM, 32, 4},    [2] = {SHAPE_SYSTEM, 32, 8},
        [3] = {SHAPE_SYSTEM, 24, 4},    [4] = {SHAPE_SYSTEM, 24, 8}, // compact
        [10] = {SHAPE_CLASSIC, 48, 4},  [20] = {SHAPE_CLASSIC, 48, 8},
        [11] = {SHAPE_CLASSIC, 72, 4},  [21] = {SHAPE_CLASSIC, 72, 8}, // instance
        [16] = {SHAPE_PERFINFO, 16, 4}, [17] = {SHAPE_PERFINFO, 16, 8},
        [18] = {SHAPE_EVENT, 80, 4},    [19] = {SHAPE_EVENT, 80, 8},
    };
    return kind < COUNT_OF(kinds) ? kinds[kind] : (struct header_kind){0};
}

static void set_hook(struct event_identity *identity, uint16_t hook) {
    identity->format = FORMAT_KERNEL;
    identity->id = hook;
    identity->opcode = (uint8_t)hook;
    identity->provider = kernel_class_of_hook(hook);
}

// The caller has checked that `header` holds the whole header.
static void read_hook_header(const uint8_t *header, struct record *record) {
    set_hook(&record->identity, load_le16(header + 6));
    record->identity.version = header[0];
    size_t extras = (header[1] >> 7) + (header[1] & 7U); // a PEBS index and processor counters
    cursor_skip(&record->payload, extras * sizeof(uint64_t));
}

static void read_classic_header(const uint8_t *header, struct record *record) {
    struct event_identity *identity = &record->identity;
    memcpy(&identity->provider, header + 24, sizeof identity->provider);
    identity->format = FORMAT_CLASSIC;
    identity->id = identity->opcode = header[4];
    identity->level = header[5];
    identity->version = load_le16(header + 6);
    int group = kernel_group_of_class(&identity->provider);
    if (group >= 0) {
        set_hook(identity, (uint16_t)(group << 8 | identity->opcode));
    }
}

static void keep_extended_item(uint16_t type, struct cursor data, struct record *record) {
    enum { RELATED_ACTIVITY = 1, STACK_32 = 5, STACK_64 = 6, SCHEMA = 11, TRAITS = 12, KEY_32 = 17, KEY_64 = 18 };
    if (type == RELATED_ACTIVITY) {
        record->related_activity_id = cursor_take(&data, sizeof(struct guid));
    } else if (type == SCHEMA) {
        record->schema = cursor_bytes(&data, data.size);
    } else if (type == TRAITS) {
        record->traits = cursor_bytes(&data, data.size);
    } else if (type == STACK_32 || type == STACK_64 || type == KEY_32 || type == KEY_64) {
        cursor_skip(&data, sizeof(uint64_t)); // the match id
        record->stack = cursor_bytes(&data, cursor_left(&data));
        record->stack_pointer_size = type == STACK_32 || type == KEY_32 ? 4 : 8;
        record->stack_is_key = type >= KEY_32;
    }
}

static void read_event_header(const uint8_t *header, struct record *record) {
    enum { HAS_EXTENDED_ITEMS = 0x01, STRING_ONLY = 0x04, TRACE_MESSAGE = 0x08 };
    uint16_t flags = load_le16(header + 4);
    struct event_identity *identity = &record->identity;
    memcpy(&identity->provider, header + 24, sizeof identity->provider);
    identity->format = flags & TRACE_MESSAGE ? FORMAT_WPP : FORMAT_MANIFEST;
    identity->is_string_only = flags & STRING_ONLY;
    identity->id = load_le16(header + 40);
    identity->version = header[42];
    identity->channel = header[43];
    identity->level = header[44];
    identity->opcode = header[45];
    identity->task = load_le16(header + 46);
    identity->keywords = load_le64(header + 48);
    record->activity_id = header + 64;

    struct cursor *in = &record->payload;
    for (bool more = flags & HAS_EXTENDED_ITEMS; more && !in->failed;) {
        cursor_skip(in, sizeof(uint16_t));
        uint16_t type = cursor_u16(in);
        more = cursor_u16(in) & 1;
        uint16_t size = cursor_u16(in);
        keep_extended_item(type, cursor_split(in, size), record);
        cursor_skip(in, MIN(-size & 7U, cursor_left(in)));
    }
}

static void read_wpp_header(struct record *record) {
    enum { SEQUENCE = 0x01, GUID = 0x02, COMPONENT = 0x04, TIME = 0x08 | 0x10, OWNER = 0x20, POINTER_32 = 0x40 };
    struct cursor *in = &record->payload;
    cursor_skip(in, 4);
    record->identity.format = FORMAT_WPP;
    record->identity.id = cursor_u16(in);
    uint16_t flags = cursor_u16(in);
    record->identity.pointer_size = flags & POINTER_32 ? 4 : 8;
    cursor_skip(in, flags & SEQUENCE ? 4 : 0);
    if (flags & GUID) {
        record->identity.provider = cursor_guid(in);
    } else if (flags & COMPONENT) {
        uint32_t component = cursor_u32(in);
        memcpy(record->identity.provider.bytes, &component, sizeof component);
    }
    record->has_time = flags & TIME;
    record->ticks = record->has_time ? cursor_u64(in) : 0;
    if (flags & OWNER) {
        record->tid = cursor_u32(in);
        record->pid = cursor_u32(in);
    }
}

static void read_header(const uint8_t *header, struct header_kind kind, struct record *record) {
    record->identity.pointer_size = kind.pointer_size;
    record->has_time = true;
    record->ticks = load_le64(header + (kind.shape == SHAPE_PERFINFO ? 8 : 16));
    if (kind.shape != SHAPE_PERFINFO) {
        record->tid = load_le32(header + 8);
        record->pid = load_le32(header + 12);
    }
    if (kind.shape == SHAPE_EVENT) {
        read_event_header(header, record);
    } else if (kind.shape == SHAPE_CLASSIC) {
        read_classic_header(header, record);
    } else {
        read_hook_header(header, record);
    }
}

// Field by field: clearing the whole struct at once costs as much as the rest of the parse.
static void clear(struct record *record) {
    record->identity = (struct event_identity){0};
    record->pid = record->tid = UNKNOWN_ID;
    record->activity_id = record->related_activity_id = NULL;
    record->schema = record->traits = record->stack = (struct bytes){0};
    record->stack_pointer_size = 0;
    record->stack_is_key = false;
}

enum record_status record_parse(struct bytes bytes, struct record *record) {
    if (!bytes.size || (bytes.size >= 4 && load_le32(bytes.data) == UINT32_MAX)) {
        return RECORD_STATUS_END;
    }
    if (bytes.size < 8) {
        return RECORD_STATUS_BAD;
    }
    bool is_wpp = bytes.data[3] == MARKER_WPP;
    struct header_kind kind = header_kind_of(bytes.data[3] == MARKER_EVENT ? bytes.data[2] : 0);
    record->size = load_le16(bytes.data + (kind.shape == SHAPE_PERFINFO || kind.shape == SHAPE_SYSTEM ? 4 : 0));
    if ((!is_wpp && kind.shape == SHAPE_NONE) || record->size < kind.size || record->size > bytes.size) {
        return RECORD_STATUS_BAD;
    }
    clear(record);
    record->payload = cursor_over(bytes.data + kind.size, record->size - kind.size);
    if (is_wpp) {
        read_wpp_header(record);
    } else {
        read_header(bytes.data, kind, record);
    }
    if (record->payload.at) {
        record->payload = cursor_split(&record->payload, cursor_left(&record->payload));
    }
    return record->payload.failed ? RECORD_STATUS_BAD : RECORD_STATUS_OK;
}

bool record_peek_ticks(struct bytes start, uint64_t *ticks) {
    struct record record = {.payload = cursor_over(start.data, start.size)};
    if (start.size >= 4 && start.data[3] == MARKER_WPP) {
        read_wpp_header(&record);
        *ticks = record.ticks;
        return record.ticks != 0;
    }
    uint8_t shape = start.size >= 4 && start.data[3] == MARKER_EVENT ? header_kind_of(start.data[2]).shape : SHAPE_NONE;
    cursor_skip(&record.payload, shape == SHAPE_PERFINFO ? 8 : 16);
    *ticks = cursor_u64(&record.payload);
    return shape != SHAPE_NONE && !record.payload.failed;
}
