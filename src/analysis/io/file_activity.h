// Every file operation in a scope, by file, by operation and by filter driver.
// Counts and bytes belong to the instant when an operation began. Times are clipped to the window.
#pragma once

#include "analysis/io/sources.h"
#include "analysis/tally.h"

struct file_usage {
    uint32_t file;
    uint64_t read_bytes, read_count;
    uint64_t write_bytes, write_count;
    uint64_t paging_bytes; // among those read and written
    uint64_t open_count, other_count;
    uint64_t failed_count;
    uint64_t io_ns; // from each operation to its end; watching a directory takes none
    uint64_t filter_ns;
    int64_t longest_ns; // of one whole operation
};

enum file_order { FILES_BY_BYTES, FILES_BY_TIME, FILES_BY_OPERATIONS };

struct file_activity {
    ARRAY(struct file_usage) files;
    struct file_usage total;
    struct file_usage operations[FILE_OP_COUNT];
    struct tally filters;      // by time; `id` is the module
    uint64_t finished_count;   // operations that overlap the window and have a recorded end
    uint64_t unfinished_count; // those that begin in it and have none
};

static inline uint64_t file_usage_count(const struct file_usage *usage) {
    return usage->read_count + usage->write_count + usage->open_count + usage->other_count;
}

// The query is one of file_io_source. Short of rows if its arena fails.
struct file_activity file_activity_of(const struct source_query *query, enum file_order order);
