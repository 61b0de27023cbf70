// The record that begins every ETL file.
#pragma once

#include "trace/etl/clock.h"
#include "trace/etl/time_zone.h"
#include "trace/load.h"

enum { LOG_MODE_CIRCULAR = 0x2, LOG_MODE_SIZE_IN_KB = 0x2000, LOG_MODE_COMPRESSED = 0x4000000 };

struct logfile_header {
    struct etl_clock clock;
    uint64_t file_size, size_limit; // the limit is 0 if there is none
    uint64_t start_filetime, end_filetime, boot_filetime;
    uint32_t buffer_size, buffers_written, mode;
    uint32_t os_major, os_minor, os_build;
    uint32_t processor_count, cpu_speed_mhz, pointer_size, clock_type;
    uint32_t events_lost, buffers_lost;
    uint32_t compression;
    uint8_t time_zone[TIME_ZONE_SIZE];
};

MUST_USE bool logfile_header_read(const struct trace_file *file, struct logfile_header *header, struct error *err);

// Puts the files' clocks on one time line, whose zero is the earliest header. Returns that one.
const struct logfile_header *logfile_headers_align(struct logfile_header *headers, size_t count);
