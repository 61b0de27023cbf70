#include "trace/core/scan.h"

#include "base/sort.h"
#include "trace/core/decoder_list.h"
#include "trace/record.h"

struct scanner {
    struct scanned_buffer *buffer;
    struct scan_input input;
};

static uint32_t look_up_kind(struct scanned_buffer *buffer, const struct record *record) {
    struct kind_key key = {record->identity, record->schema.size};
    uint32_t number;
    if (record->schema.size || record->traits.size) {
        text_truncate(&buffer->key, 0);
        text_add_bytes(&buffer->key, &key, sizeof key);
        text_add_bytes(&buffer->key, record->schema.data, record->schema.size);
        text_add_bytes(&buffer->key, record->traits.data, record->traits.size);
        number = string_pool_add(&buffer->kind_keys, buffer->key.chars, buffer->key.size);
    } else {
        number = string_pool_add(&buffer->kind_keys, &key, sizeof key);
    }
    if (number > buffer->kinds.count) {
        ARRAY_PUSH(&buffer->arena, &buffer->kinds,
                   (struct scanned_kind){.rules = record_rules_for(&key.identity),
                                         .decoders = decoders_that_want(&key.identity)});
    }
    return buffer->arena.failed ? NO_ROW : number - 1;
}

// Kernel records are most of a trace, and a few fields tell their kinds apart.
static uint32_t find_kind(struct scanned_buffer *buffer, const struct record *record) {
    const struct event_identity *identity = &record->identity;
    if (identity->format != FORMAT_KERNEL) {
        return look_up_kind(buffer, record);
    }
    uint64_t header = identity->id | (uint64_t)identity->version << 16 | (uint64_t)identity->level << 32 |
                      (uint64_t)identity->pointer_size << 40;
    size_t slot = (header * 0x9e3779b97f4a7c15 >> 40) % COUNT_OF(buffer->recent_hooks);
    if (buffer->recent_hooks[slot].header != header) {
        buffer->recent_hooks[slot].header = header;
        buffer->recent_hooks[slot].kind = look_up_kind(buffer, record);
    }
    return buffer->recent_hooks[slot].kind;
}

static const uint8_t *field_bytes(const struct record *record, struct field_place place, size_t size) {
    size_t offset = place.bytes + (size_t)place.pointers * record->identity.pointer_size;
    return place.exists && offset + size <= record->payload.size ? record->payload.bytes + offset : NULL;
}

static uint32_t id_field(const struct record *record, struct field_place place) {
    const uint8_t *bytes = field_bytes(record, place, sizeof(uint32_t));
    return bytes ? load_le32(bytes) : UNKNOWN_ID;
}

static void mention(struct scanned_buffer *buffer, uint64_t sort, uint32_t id) {
    if (id != UNKNOWN_ID) {
        ARRAY_PUSH(&buffer->arena, &buffer->mentions, sort << 32 | id);
    }
}

static uint32_t request_part(struct scanner *scanner, struct bytes addresses, unsigned pointer_size, bool has_user) {
    if (!addresses.size) {
        return 0;
    }
    struct part_request request = part_request_for(addresses, pointer_size, has_user);
    unsigned shard = request.shard;
    struct part_requests *requests = &scanner->buffer->requests[shard];
    return ARRAY_PUSH(&scanner->buffer->arena, requests, request) ? (uint32_t)requests->count << PART_SHARD_BITS | shard
                                                                  : 0;
}

static bool is_kernel_address(const struct scanner *scanner, const uint8_t *address, unsigned pointer_size) {
    return (pointer_size == 8 ? load_le64(address) : load_le32(address)) >= scanner->input.kernel_floor;
}

static struct bytes take_addresses(struct cursor *in, size_t count, unsigned pointer_size) {
    return cursor_bytes(in, MIN(MIN(count, cursor_left(in) / pointer_size), PART_MAX_DEPTH) * pointer_size);
}

// Kernel halves repeat far more often than whole stacks do, so the two halves are interned apart.
static void request_halves(struct scanner *scanner, struct bytes addresses, unsigned pointer_size,
                           struct scanned_record *out) {
    size_t split = 0;
    while (split < addresses.size && is_kernel_address(scanner, addresses.data + split, pointer_size)) {
        split += pointer_size;
    }
    out->parts[PART_KERNEL] = request_part(scanner, (struct bytes){addresses.data, split}, pointer_size, false);
    out->parts[PART_USER] =
        request_part(scanner, (struct bytes){addresses.data + split, addresses.size - split}, pointer_size, true);
}

static void scan_stack_item(struct scanner *scanner, const struct record *record, struct scanned_record *out) {
    struct cursor in = cursor_over(record->stack.data, record->stack.size);
    if (record->stack_is_key) {
        out->key = cursor_pointer(&in, record->stack_pointer_size);
        out->has_key = !in.failed;
    } else {
        request_halves(scanner, take_addresses(&in, SIZE_MAX, record->stack_pointer_size), record->stack_pointer_size,
                       out);
    }
}

static int64_t time_of(const struct scanner *scanner, uint64_t ticks) {
    int64_t ns = etl_clock_time(scanner->input.clock, ticks);
    return MAX(ns, 0);
}

// False if the record is damaged.
static bool scan_stack_record(struct scanner *scanner, const struct record *record, struct scanned_record *out) {
    unsigned pointer_size = record->identity.pointer_size;
    struct cursor in = record->payload;
    if (out->role == ROLE_LATE_USER_STACK) {
        return record->stack.size != 0;
    }
    if (out->role == ROLE_CLR_STACK) {
        cursor_skip(&in, 4);
        size_t count = cursor_u32(&in);
        request_halves(scanner, take_addresses(&in, count, pointer_size), pointer_size, out);
        return !in.failed;
    }
    if (out->role == ROLE_KEY_DEFINITION) {
        out->key = cursor_pointer(&in, pointer_size);
        struct bytes addresses = take_addresses(&in, SIZE_MAX, pointer_size);
        bool is_kernel =
            addresses.size && is_kernel_address(scanner, addresses.data + addresses.size - pointer_size, pointer_size);
        bool has_user = false;
        for (size_t at = 0; at < addresses.size && !has_user; at += pointer_size) {
            has_user = !is_kernel_address(scanner, addresses.data + at, pointer_size);
        }
        out->parts[is_kernel ? PART_KERNEL : PART_USER] = request_part(scanner, addresses, pointer_size, has_user);
        return !in.failed;
    }
    out->owner_ns = time_of(scanner, cursor_u64(&in));
    out->pid = cursor_u32(&in);
    out->tid = cursor_u32(&in);
    if (out->role == ROLE_STACK) {
        request_halves(scanner, take_addresses(&in, SIZE_MAX, pointer_size), pointer_size, out);
    } else {
        out->key = cursor_pointer(&in, pointer_size);
    }
    return !in.failed;
}

static void find_ids(const struct record *record, const struct record_rules *rules, struct scanned_record *out) {
    if (rules->ignore_header_ids) {
        out->pid = out->tid = UNKNOWN_ID;
    }
    uint32_t tid = id_field(record, rules->tid);
    if (tid != UNKNOWN_ID && tid != out->tid && (rules->tid_overrides || out->tid == UNKNOWN_ID)) {
        out->tid = tid;
        out->pid = UNKNOWN_ID;
    }
    if (rules->pid.exists) {
        out->pid = id_field(record, rules->pid);
    }
}

static void scan_event(struct scanner *scanner, const struct record *record, const struct scanned_kind *kind,
                       struct scanned_record *out) {
    enum { COMPACT_TIDS_AT = 8, COMPACT_TIDS = 16 };
    struct scanned_buffer *buffer = scanner->buffer;
    unsigned pointer_size = record->identity.pointer_size;
    find_ids(record, &kind->rules, out);
    if (out->role == ROLE_THREAD_END) {
        out->key = id_field(record, kind->rules.other_tid);
    } else {
        mention(buffer, 0, id_field(record, kind->rules.other_tid));
    }
    mention(buffer, MENTIONED_PID, id_field(record, kind->rules.other_pid));
    for (unsigned i = 0; out->role == ROLE_COMPACT_SWITCHES && i <= COMPACT_TIDS; i++) {
        struct field_place place = {true, (uint8_t)(COMPACT_TIDS_AT + 4 * i), 0};
        mention(buffer, 0, i < COMPACT_TIDS ? id_field(record, place) : 0); // the idle thread is never in the list
    }
    const uint8_t *address = field_bytes(record, kind->rules.own_address, pointer_size);
    if (address) {
        out->parts[PART_OWN] = request_part(scanner, (struct bytes){address, pointer_size}, pointer_size,
                                            !is_kernel_address(scanner, address, pointer_size));
    }
    if (kind->decoders && ARRAY_RESERVE(&buffer->arena, &buffer->payloads, record->payload.size)) {
        out->payload_at = (uint32_t)buffer->payloads.count;
        out->payload_size = (uint16_t)record->payload.size;
        if (record->payload.bytes) {
            memcpy(buffer->payloads.items + out->payload_at, record->payload.bytes, out->payload_size);
        }
        buffer->payloads.count += out->payload_size;
    }
}

static void scan_record(struct scanner *scanner, const struct record *record, uint32_t offset, int64_t ns) {
    struct scanned_buffer *buffer = scanner->buffer;
    uint32_t kind_number = find_kind(buffer, record);
    if (kind_number == NO_ROW || !ARRAY_RESERVE(&buffer->arena, &buffer->records, 1)) {
        return;
    }
    struct scanned_kind *kind = &buffer->kinds.items[kind_number];
    if (!kind->count++) {
        ARRAY_PUSH(&buffer->arena, &buffer->kinds_seen, kind_number);
        kind->first_ns = kind->last_ns = ns;
    }
    kind->first_ns = MIN(kind->first_ns, ns);
    kind->last_ns = MAX(kind->last_ns, ns);

    struct scanned_record *out = &buffer->records.items[buffer->records.count];
    *out = (struct scanned_record){.ns = ns,
                                   .pid = record->pid,
                                   .tid = record->tid,
                                   .kind = kind_number,
                                   .offset = offset,
                                   .role = kind->rules.role};
    if (record->stack.size && (out->role < ROLE_STACK || out->role == ROLE_LATE_USER_STACK)) {
        scan_stack_item(scanner, record, out);
    }
    if (out->role < ROLE_STACK) {
        scan_event(scanner, record, kind, out);
    } else if (!scan_stack_record(scanner, record, out)) {
        kind->damaged++;
        return;
    }
    buffer->records.count++;
}

static int compare_times(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct scanned_record *)a)->ns, ((const struct scanned_record *)b)->ns);
}

static void reset(struct scanned_buffer *buffer) {
    buffer->kind_keys.arena = buffer->key.arena = &buffer->arena;
    for (size_t i = 0; i < buffer->kinds_seen.count; i++) {
        struct scanned_kind *kind = &buffer->kinds.items[buffer->kinds_seen.items[i]];
        kind->count = kind->damaged = 0;
    }
    buffer->records.count = buffer->kinds_seen.count = buffer->payloads.count = buffer->mentions.count = 0;
    for (size_t shard = 0; shard < PART_SHARDS; shard++) {
        buffer->requests[shard].count = 0;
    }
    buffer->out_of_order = buffer->unread_bytes = 0;
}

void scan_buffer(struct scanned_buffer *buffer, const struct scan_input *input) {
    struct scanner scanner = {buffer, *input};
    struct bytes content;
    reset(buffer);
    if (!buffer_read(input->file, &buffer->found->place, buffer->room, &content, &buffer->error)) {
        return;
    }
    enum record_status status = RECORD_STATUS_OK;
    struct record record;
    int64_t previous_ns = buffer->found->first_ns;
    size_t at = BUFFER_HEADER_SIZE;
    for (; at < content.size && !buffer->arena.failed; at += (record.size + 7) & ~(size_t)7) {
        status = record_parse((struct bytes){content.data + at, content.size - at}, &record);
        if (status != RECORD_STATUS_OK) {
            break;
        }
        int64_t ns = record.has_time ? time_of(&scanner, record.ticks) : previous_ns;
        buffer->out_of_order += ns < previous_ns;
        previous_ns = ns;
        scan_record(&scanner, &record, (uint32_t)at, ns);
    }
    // Filler is an end only if it runs on to the end; otherwise it has overwritten records.
    bool ended_well =
        status == RECORD_STATUS_END && memcmp(content.data + at, content.data + at + 1, content.size - at - 1) == 0;
    if (!ended_well && at < buffer->found->place.used_size) {
        buffer->unread_bytes = buffer->found->place.used_size - (uint32_t)at;
    }
    if (buffer->out_of_order) {
        SORT_ARRAY(&buffer->arena, &buffer->records, compare_times, NULL);
    }
    if (buffer->arena.failed) {
        error_set_out_of_memory(&buffer->error);
    }
}

void scan_take_parts(struct scanned_buffer *buffer) {
    for (size_t i = 0; i < buffer->records.count; i++) {
        uint32_t *parts = buffer->records.items[i].parts;
        for (uint32_t *part = parts; part < parts + PARTS_PER_STACK; part++) {
            if (*part) {
                *part = buffer->requests[*part & (PART_SHARDS - 1)].items[(*part >> PART_SHARD_BITS) - 1].part;
            }
        }
    }
}
