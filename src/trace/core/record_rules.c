#include "trace/core/record_rules.h"

#include "trace/providers.h"

static struct field_place at(uint8_t bytes, uint8_t pointers) {
    return (struct field_place){true, bytes, pointers};
}

static bool within(uint16_t hook, uint16_t first, uint16_t last) {
    return hook >= first && hook <= last;
}

static struct record_rules file_rules(uint16_t hook, unsigned version) {
    bool moves_bytes = hook == 0x0443 || hook == 0x0444;
    if (version < 3) { // the tid follows the request packet
        return (struct record_rules){.tid = at(moves_bytes ? 8 : 0, 1)};
    }
    if (hook == 0x0440) {
        return (struct record_rules){.tid = at(0, 2)};
    }
    bool has_extra = within(hook, 0x0445, 0x0447) || within(hook, 0x044A, 0x044B) || hook >= 0x044F;
    return (struct record_rules){.tid = at(moves_bytes ? 8 : 0, has_extra ? 4 : 3)};
}

static struct record_rules disk_rules(uint16_t hook, unsigned version) {
    bool completes = hook <= 0x010B || hook == 0x010E;
    struct record_rules rules = {.role = completes ? ROLE_BYSTANDER : ROLE_EVENT, .tid_overrides = completes};
    if (version >= 3 && completes) {
        rules.tid = hook == 0x010E ? at(16, 1) : at(32, 2);
    } else if (version >= 3) {
        rules.tid = rules.other_tid = at(0, 1);
    }
    return rules;
}

static struct record_rules lifetime_rules(uint16_t hook, unsigned version) {
    if (hook == 0x030A || hook == 0x140A || hook == 0x1402) {
        return (struct record_rules){.other_pid = version ? at(0, 2) : (struct field_place){0}};
    }
    if (hook == 0x1403 || hook == 0x1404) {
        return version ? (struct record_rules){.ignore_header_ids = true, .pid = at(0, 2)} : (struct record_rules){0};
    }
    if (hook == 0x0503 || hook == 0x0504) {
        return (struct record_rules){
            .role = ROLE_BYSTANDER, .ignore_header_ids = true, .pid = at(0, 0), .tid = at(4, 0)};
    }
    // A process rundown's payload is checked only later, so its pid is filled in then.
    return (struct record_rules){.role = ROLE_BYSTANDER, .ignore_header_ids = true};
}

static struct record_rules kernel_rules(uint16_t hook, unsigned version) {
    switch (hook) {
    case 0x0F2E: // samples
    case 0x0F2F:
        return (struct record_rules){.tid_overrides = true, .tid = at(0, 1), .own_address = at(0, 0)};
    case 0x0F32: // interrupts and DPCs
    case 0x0F42:
    case 0x0F43:
    case 0x0F44:
    case 0x0F45:
        return (struct record_rules){.own_address = at(8, 0)};
    case 0x0524:
        return (struct record_rules){.tid_overrides = true, .tid = at(0, 0), .other_tid = at(4, 0)};
    case 0x0525:
        return (struct record_rules){.role = ROLE_COMPACT_SWITCHES};
    case 0x0532:
        return (struct record_rules){.other_tid = at(0, 0)};
    case 0x0502:
        return (struct record_rules){.role = ROLE_THREAD_END, .other_tid = at(4, 0)};
    case 0x0220:
        return (struct record_rules){.tid_overrides = true, .tid = at(16, 2)};
    case 0x0262:
    case 0x0263:
        return (struct record_rules){.other_pid = at(0, 2)};
    case 0x1820:
        return (struct record_rules){.role = ROLE_STACK};
    case 0x1823:
    case 0x1824:
        return (struct record_rules){.role = ROLE_KEY_DEFINITION};
    case 0x1825:
        return (struct record_rules){.role = ROLE_KERNEL_KEY};
    case 0x1826:
        return (struct record_rules){.role = ROLE_USER_KEY};
    default:
        break;
    }
    if (within(hook, 0x0440, 0x0450) && hook != 0x044C && hook != 0x044E) {
        return file_rules(hook, version);
    }
    if (within(hook, 0x010A, 0x010F)) {
        return disk_rules(hook, version);
    }
    if ((within(hook, 0x060A, 0x0622) || within(hook, 0x080A, 0x081B)) && (hook & 0xFF) != 0x11) { // 0x11 is a failure
        return (struct record_rules){.pid = at(0, 0)};
    }
    if (hook < 0x0100 || within(hook, 0x0303, 0x0304) || hook == 0x0327 || within(hook, 0x0503, 0x0504) ||
        hook == 0x030A || hook == 0x140A || within(hook, 0x1402, 0x1404)) {
        return lifetime_rules(hook, version);
    }
    return (struct record_rules){0};
}

struct record_rules record_rules_for(const struct event_identity *identity) {
    enum { CLR_STACK_EVENT = 82, LATE_USER_STACK_EVENT = 18 };
    if (identity->format == FORMAT_KERNEL) {
        return kernel_rules(identity->id, identity->version);
    }
    if (identity->format == FORMAT_MANIFEST && is_from(identity, &clr_provider)) {
        return (struct record_rules){.role = identity->id == CLR_STACK_EVENT ? ROLE_CLR_STACK : ROLE_CLR_EVENT};
    }
    if (is_from(identity, &late_user_stack_provider) && identity->id == LATE_USER_STACK_EVENT) {
        return (struct record_rules){.role = ROLE_LATE_USER_STACK};
    }
    if (is_from(identity, &image_identity_class) || is_from(identity, &system_identity_class) ||
        is_from(identity, &embedded_schema_class)) {
        return (struct record_rules){.role = ROLE_BYSTANDER, .ignore_header_ids = true};
    }
    return (struct record_rules){0};
}
