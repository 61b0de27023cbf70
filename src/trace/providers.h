// The providers and event classes that the loader itself knows.
#pragma once

#include "trace/event_tables.h"

extern const struct guid clr_provider;
extern const struct guid clr_rundown_provider;
extern const struct guid kernel_process_provider; // Microsoft-Windows-Kernel-Process
extern const struct guid image_identity_class;    // added by a merge
extern const struct guid system_identity_class;   // added by a merge
extern const struct guid embedded_schema_class;   // added by a merge
extern const struct guid late_user_stack_provider;

// The class of a kernel hook, or zero. Image loads are logged in the process group but belong to the image class.
struct guid kernel_class_of_hook(uint16_t hook);

// The kernel group of an event class, or -1.
int kernel_group_of_class(const struct guid *event_class);

static inline bool is_kernel_hook(const struct event_identity *identity, uint16_t first, uint16_t last) {
    return identity->format == FORMAT_KERNEL && identity->id >= first && identity->id <= last;
}

static inline bool is_from(const struct event_identity *identity, const struct guid *provider) {
    return identity->format != FORMAT_KERNEL && guid_equal(&identity->provider, provider);
}
