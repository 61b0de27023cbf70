// The records of processes, threads and images.
#include "synth/builder_state.h"
#include "synth/kernel_events.h"

enum phase { PHASE_START, PHASE_END, PHASE_RUNDOWN_START, PHASE_RUNDOWN_END, PHASE_COUNT };

static const struct guid image_identity_class = GUID_OF(0xb3e675d7, 0x2554, 0x4f18, 0x830b, 0x2762732560de);
static const struct guid system_identity_class = GUID_OF(0x9b79ee91, 0xb5fd, 0x41c0, 0xa243, 0x4248e266e9d0);

struct span {
    int64_t start_us, end_us;
    enum etl_rundown rundown;
};

// Whether a lifetime has a record of this phase, and when.
static bool phase_time(const struct etl_builder *etl, struct span span, enum phase phase, int64_t *us) {
    if (span.rundown == ETL_RUNDOWN_DEFAULT) {
        span.rundown = etl->options.circular_buffers ? ETL_RUNDOWN_END : ETL_RUNDOWN_START;
    }
    *us = (int64_t[]){span.start_us, span.end_us, 0, ETL_AT_END}[phase];
    if (phase == PHASE_RUNDOWN_START) {
        return !span.start_us && (span.rundown == ETL_RUNDOWN_START || span.rundown == ETL_RUNDOWN_BOTH);
    }
    if (phase == PHASE_RUNDOWN_END) {
        return !span.end_us && (span.rundown == ETL_RUNDOWN_END || span.rundown == ETL_RUNDOWN_BOTH);
    }
    return *us != 0;
}

// A start is logged by its creator, if the scenario names one. The other records name no thread.
static struct etl_kernel_record logged_by(enum phase phase, uint32_t creator_tid, const char *stack) {
    if (phase == PHASE_START && creator_tid) {
        return (struct etl_kernel_record){.tid = creator_tid, .stack = stack};
    }
    return (struct etl_kernel_record){.header = ETL_HEADER_PERFINFO};
}

static struct etl_payload *process_payload(struct etl_builder *etl, const struct etl_process *process, bool has_ended) {
    enum { STILL_RUNNING = 259, FLAG_32_BIT = 2 };
    const char *name = process->name ? process->name : "app.exe";
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_pointer(payload, UINT64_C(0xFFFF900080000000) + 0x100 * etl->processes.rows.count);
    etl_put_u32(payload, process->pid);
    etl_put_u32(payload, process->parent_pid);
    etl_put_u32(payload, process->session);
    etl_put_u32(payload, has_ended ? (uint32_t)process->exit_code : STILL_RUNNING);
    etl_put_pointer(payload, 0);
    etl_put_u32(payload, process->is_32_bit ? FLAG_32_BIT : 0);
    etl_put_pointer(payload, UINT64_C(0xFFFF910080000000));
    etl_put_pointer(payload, 0);
    etl_put_sid(payload, process->sid ? process->sid : "S-1-5-18");
    etl_put_string(payload, name);
    etl_put_wide(payload, process->command_line ? process->command_line : name);
    etl_put_wide(payload, "");
    etl_put_wide(payload, "");
    return payload;
}

void etl_add_process(struct etl_builder *etl, struct etl_process process) {
    builder_note_lifetime(etl, &etl->processes, process.pid,
                          (struct known_lifetime){process.start_us, process.end_us, process.pid});
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        struct etl_kernel_record record = logged_by(phase, process.creator_tid, process.stack);
        if (phase_time(etl, (struct span){process.start_us, process.end_us, process.rundown}, phase, &record.us)) {
            record.cpu = process.cpu;
            record.hook = 0x0301 + phase;
            record.version = 4;
            record.payload = process_payload(etl, &process, phase == PHASE_END);
            etl_add_kernel_record(etl, record);
        }
    }
}

static struct etl_payload *thread_payload(struct etl_builder *etl, const struct etl_thread *thread) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, thread->pid);
    etl_put_u32(payload, thread->tid);
    etl_put_zeros(payload, 5 * payload->pointer_size); // stack bounds and affinity
    etl_put_pointer(payload, thread->start_address);
    etl_put_zeros(payload, payload->pointer_size + 4);
    etl_put_bytes(payload, (uint8_t[]){8, 5, 2, 0}, 4); // base, page and I/O priorities
    etl_put_wide(payload, thread->name);
    return payload;
}

void etl_add_thread(struct etl_builder *etl, struct etl_thread thread) {
    builder_note_lifetime(etl, &etl->threads, thread.tid,
                          (struct known_lifetime){thread.start_us, thread.end_us, thread.pid});
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        struct etl_kernel_record record = logged_by(phase, thread.creator_tid, thread.stack);
        if (phase_time(etl, (struct span){thread.start_us, thread.end_us, thread.rundown}, phase, &record.us)) {
            record.cpu = thread.cpu;
            record.hook = 0x0501 + phase;
            record.version = 3;
            record.payload = thread_payload(etl, &thread);
            etl_add_kernel_record(etl, record);
        }
    }
}

void etl_add_thread_name(struct etl_builder *etl, struct etl_thread_name name) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u32(payload, etl_pid_of(etl, name.pid, name.tid, name.us));
    etl_put_u32(payload, name.tid);
    etl_put_wide(payload, name.name);
    etl_add_kernel_record(
        etl, (struct etl_kernel_record){ETL_EVENT_OF(name), .hook = 0x0548, .version = 2, .payload = payload});
}

static void add_identity_record(struct etl_builder *etl, const struct etl_image *image, int64_t us, uint8_t type,
                                struct etl_payload *payload) {
    etl_add_classic_record(etl, (struct etl_classic_record){.us = us,
                                                            .cpu = image->cpu,
                                                            .pid = image->pid,
                                                            .tid = ETL_UNKNOWN_ID,
                                                            .event_class = image_identity_class,
                                                            .type = type,
                                                            .version = 2,
                                                            .payload = payload});
}

static struct etl_payload *identity_payload(struct etl_builder *etl, const struct etl_image *image) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_pointer(payload, image->base);
    etl_put_u32(payload, image->pid);
    return payload;
}

static void add_pdb_identity(struct etl_builder *etl, const struct etl_image *image, int64_t us) {
    enum { TYPE_NO_DEBUG_DATA = 32, TYPE_PDB = 36, TYPE_DEBUG_ENTRY = 38, PORTABLE = 0x504D };
    struct etl_payload *payload = identity_payload(etl, image);
    if (image->pdb_path) {
        etl_put_guid(payload, image->pdb_guid);
        etl_put_u32(payload, image->pdb_age);
        etl_put_string(payload, image->pdb_path);
    }
    add_identity_record(etl, image, us, image->pdb_path ? TYPE_PDB : TYPE_NO_DEBUG_DATA, payload);
    if (image->has_portable_pdb) {
        payload = identity_payload(etl, image);
        etl_put_u32(payload, image->timestamp);
        etl_put_u16(payload, 0x100);
        etl_put_u16(payload, PORTABLE);
        add_identity_record(etl, image, us, TYPE_DEBUG_ENTRY, payload);
    }
}

static void add_image_identity(struct etl_builder *etl, const struct etl_image *image, int64_t us) {
    enum { TYPE_IMAGE_ID = 0, TYPE_FILE_VERSION = 64 };
    const char *name = path_file_name(image->path);
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_pointer(payload, image->base);
    etl_put_pointer(payload, image->size);
    etl_put_u32(payload, image->pid);
    etl_put_u32(payload, image->timestamp);
    etl_put_wide(payload, name);
    add_identity_record(etl, image, us, TYPE_IMAGE_ID, payload);
    add_pdb_identity(etl, image, us);
    if (image->file_version || image->product || image->company) {
        const char *texts[10] = {name,          "", image->file_version, image->file_version, "", image->product,
                                 image->company};
        payload = etl_payload_begin(etl);
        etl_put_u32(payload, image->size);
        etl_put_u32(payload, image->timestamp);
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            etl_put_wide(payload, texts[i]);
        }
        add_identity_record(etl, image, us, TYPE_FILE_VERSION, payload);
    }
}

static void add_image_record(struct etl_builder *etl, const struct etl_image *image, enum phase phase, int64_t us) {
    if (!etl->options.is_unmerged) {
        add_image_identity(etl, image, us);
    }
    struct etl_kernel_record record = logged_by(phase, image->tid, image->stack);
    record.us = us;
    record.cpu = image->cpu;
    record.hook = phase == PHASE_START ? 0x030A : 0x1401 + phase;
    record.version = 3;
    record.payload = etl_payload_begin(etl);
    etl_put_pointer(record.payload, image->base);
    etl_put_pointer(record.payload, image->size);
    etl_put_u32(record.payload, image->pid);
    etl_put_u32(record.payload, image->checksum);
    etl_put_u32(record.payload, image->timestamp);
    etl_put_u32(record.payload, 0);
    etl_put_pointer(record.payload, image->base);
    etl_put_zeros(record.payload, 16);
    etl_put_wide(record.payload, image->path);
    etl_add_kernel_record(etl, record);
}

uint64_t etl_add_image(struct etl_builder *etl, struct etl_image image) {
    image.pid = etl_pid_of(etl, image.pid, image.tid, image.load_us);
    image.size = image.size ? image.size : ETL_DEFAULT_IMAGE_SIZE;
    image.base = builder_note_image(etl, image.pid, image.load_us, image.path, image.base);
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        int64_t us;
        if (phase_time(etl, (struct span){image.load_us, image.unload_us, image.rundown}, phase, &us)) {
            add_image_record(etl, &image, phase, us);
        }
    }
    return image.base;
}

uint64_t builder_map_image(struct etl_builder *etl, uint32_t pid, struct rundown_time when, const char *path) {
    struct etl_image image = {.pid = pid, .path = path, .size = ETL_DEFAULT_IMAGE_SIZE};
    image.base = builder_note_image(etl, pid, when.us, path, 0);
    add_image_record(etl, &image, when.is_start ? PHASE_RUNDOWN_START : PHASE_RUNDOWN_END, when.us);
    return image.base;
}

void etl_add_volume(struct etl_builder *etl, const char *prefix, const char *replacement) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_wide(payload, prefix);
    etl_put_wide(payload, replacement);
    etl_add_classic_record(etl, (struct etl_classic_record){.us = etl->options.circular_buffers ? ETL_AT_END : 0,
                                                            .pid = ETL_UNKNOWN_ID,
                                                            .tid = ETL_UNKNOWN_ID,
                                                            .event_class = system_identity_class,
                                                            .type = 35,
                                                            .payload = payload});
}
