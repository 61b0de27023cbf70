#include "trace/load.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/sort.h"
#include "trace/core/coverage.h"
#include "trace/core/read_pass.h"
#include "trace/core/stack_numbering.h"

// The order in which records with one timestamp are merged.
static int by_processor_and_sequence(const void *a, const void *b, UNUSED const void *context) {
    const struct found_buffer *left = a;
    const struct found_buffer *right = b;
    if (left->place.cpu != right->place.cpu) {
        return COMPARE(left->place.cpu, right->place.cpu);
    }
    return left->place.file != right->place.file ? COMPARE(left->place.file, right->place.file)
                                                 : COMPARE(left->sequence, right->sequence);
}

static bool publish_buffers(struct loader *loader) {
    struct trace *trace = loader->trace;
    struct trace_buffer *rows = ARENA_NEW(&trace->arena, struct trace_buffer, loader->buffers.count);
    if (!rows || !SORT_ARRAY(&loader->scratch, &loader->buffers, by_processor_and_sequence, NULL)) {
        return false;
    }
    for (size_t row = 0; row < loader->buffers.count; row++) {
        const struct found_buffer *buffer = &loader->buffers.items[row];
        rows[row] = buffer->place;
        trace->facts.processor_count = MAX(trace->facts.processor_count, buffer->place.cpu + 1U);
        trace->health.records_out_of_order += row && buffer[-1].place.cpu == buffer->place.cpu &&
                                              buffer[-1].place.file == buffer->place.file &&
                                              buffer[-1].first_ns > buffer->first_ns;
    }
    trace->buffers.items = rows;
    trace->buffers.count = loader->buffers.count;
    return true;
}

static bool index_files(struct loader *loader, struct error *err) {
    const struct load_request *request = loader->request;
    loader->headers = ARENA_NEW(&loader->scratch, struct logfile_header, request->file_count);
    if (!loader->headers) {
        return fail_out_of_memory(err);
    }
    for (size_t i = 0; i < request->file_count; i++) {
        if (!logfile_header_read(&request->files[i], &loader->headers[i], err)) {
            return false;
        }
    }
    loader->first_header = logfile_headers_align(loader->headers, request->file_count);
    describe_recording(loader);
    for (size_t i = 0; i < request->file_count; i++) {
        struct buffer_search search = {&request->files[i], &loader->headers[i],    (uint16_t)i,      &loader->scratch,
                                       &loader->buffers,   &loader->trace->health, request->progress};
        if (!buffers_find(&search, err)) {
            return false;
        }
    }
    return publish_buffers(loader) || fail_out_of_memory(err);
}

static void run_decoder(struct loader *loader, size_t number) {
    struct decoding_input *input = &loader->decoders[number];
    struct arena scratch = {0};
    input->text.arena = &scratch;
    all_decoders[number]->run(&(struct decoding){loader->trace, &input->tables, &scratch, input});
    input->tables.failed |= scratch.failed;
    arena_deinit(&scratch);
    payload_queue_deinit(&input->queue);
}

static bool collect_decoder(struct loader *loader, size_t number) {
    struct decoding_input *input = &loader->decoders[number];
    for (size_t i = 0; input->outcomes && i < loader->kinds.count; i++) {
        struct event_kind *kind = &loader->kinds.items[i];
        kind->damaged = MAX(kind->damaged, input->outcomes[i].damaged);
        kind->unknown_version = MAX(kind->unknown_version, input->outcomes[i].unknown_version);
    }
    arena_absorb(&loader->trace->arena, &input->tables);
    return !loader->trace->arena.failed && !loader->scratch.failed && !input->scratch.failed &&
           !loader->pools[input->pool].arena.failed;
}

static bool resolve(struct loader *loader, struct stack_numbering *numbering, struct error *err) {
    const struct progress *progress = loader->request->progress;
    LOADER_PUBLISH(loader, kinds, &loader->kinds);
    LOADER_PUBLISH(loader, events, &loader->events);
    describe_coverage(loader);
    for (size_t number = 0; number < CORE_DECODER_COUNT; number++) {
        if (!progress_step(progress, "resolving", number, CORE_DECODER_COUNT + 1, err)) {
            return false;
        }
        run_decoder(loader, number);
        if (!collect_decoder(loader, number)) {
            return fail_out_of_memory(err);
        }
    }
    if (!progress_step(progress, "resolving", CORE_DECODER_COUNT, CORE_DECODER_COUNT + 1, err)) {
        return false;
    }
    if (!regions_prepare(&loader->scratch, loader->regions.items, loader->regions.count)) {
        return fail_out_of_memory(err);
    }
    LOADER_PUBLISH(loader, modules, &loader->modules);
    LOADER_PUBLISH(loader, regions, &loader->regions);
    number_stacks(numbering);
    return (!numbering->scratch.failed && !numbering->tables.failed) || fail_out_of_memory(err);
}

struct table_building {
    struct loader *loader;
    struct stack_numbering *numbering;
    pthread_t caller; // the only thread that may report progress
    struct error *err;
};

enum { TABLE_TASKS = 1 + DECODER_COUNT - CORE_DECODER_COUNT };

static void build_table(void *context, size_t task) {
    const struct table_building *building = context;
    struct loader *loader = building->loader;
    if (task) {
        run_decoder(loader, CORE_DECODER_COUNT + task - 1);
    } else {
        number_frames(building->numbering);
        building->numbering->tables.failed |= building->numbering->scratch.failed;
        arena_deinit(&building->numbering->scratch);
    }
    if (pthread_equal(pthread_self(), building->caller) &&
        !progress_step(loader->request->progress, "building tables", task + 1, TABLE_TASKS, building->err)) {
        atomic_store(&loader->is_abandoned, true);
    }
}

static bool build_tables(struct loader *loader, struct stack_numbering *numbering, struct error *err) {
    if (!progress_step(loader->request->progress, "building tables", 0, TABLE_TASKS, err)) {
        return false;
    }
    crew_run(loader->crew, TABLE_TASKS, build_table, &(struct table_building){loader, numbering, pthread_self(), err});
    bool is_whole = true;
    for (size_t number = CORE_DECODER_COUNT; number < DECODER_COUNT; number++) {
        is_whole &= collect_decoder(loader, number);
    }
    arena_absorb(&loader->trace->arena, &numbering->tables);
    loader_publish_text(loader);
    return !atomic_load(&loader->is_abandoned) &&
           ((is_whole && !loader->trace->arena.failed) || fail_out_of_memory(err));
}

static enum read_result run_steps(struct loader *loader, bool hold_everything, struct error *err) {
    for (unsigned number = 0; number < DECODER_COUNT; number++) {
        loader->decoders[number].loader = loader;
        loader->decoders[number].pool = number < CORE_DECODER_COUNT ? 0 : number;
        loader->pools[number].strings.arena = &loader->pools[number].arena;
    }
    enum read_result result = index_files(loader, err) ? read_records(loader, hold_everything, err) : READ_FAILED;
    struct stack_numbering numbering = {.loader = loader};
    if (result == READ_DONE && !(resolve(loader, &numbering, err) && build_tables(loader, &numbering, err))) {
        result = READ_FAILED;
    }
    arena_deinit(&numbering.scratch);
    arena_deinit(&numbering.tables);
    return result;
}

static void loader_destroy(struct loader *loader) {
    for (size_t number = 0; number < DECODER_COUNT; number++) {
        payload_queue_deinit(&loader->decoders[number].queue);
        arena_deinit(&loader->decoders[number].tables);
        arena_deinit(&loader->decoders[number].scratch);
        arena_deinit(&loader->pools[number].arena);
    }
    part_table_deinit(&loader->parts);
    arena_deinit(&loader->scratch);
    crew_destroy(loader->crew);
    memory_free(loader);
}

static enum read_result attempt(struct trace *trace, const struct load_request *request, bool hold_everything,
                                struct error *err) {
    struct loader *loader = memory_alloc(sizeof *loader);
    if (!loader) {
        error_set_out_of_memory(err);
        return READ_FAILED;
    }
    arena_deinit(&trace->arena);
    *trace = (struct trace){0};
    loader->request = request;
    loader->trace = trace;
    loader->crew = crew_create(request->threads);
    enum read_result result = run_steps(loader, hold_everything, err);
    loader_destroy(loader);
    return result;
}

bool trace_take_files(struct trace *trace, const struct load_request *request, struct error *err) {
    struct trace_file *files = ARENA_NEW(&trace->arena, struct trace_file, request->file_count);
    for (size_t i = 0; files && i < request->file_count; i++) {
        files[i] = (struct trace_file){request->files[i].file, arena_string(&trace->arena, request->files[i].name)};
    }
    trace->files = trace->arena.failed ? NULL : files;
    return trace->files || fail_out_of_memory(err);
}

static bool load_into(struct trace *trace, const struct load_request *request, struct error *err) {
    if (!request->file_count || request->file_count > TRACE_MAX_FILES) {
        return FAIL(err, ERROR_CODE_TOO_LARGE, "Give the files of one recording only.",
                    "A trace is 1 to %d ETL files, and this has %zu.", TRACE_MAX_FILES, request->file_count);
    }
    enum read_result result = attempt(trace, request, false, err);
    if (result == READ_OUT_OF_ORDER) {
        result = attempt(trace, request, true, err);
    }
    return result == READ_DONE && trace_take_files(trace, request, err);
}

struct trace *trace_load(const struct load_request *request, struct error *err) {
    struct trace *trace = memory_alloc(sizeof *trace);
    if (trace ? load_into(trace, request, err) : fail_out_of_memory(err)) {
        return trace;
    }
    trace_destroy(trace);
    for (size_t i = 0; i < request->file_count; i++) {
        file_close(request->files[i].file);
    }
    return NULL;
}

struct trace *trace_load_path(const char *path, unsigned threads, struct error *err) {
    struct trace_file file = {file_open(path, FILE_MODE_READ, err), path_file_name(path)};
    return file.file ? trace_load(&(struct load_request){&file, 1, threads}, err) : NULL;
}
