#include "trace/schema/payload.h"

#include <stdlib.h>

#include "base/utf8.h"

struct walk {
    struct payload *payload;
    const struct field *fields;
    struct cursor in;
    unsigned pointer_size;
    size_t steps_left; // items of no size could otherwise repeat without end
    bool has_stopped;
    uint64_t *numbers; // each field's latest value, for the counts and lengths that refer to it
};

static void stop(struct walk *walk, enum payload_outcome outcome) {
    walk->payload->outcome = outcome;
    walk->has_stopped = true;
}

static void push(struct walk *walk, struct value value) {
    if (!value.field->is_hidden && !ARRAY_PUSH(walk->payload->arena, &walk->payload->values, value)) {
        stop(walk, PAYLOAD_UNREADABLE);
    }
}

// No payload holds more than 65,535 of anything, so a larger extent need only stay too large.
static size_t read_extent(struct walk *walk, struct extent extent, size_t item_size) {
    switch (extent.rule) {
    case EXTENT_IN_FIELD:
        return (size_t)MIN(walk->numbers[extent.value], UINT32_MAX);
    case EXTENT_PREFIXED:
        return cursor_u16(&walk->in);
    case EXTENT_TO_END:
        return cursor_left(&walk->in) / item_size;
    default:
        return extent.value;
    }
}

static struct bytes read_sid(struct cursor *in) {
    size_t count = cursor_left(in) >= 2 ? in->bytes[in->at + 1] : 0;
    return cursor_bytes(in, 8 + 4 * count);
}

// With no user, the kernel logs one zero word in place of the pointers and the SID.
static struct bytes read_token_user(struct cursor *in, unsigned pointer_size) {
    size_t start = 2 * (size_t)pointer_size;
    const uint8_t *bytes = in->bytes + in->at;
    if (cursor_left(in) >= start + 8 && bytes[start] == 1 && bytes[start + 1] <= 15 && !bytes[start + 2]) {
        cursor_skip(in, start);
        return read_sid(in);
    }
    in->failed |= cursor_u32(in) != 0;
    return (struct bytes){bytes, 0};
}

static struct bytes read_bytes(struct walk *walk, const struct field *field) {
    struct cursor *in = &walk->in;
    switch (field->type) {
    case FIELD_UTF16:
        return field->length.rule ? cursor_bytes(in, 2 * read_extent(walk, field->length, 2)) : cursor_wide_string(in);
    case FIELD_ANSI:
        return field->length.rule ? cursor_bytes(in, read_extent(walk, field->length, 1)) : cursor_string(in);
    case FIELD_BINARY: {
        bool is_bare_address = field->display == DISPLAY_IPV6 && !field->length.rule;
        return cursor_bytes(in, is_bare_address ? 16 : read_extent(walk, field->length, 1));
    }
    case FIELD_GUID:
    case FIELD_SYSTEMTIME:
        return cursor_bytes(in, 16);
    case FIELD_SID:
        return read_sid(in);
    case FIELD_TOKEN_USER:
        return read_token_user(in, walk->pointer_size);
    case FIELD_EMPTY:
        return cursor_bytes(in, 0);
    default:
        return cursor_bytes(in, cursor_u16(in));
    }
}

static struct value read_number(struct cursor *in, const struct field *field, unsigned size) {
    struct value value = {.field = field, .kind = VALUE_UNSIGNED};
    const uint8_t *bytes = cursor_take(in, size);
    if (!bytes) {
        return value;
    }
    memcpy(&value.number, bytes, size);
    if (field->type == FIELD_FLOAT) {
        float real;
        memcpy(&real, bytes, sizeof real);
        value.real = real;
    }
    if (field->type == FIELD_FLOAT || field->type == FIELD_DOUBLE) {
        value.kind = VALUE_REAL;
    } else if (field->type == FIELD_INT8 || field->type == FIELD_INT16 || field->type == FIELD_INT32 ||
               field->type == FIELD_INT64) {
        uint64_t sign = UINT64_C(1) << (8 * size - 1);
        value.number = (value.number ^ sign) - sign;
        value.kind = VALUE_SIGNED;
    } else if (field->type == FIELD_UINT16 && field->display == DISPLAY_PORT) {
        value.number = __builtin_bswap16((uint16_t)value.number);
    }
    return value;
}

static unsigned number_size(const struct walk *walk, const struct field *field) {
    return field->type == FIELD_POINTER ? walk->pointer_size : field_number_size(field->type);
}

static void finish_scalar(struct walk *walk, struct value value) {
    if (walk->in.failed) {
        stop(walk, PAYLOAD_SHORT);
        return;
    }
    walk->numbers[value.field - walk->fields] = value.kind <= VALUE_SIGNED ? value.number : 0;
    push(walk, value);
}

static void close_container(struct walk *walk, size_t index) {
    if (index < walk->payload->values.count) {
        walk->payload->values.items[index].descendants = (uint32_t)(walk->payload->values.count - index - 1);
    }
}

static void read_fields(struct walk *walk, const struct field *field, const struct field *end);

static void read_item(struct walk *walk, const struct field *field) {
    unsigned size = number_size(walk, field);
    if (field->type == FIELD_UNKNOWN || !walk->steps_left--) {
        stop(walk, PAYLOAD_UNREADABLE);
    } else if (size) {
        finish_scalar(walk, read_number(&walk->in, field, size));
    } else if (field->type == FIELD_BITS) {
        uint64_t bits = walk->numbers[field->bits_of] >> field->first_bit & ((UINT64_C(1) << field->bit_count) - 1);
        finish_scalar(walk, (struct value){.field = field, .kind = VALUE_UNSIGNED, .number = bits});
    } else if (field->type == FIELD_STRUCT) {
        size_t index = walk->payload->values.count;
        push(walk, (struct value){.field = field, .kind = VALUE_STRUCT});
        read_fields(walk, field + 1, field + 1 + field->descendants);
        close_container(walk, index);
    } else {
        finish_scalar(walk, (struct value){.field = field, .kind = VALUE_BYTES, .bytes = read_bytes(walk, field)});
    }
}

// An array of characters is a string, and one of bytes may be an address.
static bool is_one_value(const struct field *field, unsigned size) {
    return (field->display == DISPLAY_TEXT && (size == 1 || size == 2)) ||
           (size == 1 && (field->display == DISPLAY_IPV6 || field->display == DISPLAY_SOCKET_ADDRESS));
}

static void read_array(struct walk *walk, const struct field *field) {
    unsigned size = number_size(walk, field);
    size_t count = read_extent(walk, field->count, MAX(size, 1));
    if (walk->in.failed || is_one_value(field, size)) {
        struct bytes bytes = cursor_bytes(&walk->in, count * size);
        finish_scalar(walk, (struct value){.field = field, .kind = VALUE_BYTES, .bytes = bytes});
        return;
    }
    size_t index = walk->payload->values.count;
    push(walk, (struct value){.field = field, .kind = VALUE_ARRAY});
    for (size_t i = 0; i < count && !walk->has_stopped; i++) {
        read_item(walk, field);
    }
    close_container(walk, index);
}

static void read_fields(struct walk *walk, const struct field *field, const struct field *end) {
    for (; field < end && !walk->has_stopped; field += 1 + field->descendants) {
        walk->numbers[field - walk->fields] = 0;
        if (field->is_optional && !cursor_left(&walk->in)) {
            stop(walk, PAYLOAD_WHOLE);
        } else if (!field->count.rule) {
            read_item(walk, field);
        } else if (walk->steps_left--) {
            read_array(walk, field);
        } else {
            stop(walk, PAYLOAD_UNREADABLE);
        }
    }
}

void payload_decode(struct payload *payload, const struct layout *layout, struct bytes bytes, unsigned pointer_size) {
    uint64_t numbers[SCHEMA_MAX_FIELDS];
    memset(numbers, 0, layout->count * sizeof *numbers);
    struct walk walk = {
        .payload = payload,
        .fields = layout->fields,
        .in = cursor_over(bytes.data, bytes.size),
        .pointer_size = pointer_size == 4 ? 4 : 8,
        .steps_left = 2 * layout->count + 2 * (bytes.size + 1) * (SCHEMA_MAX_DEPTH + 1),
        .numbers = numbers,
    };
    payload->values.count = 0;
    payload->outcome = PAYLOAD_WHOLE;
    if (layout->count) {
        read_fields(&walk, layout->fields, layout->fields + layout->count);
    }
    payload->rest = (struct bytes){walk.in.bytes + walk.in.at, walk.in.size - walk.in.at};
}

// What follows a name at the start of a path: "" or the text after its dot. NULL if the path does not start with it.
static const char *after_name(const char *path, const char *name) {
    if (!fold_starts_with(path, name)) {
        return NULL;
    }
    const char *rest = path + strlen(name);
    if (*rest == '.' && rest[1]) {
        return rest + 1;
    }
    return *rest ? NULL : rest;
}

static const char *after_index(const char *path, size_t *index) {
    char *end;
    *index = (size_t)strtoull(path, &end, 10);
    return end == path ? NULL : after_name(end, "");
}

static const struct value *find_among(const struct value *value, const struct value *end, const char *path);

static const struct value *find_inside(const struct value *value, const char *path) {
    if (!*path) {
        return value;
    }
    const struct value *end = value_next(value);
    if (value->kind != VALUE_ARRAY) {
        return find_among(value + 1, end, path);
    }
    size_t index;
    const char *rest = after_index(path, &index);
    const struct value *item = value + 1;
    for (; rest && item < end && index; index--) {
        item = value_next(item);
    }
    return rest && item < end ? find_inside(item, rest) : NULL;
}

static const struct value *find_among(const struct value *value, const struct value *end, const char *path) {
    for (; value != end; value = value_next(value)) {
        const char *rest = after_name(path, value->field->name);
        const struct value *found = rest ? find_inside(value, rest) : NULL;
        if (found) {
            return found;
        }
    }
    return NULL;
}

const struct value *payload_find(const struct payload *payload, const char *path) {
    return find_among(payload_first(payload), payload_end(payload), path);
}

bool layout_has(const struct layout *layout, const char *path) {
    for (size_t i = 0; i < layout->count; i += 1U + layout->fields[i].descendants) {
        const struct field *field = &layout->fields[i];
        const char *rest = field->is_hidden ? NULL : after_name(path, field->name);
        size_t index;
        if (rest && *rest && field->count.rule) {
            rest = after_index(rest, &index);
        }
        if (rest && (!*rest || layout_has(&(struct layout){field + 1, field->descendants}, rest))) {
            return true;
        }
    }
    return false;
}
