#include "trace/core/coverage.h"

#include "base/timestamp.h"
#include "trace/core/regions.h"
#include "trace/providers.h"

void describe_recording(struct loader *loader) {
    const struct logfile_header *first = loader->first_header;
    struct trace_facts *facts = &loader->trace->facts;
    *facts = (struct trace_facts){
        .start_unix_us = timestamp_from_filetime(first->start_filetime),
        .boot_unix_us = timestamp_from_filetime(first->boot_filetime),
        .file_count = (uint32_t)loader->request->file_count,
        .cpu_speed_mhz = first->cpu_speed_mhz,
        .os_major = first->os_major,
        .os_minor = first->os_minor,
        .os_build = first->os_build,
        .clock_type = first->clock_type,
    };
    struct etl_clock wall = etl_clock_of(first->start_filetime, 10000000);
    for (const struct logfile_header *header = loader->headers; header < loader->headers + facts->file_count;
         header++) {
        int64_t end_ns = header->end_filetime ? etl_clock_time(&wall, header->end_filetime) : 0;
        facts->duration_ns = MAX(facts->duration_ns, end_ns);
        facts->size_bytes += header->file_size;
        facts->pointer_size = MAX(facts->pointer_size, header->pointer_size);
        facts->processor_count = MAX(facts->processor_count, MIN(header->processor_count, MAX_PROCESSORS));
        loader->trace->health.events_lost += header->events_lost;
        loader->trace->health.buffers_lost += header->buffers_lost;
    }
    facts->architecture = facts->pointer_size == 4 ? ARCHITECTURE_X86 : ARCHITECTURE_UNKNOWN;
    loader->kernel_floor = kernel_floor_for(facts->pointer_size);

    struct local_time local = time_zone_at(first->time_zone, facts->start_unix_us);
    struct text name = {.arena = &loader->scratch};
    text_add_utf16(&name, local.name);
    facts->utc_offset_minutes = local.utc_offset_minutes;
    facts->time_zone_name = loader_add_text(loader, 0, name.chars, name.size);
}

static bool is_bookkeeping(const struct event_identity *identity) {
    return is_kernel_hook(identity, 0x0000, 0x00FF) || is_from(identity, &system_identity_class) ||
           is_from(identity, &embedded_schema_class);
}

static bool is_steady(const struct event_identity *identity) {
    return is_kernel_hook(identity, 0x0F2E, 0x0F2E) || is_kernel_hook(identity, 0x0524, 0x0525);
}

// When the last processor's history begins in one file.
struct beginning {
    int64_t any_ns, steady_ns; // samples and switches show it best, since they come all the time
    bool has_steady_events, is_wrapped;
};

static const struct beginning *find_beginnings(struct loader *loader) {
    enum { SAW_ANY = 1, SAW_STEADY = 2 };
    const struct trace_facts *facts = &loader->trace->facts;
    struct beginning *files = ARENA_NEW(&loader->scratch, struct beginning, facts->file_count);
    uint8_t *streams = ARENA_NEW(&loader->scratch, uint8_t, (size_t)facts->file_count * facts->processor_count);
    for (size_t row = 0; files && streams && row < loader->events.count; row++) {
        const struct event *event = &loader->events.items[row];
        const struct found_buffer *buffer = &loader->buffers.items[event->buffer];
        const struct event_identity *identity = &loader->kinds.items[event->kind].identity;
        struct beginning *file = &files[buffer->place.file];
        uint8_t *seen = &streams[(size_t)buffer->place.file * facts->processor_count + buffer->place.cpu];
        if (!(*seen & SAW_ANY) && !is_bookkeeping(identity)) {
            *seen |= SAW_ANY;
            file->any_ns = event->ns;
            file->is_wrapped = buffer->is_in_wrapped_file;
        }
        if (!(*seen & SAW_STEADY) && is_steady(identity)) {
            *seen |= SAW_STEADY;
            file->steady_ns = event->ns;
            file->has_steady_events = true;
        }
    }
    return files;
}

// Kernel and user events may be in files of their own, which wrap at different times. A memory recording has only an
// end rundown, and a merge erases the other signs of a wrap.
static void describe_wrap(struct loader *loader, bool lacks_start_rundown) {
    // Recording starts in a fraction of this, so a later beginning means that what came before was overwritten.
    const int64_t late_beginning_ns = 1000000000;
    struct trace_health *health = &loader->trace->health;
    bool may_have_wrapped = lacks_start_rundown;
    for (size_t row = 0; row < loader->buffers.count; row++) {
        may_have_wrapped |= loader->buffers.items[row].is_in_wrapped_file;
    }
    const struct beginning *files = may_have_wrapped ? find_beginnings(loader) : NULL;
    for (size_t i = 0; files && i < loader->trace->facts.file_count; i++) {
        const struct beginning *file = &files[i];
        bool lost_its_start = lacks_start_rundown && file->steady_ns > late_beginning_ns;
        if (file->is_wrapped || lost_its_start) {
            health->is_wrapped = true;
            health->whole_from_ns =
                MAX(health->whole_from_ns, file->has_steady_events ? file->steady_ns : file->any_ns);
        }
    }
}

void describe_coverage(struct loader *loader) {
    struct trace_facts *facts = &loader->trace->facts;
    bool has_start_rundown = false;
    bool has_end_rundown = false;
    facts->first_event_ns = TIME_LIMIT_NS;
    for (size_t i = 0; i < loader->kinds.count; i++) {
        const struct event_kind *kind = &loader->kinds.items[i];
        facts->duration_ns = MAX(facts->duration_ns, kind->last_ns);
        if (!is_bookkeeping(&kind->identity)) {
            facts->first_event_ns = MIN(facts->first_event_ns, kind->first_ns);
            facts->last_event_ns = MAX(facts->last_event_ns, kind->last_ns);
        }
        has_start_rundown |= is_kernel_hook(&kind->identity, 0x0303, 0x0303);
        has_end_rundown |= is_kernel_hook(&kind->identity, 0x0304, 0x0304);
    }
    facts->first_event_ns = MIN(facts->first_event_ns, facts->last_event_ns);
    describe_wrap(loader, has_end_rundown && !has_start_rundown);
}
