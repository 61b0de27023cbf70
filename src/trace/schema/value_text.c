// Decoded values as text and as JSON.
#include "trace/schema/payload.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/guid.h"
#include "base/hex.h"
#include "base/sid.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "trace/io_tables.h"

static void add_ip_address(struct text *out, const void *bytes, bool is_ipv6) {
    uint8_t address[16] = {0};
    memcpy(address, bytes, is_ipv6 ? 16 : 4);
    text_add(out, net_address_text(address, is_ipv6).chars);
}

static void add_socket_address(struct text *out, struct bytes bytes) {
    enum { FAMILY_IPV4 = 2, FAMILY_IPV6 = 23 };
    struct cursor in = cursor_over(bytes.data, bytes.size);
    unsigned family = cursor_u16(&in);
    unsigned port = cursor_be16(&in);
    bool is_ipv6 = family == FAMILY_IPV6;
    cursor_skip(&in, is_ipv6 ? 4 : 0);
    const uint8_t *address = cursor_take(&in, is_ipv6 ? 16 : 4);
    if (!address || (!is_ipv6 && family != FAMILY_IPV4)) {
        text_add_hex(out, bytes);
        return;
    }
    text_add(out, is_ipv6 ? "[" : "");
    add_ip_address(out, address, is_ipv6);
    text_format(out, "%s:%u", is_ipv6 ? "]" : "", port);
}

// It does not say which zone it is in.
static void add_system_time(struct text *out, const uint8_t *time) {
    text_format(out, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", load_le16(time), load_le16(time + 2), load_le16(time + 6),
                load_le16(time + 8), load_le16(time + 10), load_le16(time + 12), load_le16(time + 14));
}

static void add_file_time(struct text *out, uint64_t time) {
    text_add(out, timestamp_text(timestamp_from_filetime(time)).chars);
    text_truncate(out, out->size - 1);
    text_format(out, "%uZ", (unsigned)(time % 10));
}

static void add_bytes_value(struct text *out, const struct value *value) {
    enum field_type type = value->field->type;
    enum field_display display = value->field->display;
    struct bytes bytes = value->bytes;
    if (value_is_text(value)) {
        text_add(out, value->prefix ? value->prefix : "");
        bool is_wide = type == FIELD_UTF16 || type == FIELD_COUNTED_UTF16 || field_number_size(type) == 2;
        (is_wide ? text_add_utf16 : text_add_ansi)(out, bytes);
    } else if (type == FIELD_GUID) {
        struct cursor in = cursor_over(bytes.data, bytes.size);
        struct guid guid = cursor_guid(&in);
        text_add(out, guid_text(&guid).chars);
    } else if (type == FIELD_SYSTEMTIME) {
        add_system_time(out, bytes.data);
    } else if (type == FIELD_SID || type == FIELD_TOKEN_USER) {
        text_add_sid(out, bytes);
    } else if (display == DISPLAY_SOCKET_ADDRESS) {
        add_socket_address(out, bytes);
    } else if ((display == DISPLAY_IPV6 && bytes.size == 16) || (display == DISPLAY_IPV4 && bytes.size == 4)) {
        add_ip_address(out, bytes.data, display == DISPLAY_IPV6);
    } else {
        text_add_hex(out, bytes);
    }
}

bool value_is_text(const struct value *value) {
    enum field_type type = value->field->type;
    return value->kind == VALUE_BYTES &&
           (type == FIELD_UTF16 || type == FIELD_ANSI || type == FIELD_COUNTED_UTF16 || type == FIELD_COUNTED_ANSI ||
            (field_number_size(type) && value->field->display == DISPLAY_TEXT));
}

// The fewest digits that give the same number back.
static void add_real(struct text *out, const struct value *value) {
    bool is_float = value->field->type == FIELD_FLOAT;
    if (!isfinite(value->real)) {
        text_add(out, isnan(value->real) ? "NaN" : value->real < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char digits[40] = "";
    for (int precision = is_float ? 6 : 15; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, value->real);
        if ((is_float ? strtof(digits, NULL) : strtod(digits, NULL)) == value->real) {
            break;
        }
    }
    text_add(out, digits);
}

// A signed number without the bits that widening it added.
static uint64_t stored_bits(const struct value *value) {
    unsigned size = field_number_size(value->field->type);
    return size && size < 8 ? value->number & ((UINT64_C(1) << 8 * size) - 1) : value->number;
}

static const char *mapped_name(const struct value *value) {
    const char *name = value_map_name(value->field->map, value->number);
    return name ? name : value_map_name(value->field->map, stored_bits(value));
}

static void add_bit_names(struct text *out, const struct value_map *map, uint64_t bits) {
    uint64_t unnamed = bits;
    for (const struct value_name *item = map->items; item < map->items + map->count; item++) {
        if ((item->value & unnamed) && (item->value & bits) == item->value) {
            text_format(out, "%s%s", unnamed == bits ? "" : "|", item->name);
            unnamed &= ~item->value;
        }
    }
    if (unnamed || !bits) {
        text_format(out, "%s0x%" PRIX64, unnamed == bits ? "" : "|", unnamed);
    }
}

enum number_form { AS_DECIMAL, AS_HEX, AS_BOOL, AS_NAME, AS_BIT_NAMES, AS_CHARACTER, AS_IPV4, AS_TIME };

static enum number_form form_of(const struct value *value) {
    const struct field *field = value->field;
    unsigned size = field_number_size(field->type);
    if (field->map && mapped_name(value)) {
        return AS_NAME;
    }
    if (field->map && field->map->is_bits) {
        return AS_BIT_NAMES;
    }
    if (field->type == FIELD_FILETIME) {
        return AS_TIME;
    }
    if (field->type == FIELD_BOOL32 || field->display == DISPLAY_BOOL) {
        return AS_BOOL;
    }
    if (field->display == DISPLAY_TEXT && (size == 1 || size == 2)) {
        return AS_CHARACTER;
    }
    if (field->display == DISPLAY_IPV4 && size == 4) {
        return AS_IPV4;
    }
    bool is_hex = field->type == FIELD_POINTER || field->type == FIELD_HEX32 || field->type == FIELD_HEX64;
    return field->display == DISPLAY_HEX || (is_hex && field->display != DISPLAY_DECIMAL) ? AS_HEX : AS_DECIMAL;
}

static void add_integer(struct text *out, const struct value *value) {
    uint64_t bits = stored_bits(value);
    switch (form_of(value)) {
    case AS_DECIMAL:
        text_format(out, value->kind == VALUE_SIGNED ? "%" PRId64 : "%" PRIu64, value->number);
        break;
    case AS_HEX:
        text_format(out, "0x%" PRIX64, bits);
        break;
    case AS_BOOL:
        text_add(out, bits ? "true" : "false");
        break;
    case AS_NAME:
        text_add(out, mapped_name(value));
        break;
    case AS_BIT_NAMES:
        add_bit_names(out, value->field->map, bits);
        break;
    case AS_CHARACTER:
        text_add_utf16(out, (struct bytes){(const uint8_t *)&bits, 2});
        break;
    case AS_IPV4:
        add_ip_address(out, &bits, false);
        break;
    case AS_TIME:
        add_file_time(out, bits);
        break;
    }
}

static void add_scalar(struct text *out, const struct value *value) {
    if (value->kind == VALUE_BYTES) {
        add_bytes_value(out, value);
    } else if (value->kind == VALUE_REAL) {
        add_real(out, value);
    } else {
        add_integer(out, value);
    }
}

void text_cut_with_ellipsis(struct text *text, size_t max_chars) {
    size_t size = max_chars && text->size > max_chars ? utf8_prefix_size(text->chars, max_chars) : text->size;
    if (size < text->size) {
        text_truncate(text, size);
        text_add(text, "…");
    }
}

// JavaScript would round a larger one.
static bool is_exact_in_json(const struct value *value) {
    uint64_t magnitude = value->kind == VALUE_SIGNED && (int64_t)value->number < 0 ? -value->number : value->number;
    return magnitude <= UINT64_C(1) << 53;
}

static void write_scalar(struct json_writer *out, const char *key, const struct value *value, size_t max_chars,
                         struct text *scratch) {
    text_truncate(scratch, 0);
    add_scalar(scratch, value);
    bool is_integer = value->kind <= VALUE_SIGNED;
    bool is_bare = is_integer ? form_of(value) == AS_BOOL || (form_of(value) == AS_DECIMAL && is_exact_in_json(value))
                              : value->kind == VALUE_REAL && isfinite(value->real);
    if (is_bare) {
        json_raw(out, key, text_chars(scratch));
    } else {
        text_cut_with_ellipsis(scratch, max_chars);
        json_string(out, key, text_chars(scratch));
    }
}

void value_write_json(struct json_writer *out, const char *key, const struct value *value, size_t max_chars,
                      struct text *scratch) {
    if (value->kind < VALUE_ARRAY) {
        write_scalar(out, key, value, max_chars, scratch);
        return;
    }
    bool is_array = value->kind == VALUE_ARRAY;
    size_t limit = out->text.size + (max_chars ? ARRAY_TEXT_FACTOR * max_chars : MESSAGE_MAX_SIZE * (size_t)4);
    (is_array ? json_begin_array : json_begin_object)(out, key);
    for (const struct value *item = value + 1; item < value_next(value); item = value_next(item)) {
        if (is_array && out->text.size > limit) {
            json_string(out, NULL, "…");
            break;
        }
        value_write_json(out, is_array ? NULL : item->field->name, item, max_chars, scratch);
    }
    (is_array ? json_end_array : json_end_object)(out);
}

void value_add_text(struct text *out, const struct value *value) {
    if (value->kind < VALUE_ARRAY) {
        add_scalar(out, value);
        return;
    }
    struct arena arena = {0};
    struct json_writer json = {.text.arena = &arena};
    value_write_json(&json, NULL, value, 0, &(struct text){.arena = &arena});
    text_add(out, text_chars(&json.text));
    out->arena->failed |= arena.failed;
    arena_deinit(&arena);
}

// "%2" or "%2!d!". One that names no field stays as it is.
static const char *add_insert(struct text *out, const struct payload *payload, const char *insert) {
    size_t number = (size_t)(insert[1] - '0');
    const char *end = insert + 2;
    if (*end >= '0' && *end <= '9') {
        number = 10 * number + (size_t)(*end++ - '0');
    }
    size_t format_size = *end == '!' ? strspn(end + 1, "0123456789.*#-+IhlwcdiuxXosSpfgG") : 0;
    end += format_size && end[format_size + 1] == '!' ? format_size + 2 : 0;
    const struct value *value = payload_first(payload);
    for (; value != payload_end(payload) && number > 1; number--) {
        value = value_next(value);
    }
    if (value == payload_end(payload)) {
        text_add_bytes(out, insert, (size_t)(end - insert));
    } else {
        value_add_text(out, value);
    }
    return end;
}

void payload_add_message(struct text *out, const struct payload *payload, const char *message) {
    static const char escapes[] = "nrtb%.! ";
    static const char meanings[] = "\n\r\t %.! ";
    size_t start = out->size;
    for (const char *at = message; *at && out->size - start < MESSAGE_MAX_SIZE && !out->arena->failed;) {
        const char *escape = at[0] == '%' && at[1] ? strchr(escapes, at[1]) : NULL;
        if (escape) {
            text_add_char(out, meanings[escape - escapes]);
            at += 2;
        } else if (at[0] == '%' && at[1] == '0') {
            break;
        } else if (at[0] == '%' && at[1] >= '1' && at[1] <= '9') {
            at = add_insert(out, payload, at);
        } else {
            size_t size = 1 + strcspn(at + 1, "%");
            text_add_bytes(out, at, size);
            at += size;
        }
    }
    while (out->size > start && strchr(" \r\n", out->chars[out->size - 1])) {
        text_truncate(out, out->size - 1);
    }
}
