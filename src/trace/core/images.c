// Image loads and rundowns, with the identities that a merge adds to them.
#include "trace/core/modules.h"
#include "trace/providers.h"

enum { LOAD_AS_PROCESS = 0x030A, UNLOAD = 0x1402, DC_END = 0x1404, LOAD = 0x140A, NEWEST_VERSION = 3 };
enum { ID_IMAGE = 0, ID_OLD_PDB = 35, ID_PDB = 36, ID_IL_PDB = 37, ID_DEBUG_ENTRY = 38, ID_FILE_VERSION = 64 };

// What tells one binary from another. It has no padding, so that it can be interned.
struct binary {
    text_id lower_path;
    uint32_t size, timestamp;
    struct pdb_reference pdb, il_pdb;
};

struct identity {
    struct binary binary;
    int64_t ns;
    bool is_portable;
};

struct seen_image {
    struct binary binary;
    int64_t last_ns; // of its latest record
    text_id path;
    uint32_t checksum;
    int64_t from_ns; // when its addresses became its own
};

struct file_version {
    text_id version, product, company;
};

struct images {
    struct decoding *job;
    ARRAY(struct image) rows;
    ARRAY(struct seen_image) seen; // in step with `rows`
    struct map by_base;            // (process, base) to the latest row there
    ARRAY(struct identity) identities;
    struct map pending; // (pid, base) to an identity that awaits its image
    ARRAY(struct file_version) versions;
    struct map versions_by_build; // (size, timestamp)
    bool has_identities;
};

static bool wants(const struct event_identity *identity) {
    return is_kernel_hook(identity, LOAD_AS_PROCESS, LOAD_AS_PROCESS) || is_kernel_hook(identity, UNLOAD, DC_END) ||
           is_kernel_hook(identity, LOAD, LOAD) || is_from(identity, &image_identity_class);
}

// Drivers serve every process, whichever one loaded them.
static uint32_t address_space(const struct images *state, uint32_t process, uint64_t base) {
    return base >= state->job->input->loader->kernel_floor ? 0 : process;
}

static void apply_identity(struct binary *binary, const struct identity *identity) {
    binary->timestamp = identity->binary.timestamp ? identity->binary.timestamp : binary->timestamp;
    binary->pdb = identity->binary.pdb.path ? identity->binary.pdb : binary->pdb;
    binary->il_pdb = identity->binary.il_pdb.path ? identity->binary.il_pdb : binary->il_pdb;
    (binary->il_pdb.path ? &binary->il_pdb : &binary->pdb)->is_portable |= identity->is_portable;
}

static bool is_same_file(struct decoding *job, const struct seen_image *seen, const struct binary *binary) {
    return seen->binary.size == binary->size &&
           strcmp(path_file_name(decoding_stored_text(job, seen->binary.lower_path)),
                  path_file_name(decoding_stored_text(job, binary->lower_path))) == 0;
}

static uint32_t row_for(struct images *state, const struct decoded_record *record, struct image image,
                        struct seen_image seen) {
    struct decoding *job = state->job;
    bool is_load = record->identity->id == LOAD || record->identity->id == LOAD_AS_PROCESS;
    uint32_t space = address_space(state, image.process, image.base);
    uint32_t previous = map_get(&state->by_base, space, image.base, NO_ROW);
    if (previous != NO_ROW) {
        struct image *before = &state->rows.items[previous];
        bool is_mapped = before->unload_ns == TIME_LIMIT_NS;
        // A rundown may list what has just been unloaded.
        if (!is_load && (is_mapped || record->identity->id != UNLOAD) &&
            is_same_file(job, &state->seen.items[previous], &seen.binary)) {
            return previous;
        }
        before->unload_ns = is_mapped ? record->event.ns : before->unload_ns;
        seen.from_ns = before->unload_ns;
    }
    if (is_load) {
        image.load_ns = seen.from_ns = record->event.ns;
        image.load_event = record->event_row;
    }
    uint32_t row = (uint32_t)state->rows.count;
    return ARRAY_PUSH(job->scratch, &state->seen, seen) && ARRAY_PUSH(job->tables, &state->rows, image) &&
                   map_put(job->scratch, &state->by_base, space, image.base, row)
               ? row
               : NO_ROW;
}

static enum record_outcome decode_image(struct images *state, struct decoded_record *record) {
    struct decoding *job = state->job;
    struct cursor *in = &record->payload;
    unsigned version = record->identity->version;
    struct image image = {.unload_ns = TIME_LIMIT_NS, .load_event = NO_ROW};
    struct seen_image seen = {0};
    image.base = cursor_pointer(in, record->pointer_size);
    image.size = version ? cursor_pointer(in, record->pointer_size) : cursor_u32(in);
    uint32_t pid = version ? cursor_u32(in) : job->trace->processes.items[record->event.process].pid;
    if (version >= 2) {
        seen.checksum = cursor_u32(in);
        seen.binary.timestamp = cursor_u32(in);
        cursor_skip(in, 20 + record->pointer_size);
    }
    struct bytes path = cursor_wide_string(in);
    if (in->failed || image.size > UINT32_MAX || image.base > UINT64_MAX - image.size) {
        return RECORD_DAMAGED;
    }
    image.process = trace_process_at(job->trace, pid, record->event.ns);
    seen.path = decoding_path(job, path);
    seen.binary.lower_path = lower_case_text(job, seen.path);
    seen.binary.size = (uint32_t)image.size;
    uint32_t row = row_for(state, record, image, seen);
    if (row == NO_ROW) {
        return RECORD_DECODED;
    }
    struct seen_image *kept = &state->seen.items[row];
    kept->last_ns = record->event.ns;
    if (decoding_stored_text(job, kept->path)[0] == '\\' && decoding_stored_text(job, seen.path)[0] != '\\') {
        kept->path = seen.path; // a load may lack the volume that its rundown has
        kept->binary.lower_path = seen.binary.lower_path;
    }
    if (record->identity->id == UNLOAD) {
        state->rows.items[row].unload_ns = record->event.ns;
    }
    uint32_t waiting = map_get(&state->pending, pid, image.base, NO_ROW);
    if (waiting != NO_ROW && state->identities.items[waiting].ns == record->event.ns) {
        apply_identity(&kept->binary, &state->identities.items[waiting]);
    }
    return version > NEWEST_VERSION ? RECORD_UNKNOWN_VERSION : RECORD_DECODED;
}

static struct pdb_reference read_pdb(struct decoding *job, struct cursor *in, bool is_nb10) {
    struct pdb_reference pdb = {.is_nb10 = is_nb10};
    if (is_nb10) {
        cursor_skip(in, 4);
        uint32_t signature = cursor_u32(in);
        memcpy(pdb.guid.bytes, &signature, sizeof signature);
    } else {
        pdb.guid = cursor_guid(in);
    }
    pdb.age = cursor_u32(in);
    struct text *path = &job->input->text;
    text_truncate(path, 0);
    text_add_ansi(path, cursor_string(in));
    pdb.path = decoding_text(job, text_chars(path));
    return pdb;
}

// Identity records share their image's timestamp, and come just before it or just after.
static void keep_identity(struct images *state, uint32_t pid, uint64_t base, const struct identity *identity) {
    struct decoding *job = state->job;
    uint32_t space = address_space(state, trace_process_at(job->trace, pid, identity->ns), base);
    uint32_t row = map_get(&state->by_base, space, base, NO_ROW);
    if (row != NO_ROW && state->seen.items[row].last_ns == identity->ns) {
        apply_identity(&state->seen.items[row].binary, identity);
    }
    uint32_t place = map_get(&state->pending, pid, base, (uint32_t)state->identities.count);
    if (place == state->identities.count &&
        !(ARRAY_PUSH(job->scratch, &state->identities, (struct identity){.ns = -1}) &&
          map_put(job->scratch, &state->pending, pid, base, place))) {
        return;
    }
    struct identity *waiting = &state->identities.items[place];
    if (waiting->ns != identity->ns) {
        *waiting = (struct identity){.ns = identity->ns};
    }
    waiting->is_portable |= identity->is_portable;
    apply_identity(&waiting->binary, &(struct identity){.binary = identity->binary});
}

static enum record_outcome decode_file_version(struct images *state, struct cursor *in) {
    enum { VERSION = 2, PRODUCT = 5, COMPANY = 6 };
    struct decoding *job = state->job;
    uint32_t size = cursor_u32(in);
    uint32_t timestamp = cursor_u32(in);
    struct bytes fields[COMPANY + 1];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fields[i] = cursor_wide_string(in);
    }
    if (in->failed) {
        return RECORD_DAMAGED;
    }
    struct file_version version = {0};
    version.version = decoding_utf16(job, fields[VERSION]);
    version.product = decoding_utf16(job, fields[PRODUCT]);
    version.company = decoding_utf16(job, fields[COMPANY]);
    if (ARRAY_PUSH(job->scratch, &state->versions, version)) {
        map_put(job->scratch, &state->versions_by_build, size, timestamp, (uint32_t)state->versions.count);
    }
    return RECORD_DECODED;
}

static enum record_outcome decode_identity(struct images *state, struct decoded_record *record) {
    enum { PORTABLE_PDB_MINOR = 0x504D };
    struct cursor *in = &record->payload;
    unsigned type = record->identity->id;
    state->has_identities = true;
    if (type == ID_FILE_VERSION) {
        return decode_file_version(state, in);
    }
    if (type != ID_IMAGE && (type < ID_OLD_PDB || type > ID_DEBUG_ENTRY)) {
        return RECORD_DECODED;
    }
    struct identity identity = {.ns = record->event.ns};
    uint64_t base = cursor_pointer(in, record->pointer_size);
    cursor_skip(in, type == ID_IMAGE ? record->pointer_size : 0);
    uint32_t pid = cursor_u32(in);
    if (type == ID_IMAGE) {
        identity.binary.timestamp = cursor_u32(in);
    } else if (type == ID_DEBUG_ENTRY) {
        cursor_skip(in, 6);
        identity.is_portable = cursor_u16(in) == PORTABLE_PDB_MINOR;
    } else {
        *(type == ID_IL_PDB ? &identity.binary.il_pdb : &identity.binary.pdb) =
            read_pdb(state->job, in, type == ID_OLD_PDB);
    }
    if (in->failed) {
        return RECORD_DAMAGED;
    }
    keep_identity(state, pid, base, &identity);
    return RECORD_DECODED;
}

// A merge may identify a file in one process and not in another.
static void share_identities(struct images *state) {
    struct map identified = {0};
    for (uint32_t row = 0; row < state->seen.count; row++) {
        const struct binary *binary = &state->seen.items[row].binary;
        if (binary->pdb.path) {
            uint32_t *only = map_insert(state->job->scratch, &identified, binary->lower_path, binary->size);
            if (only && *only != NO_ROW) {
                *only = !*only || memcmp(&state->seen.items[*only - 1].binary, binary, sizeof *binary) == 0 ? row + 1
                                                                                                            : NO_ROW;
            }
        }
    }
    for (size_t row = 0; row < state->seen.count; row++) {
        struct binary *binary = &state->seen.items[row].binary;
        uint32_t only = binary->pdb.path ? NO_ROW : map_get(&identified, binary->lower_path, binary->size, NO_ROW);
        if (only != NO_ROW &&
            (!binary->timestamp || binary->timestamp == state->seen.items[only - 1].binary.timestamp)) {
            *binary = state->seen.items[only - 1].binary;
        }
    }
}

static struct module module_from(const struct images *state, const struct seen_image *seen, bool is_kernel) {
    const struct binary *binary = &seen->binary;
    uint32_t place = map_get(&state->versions_by_build, binary->size, binary->timestamp, 0);
    struct file_version version = place ? state->versions.items[place - 1] : (struct file_version){0};
    return (struct module){.path = seen->path,
                           .file_version = version.version,
                           .product = version.product,
                           .company = version.company,
                           .size = binary->size,
                           .timestamp = binary->timestamp,
                           .checksum = seen->checksum,
                           .pdb = binary->pdb,
                           .il_pdb = binary->il_pdb,
                           .is_kernel = is_kernel};
}

static void build_modules(struct images *state) {
    struct decoding *job = state->job;
    struct loader *loader = job->input->loader;
    struct string_pool binaries = {.arena = job->scratch};
    for (size_t row = 0; row < state->rows.count && !job->scratch->failed && !loader->trace->arena.failed; row++) {
        struct image *image = &state->rows.items[row];
        const struct seen_image *seen = &state->seen.items[row];
        bool is_kernel = image->base >= loader->kernel_floor;
        image->module = MODULE_STILL_WAITING + string_pool_add(&binaries, &seen->binary, sizeof seen->binary);
        if (image->module == loader->modules.count) {
            (void)module_add(job, module_from(state, seen, is_kernel));
        }
        loader->processes[image->process].image_count++;
        if (is_kernel || image->process) {
            ARRAY_PUSH(&loader->trace->arena, &loader->regions,
                       (struct region){.start = image->base,
                                       .end = image->base + image->size,
                                       .from_ns = seen->from_ns,
                                       .until_ns = image->unload_ns,
                                       .process = address_space(state, image->process, image->base),
                                       .module = image->module});
        }
    }
}

static void run(struct decoding *job) {
    struct images state = {.job = job};
    (void)module_add(job, (struct module){.name = decoding_text(job, "?")});
    (void)module_add(job, (struct module){.name = decoding_text(job, "[Still waiting]")});
    struct decoded_record record;
    while (decoding_next(job, &record)) {
        bool is_image = record.identity->format == FORMAT_KERNEL;
        decoding_count(job, &record, is_image ? decode_image(&state, &record) : decode_identity(&state, &record));
    }
    share_identities(&state);
    build_modules(&state);
    job->trace->health.is_unmerged = state.rows.count && !state.has_identities;
    DECODING_PUBLISH(job, images, &state.rows);
}

const struct decoder image_decoder = {wants, run};
