// How answers and SQL spell the values of the I/O tables.
#include <stdio.h>
#include <string.h>

#include "trace/io_tables.h"

const char *file_operation_name(enum file_operation operation) {
    static const char *const names[FILE_OP_COUNT] = {
        "Read",      "Write",  "Create", "Cleanup",   "Close",   "Flush",     "SetInfo",
        "QueryInfo", "Delete", "Rename", "FSControl", "DirEnum", "DirNotify",
    };
    return operation < FILE_OP_COUNT ? names[operation] : "?";
}

const char *disk_operation_name(enum disk_operation operation) {
    return operation == DISK_OP_READ ? "Read" : operation == DISK_OP_WRITE ? "Write" : "Flush";
}

const char *registry_operation_name(enum registry_operation operation) {
    static const char *const names[] = {
        [REGISTRY_CREATE] = "Create",
        [REGISTRY_OPEN] = "Open",
        [REGISTRY_DELETE] = "Delete",
        [REGISTRY_QUERY] = "Query",
        [REGISTRY_SET_VALUE] = "SetValue",
        [REGISTRY_DELETE_VALUE] = "DeleteValue",
        [REGISTRY_QUERY_VALUE] = "QueryValue",
        [REGISTRY_LIST_KEYS] = "EnumerateKey",
        [REGISTRY_LIST_VALUES] = "EnumerateValueKey",
        [REGISTRY_QUERY_VALUES] = "QueryMultipleValue",
        [REGISTRY_SET_INFO] = "SetInformation",
        [REGISTRY_FLUSH] = "Flush",
        [REGISTRY_VIRTUALIZE] = "Virtualize",
        [REGISTRY_CLOSE] = "Close",
        [REGISTRY_SET_SECURITY] = "SetSecurity",
        [REGISTRY_QUERY_SECURITY] = "QuerySecurity",
    };
    return operation < COUNT_OF(names) && names[operation] ? names[operation] : "?";
}

const char *interrupt_kind_name(enum interrupt_kind kind) {
    static const char *const names[] = {"DPC", "TimerDPC", "ThreadedDPC", "ISR"};
    return kind < COUNT_OF(names) ? names[kind] : "?";
}

enum { IPV6_GROUPS = 8 };

static unsigned ipv6_group(const uint8_t *address, size_t index) {
    return (unsigned)address[2 * index] << 8 | address[2 * index + 1];
}

// The first of the longest runs of zero groups. A lone zero is no run.
static size_t longest_zero_run(const uint8_t *address, size_t *length) {
    size_t start = IPV6_GROUPS;
    *length = 1;
    for (size_t i = 0, run = 0; i < IPV6_GROUPS; i++) {
        run = ipv6_group(address, i) ? 0 : run + 1;
        if (run > *length) {
            start = i + 1 - run;
            *length = run;
        }
    }
    return start;
}

struct address_text net_address_text(const uint8_t address[16], bool is_ipv6) {
    static const uint8_t mapped_prefix[12] = {[10] = 0xFF, 0xFF};
    struct address_text text = {{0}};
    if (!is_ipv6 || memcmp(address, mapped_prefix, sizeof mapped_prefix) == 0) {
        const uint8_t *four = is_ipv6 ? address + sizeof mapped_prefix : address;
        snprintf(text.chars, sizeof text.chars, "%s%u.%u.%u.%u", is_ipv6 ? "::ffff:" : "", four[0], four[1], four[2],
                 four[3]);
        return text;
    }
    size_t run_length;
    size_t run_start = longest_zero_run(address, &run_length);
    size_t size = 0;
    for (size_t i = 0; i < IPV6_GROUPS; i++) {
        if (i == run_start) {
            size += (size_t)snprintf(text.chars + size, sizeof text.chars - size, "::");
            i += run_length - 1;
        } else {
            const char *separator = size && text.chars[size - 1] != ':' ? ":" : "";
            size += (size_t)snprintf(text.chars + size, sizeof text.chars - size, "%s%x", separator,
                                     ipv6_group(address, i));
        }
    }
    return text;
}
