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

// When the last processor's history begins. Samples and switches show it best, since they come all the time.
static int64_t latest_beginning(const struct loader *loader, bool by_steady_events) {
    bool has_begun[MAX_PROCESSORS] = {0};
    int64_t latest_ns = 0;
    for (size_t row = 0; row < loader->events.count; row++) {
        const struct event *event = &loader->events.items[row];
        const struct found_buffer *buffer = &loader->buffers.items[event->buffer];
        const struct event_identity *identity = &loader->kinds.items[event->kind].identity;
        if (!has_begun[buffer->place.cpu] && (by_steady_events ? is_steady(identity) : !is_bookkeeping(identity))) {
            has_begun[buffer->place.cpu] = true;
            latest_ns = event->ns;
        }
    }
    return latest_ns;
}

void describe_coverage(struct loader *loader) {
    // Recording starts in a fraction of this, so a later beginning means that what came before was overwritten.
    const int64_t late_beginning_ns = 1000000000;
    struct trace_facts *facts = &loader->trace->facts;
    struct trace_health *health = &loader->trace->health;
    bool has_start_rundown = false;
    bool has_end_rundown = false;
    bool has_steady_events = false;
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
        has_steady_events |= is_steady(&kind->identity);
    }
    facts->first_event_ns = MIN(facts->first_event_ns, facts->last_event_ns);

    // A memory recording has only an end rundown, and a merge erases the other signs of a wrap.
    bool may_have_wrapped = has_end_rundown && !has_start_rundown && has_steady_events;
    if (health->is_wrapped || may_have_wrapped) {
        int64_t whole_from_ns = latest_beginning(loader, has_steady_events);
        health->is_wrapped |= whole_from_ns > late_beginning_ns;
        health->whole_from_ns = health->is_wrapped ? whole_from_ns : 0;
    }
}
