// What the trace says of the machine: its name, system, volumes and which kernel events were on.
#include "base/sort.h"
#include "trace/core/loader.h"
#include "trace/providers.h"

enum { HOOK_MASKS = 0x0005, HOOK_ENDING_MASKS = 0x0020, HOOK_CPU = 0x0B0A };
enum { IDENTITY_BUILD = 32, IDENTITY_PATHS = 33, IDENTITY_VOLUME = 35 };

// Every path is compared with each mapping.
enum { MAX_MAPPINGS = 256 };

struct volumes ARRAY_OF(struct volume);

static bool wants(const struct event_identity *identity) {
    return is_kernel_hook(identity, HOOK_MASKS, HOOK_MASKS) ||
           is_kernel_hook(identity, HOOK_ENDING_MASKS, HOOK_ENDING_MASKS) ||
           is_kernel_hook(identity, HOOK_CPU, HOOK_CPU) || is_from(identity, &system_identity_class);
}

static enum architecture architecture_of(uint16_t code) {
    if (code == 12) {
        return ARCHITECTURE_ARM64;
    }
    return code == 9 ? ARCHITECTURE_X64 : ARCHITECTURE_X86;
}

static void decode_cpu(struct decoding *job, struct decoded_record *record) {
    struct trace_facts *facts = &job->trace->facts;
    struct cursor *in = &record->payload;
    cursor_skip(in, 8);
    uint32_t memory_mb = cursor_u32(in);
    cursor_skip(in, 8);
    struct bytes name = cursor_bytes(in, 256 * 2);
    if (in->failed) {
        return;
    }
    facts->memory_mb = memory_mb;
    facts->machine_name = decoding_utf16(job, name);
    struct cursor rest = *in;
    cursor_skip(&rest, 134 * 2 + 2 * record->pointer_size);
    uint16_t code = cursor_u16(&rest);
    if (record->identity->version >= 3 && !rest.failed) {
        facts->architecture = architecture_of(code);
    }
}

static void add_volume(struct decoding *job, struct volumes *volumes, text_id prefix, text_id replacement) {
    for (size_t i = 0; i < volumes->count; i++) {
        if (volumes->items[i].prefix == prefix) {
            return;
        }
    }
    if (prefix && volumes->count < MAX_MAPPINGS) {
        ARRAY_PUSH(job->tables, volumes, (struct volume){prefix, replacement});
    }
}

static void decode_identity(struct decoding *job, struct decoded_record *record, struct volumes *volumes) {
    struct cursor *in = &record->payload;
    unsigned type = record->identity->id;
    if (type != IDENTITY_BUILD && type != IDENTITY_PATHS && type != IDENTITY_VOLUME) {
        return;
    }
    cursor_skip(in, type == IDENTITY_BUILD ? 8 : 0);
    text_id first = decoding_utf16(job, cursor_wide_string(in));
    text_id second = decoding_utf16(job, cursor_wide_string(in));
    if (in->failed) {
        return;
    }
    if (type == IDENTITY_BUILD) {
        job->trace->facts.os_build_text = first;
        job->trace->facts.os_name = second;
    } else if (type == IDENTITY_VOLUME) {
        add_volume(job, volumes, first, second);
    } else if (second) { // Windows 7 and 8 log most images with no volume
        const char *windows = decoding_stored_text(job, second);
        const char *folder = arena_format(job->scratch, "%s%s", windows, *path_file_name(windows) ? "\\" : "");
        add_volume(job, volumes, decoding_text(job, "\\Windows\\"), decoding_text(job, folder));
    }
}

static int longest_prefix_first(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(strlen(((const struct path_mapping *)b)->prefix), strlen(((const struct path_mapping *)a)->prefix));
}

static void run(struct decoding *job) {
    struct loader *loader = job->input->loader;
    struct volumes volumes = {0};
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        if (record.identity->format != FORMAT_KERNEL) {
            decode_identity(job, &record, &volumes);
        } else if (record.identity->id == HOOK_CPU) {
            decode_cpu(job, &record);
        } else {
            for (size_t i = 0; i < COUNT_OF(job->trace->facts.kernel_masks); i++) {
                job->trace->facts.kernel_masks[i] |= cursor_u32(&record.payload);
            }
        }
        decoding_count(job, &record, record.payload.failed ? RECORD_DAMAGED : RECORD_DECODED);
    }
    for (size_t i = 0; i < volumes.count; i++) {
        ARRAY_PUSH(&loader->scratch, &loader->path_mappings,
                   (struct path_mapping){
                       arena_string(&loader->scratch, decoding_stored_text(job, volumes.items[i].prefix)),
                       arena_string(&loader->scratch, decoding_stored_text(job, volumes.items[i].replacement))});
    }
    SORT_ARRAY(&loader->scratch, &loader->path_mappings, longest_prefix_first, NULL);
    DECODING_PUBLISH(job, volumes, &volumes);
}

const struct decoder machine_decoder = {wants, run};
