#include "trace/etl/logfile_header.h"

#include <inttypes.h>
#include <stdlib.h>

#include "trace/etl/buffers.h"
#include "trace/record.h"

enum { BUFFER_TYPE_HEADER = 4, CLOCK_SYSTEM_TIME = 2, CLOCK_CYCLES = 3 };

static const char record_again[] = "Copy or upload the file again, or record a new trace.";

bool etl_has_signature(struct bytes start) {
    if (start.size < ETL_SIGNATURE_SIZE) {
        return false;
    }
    const uint8_t *record = start.data + BUFFER_HEADER_SIZE;
    return load_le16(start.data + 54) == BUFFER_TYPE_HEADER && (record[2] == 1 || record[2] == 2) &&
           record[3] == 0xC0 && load_le16(record + 6) == 0;
}

static uint64_t frequency_of(const struct logfile_header *header, uint64_t counter_frequency) {
    if (header->clock_type == CLOCK_SYSTEM_TIME) {
        return 10000000;
    }
    return header->clock_type == CLOCK_CYCLES ? header->cpu_speed_mhz * UINT64_C(1000000) : counter_frequency;
}

static uint64_t read_fields(struct cursor *in, unsigned pointer_size, struct logfile_header *header) {
    header->buffer_size = cursor_u32(in);
    header->os_major = cursor_u8(in);
    header->os_minor = cursor_u8(in);
    cursor_skip(in, 2);
    header->os_build = cursor_u32(in);
    header->processor_count = cursor_u32(in);
    header->end_filetime = cursor_u64(in);
    cursor_skip(in, 4);
    header->size_limit = cursor_u32(in);
    header->mode = cursor_u32(in);
    header->size_limit <<= header->mode & LOG_MODE_SIZE_IN_KB ? 10 : 20;
    header->buffers_written = cursor_u32(in);
    cursor_skip(in, 4);
    header->pointer_size = cursor_u32(in) == 4 ? 4 : 8;
    header->events_lost = cursor_u32(in);
    header->cpu_speed_mhz = cursor_u32(in);
    cursor_skip(in, 2 * pointer_size);
    const uint8_t *time_zone = cursor_take(in, sizeof header->time_zone + 4);
    if (time_zone) {
        memcpy(header->time_zone, time_zone, sizeof header->time_zone);
    }
    header->boot_filetime = cursor_u64(in);
    uint64_t counter_frequency = cursor_u64(in);
    header->start_filetime = cursor_u64(in);
    header->clock_type = cursor_u32(in);
    header->clock_type += !header->clock_type;
    header->buffers_lost = cursor_u32(in);
    return frequency_of(header, counter_frequency);
}

bool logfile_header_read(const struct trace_file *file, struct logfile_header *header, struct error *err) {
    uint8_t start[BUFFER_HEADER_SIZE + 32 + 280];
    size_t got;
    struct file_info info;
    if (!file_get_info(file->file, &info, err) || !file_read_at(file->file, 0, start, sizeof start, &got, err)) {
        return false;
    }
    if (!got) {
        return FAIL(err, ERROR_CODE_BAD_TRACE, record_again, "%s is empty.", file->name);
    }
    if (!etl_has_signature((struct bytes){start, got})) {
        return FAIL(err, ERROR_CODE_BAD_TRACE, "Give an .etl file from WPR, xperf or PerfView, or an archive of one.",
                    "%s is not an ETL trace: it does not begin with an ETW log file header.", file->name);
    }
    *header = (struct logfile_header){.file_size = info.size, .compression = load_le32(start + 44)};
    struct cursor in = cursor_over(start, got);
    cursor_skip(&in, BUFFER_HEADER_SIZE + 16);
    uint64_t ticks = cursor_u64(&in);
    cursor_skip(&in, 8);
    uint64_t frequency = read_fields(&in, start[BUFFER_HEADER_SIZE + 2] == 1 ? 4 : 8, header);
    if (in.failed) {
        return FAIL(err, ERROR_CODE_BAD_TRACE, record_again, "%s is cut short inside its header, after %zu bytes.",
                    file->name, got);
    }
    if (header->clock_type > CLOCK_CYCLES || !frequency || frequency > INT64_MAX ||
        header->buffer_size <= BUFFER_HEADER_SIZE || header->buffer_size > BUFFER_MAX_SIZE) {
        return FAIL(err, ERROR_CODE_BAD_TRACE, record_again,
                    "The header of %s is damaged: it gives clock type %" PRIu32 " at %" PRIu64
                    " Hz, and buffers of %" PRIu32 " bytes.",
                    file->name, header->clock_type, frequency, header->buffer_size);
    }
    header->clock = etl_clock_of(ticks, frequency);
    return true;
}

static int64_t wall_ns_between(const struct logfile_header *first, const struct logfile_header *second) {
    struct etl_clock wall = etl_clock_of(first->start_filetime, 10000000);
    return etl_clock_time(&wall, second->start_filetime);
}

// Files of one boot share the raw clock, which is more exact than their wall-clock times.
static bool shares_clock(const struct logfile_header *first, const struct logfile_header *second) {
    const int64_t tolerance_ns = INT64_C(10000000000);
    return first->clock_type == second->clock_type && first->clock.frequency == second->clock.frequency &&
           llabs(etl_clock_time(&first->clock, second->clock.zero_ticks) - wall_ns_between(first, second)) <
               tolerance_ns;
}

const struct logfile_header *logfile_headers_align(struct logfile_header *headers, size_t count) {
    const struct logfile_header *earliest = headers;
    for (const struct logfile_header *header = headers; header < headers + count; header++) {
        if (shares_clock(earliest, header) ? header->clock.zero_ticks < earliest->clock.zero_ticks
                                           : header->start_filetime < earliest->start_filetime) {
            earliest = header;
        }
    }
    for (struct logfile_header *header = headers; header < headers + count; header++) {
        if (shares_clock(earliest, header)) {
            header->clock.zero_ticks = earliest->clock.zero_ticks;
        } else {
            header->clock.zero_ns = wall_ns_between(earliest, header);
        }
    }
    return earliest;
}
