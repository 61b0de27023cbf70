// Disk requests in a scope, by disk, process and file. A request belongs to the instant of its completion.
#pragma once

#include "analysis/io/sources.h"
#include "analysis/tally.h"

enum disk_grouping { DISK_BY_NOTHING, DISK_BY_DISK, DISK_BY_PROCESS, DISK_BY_FILE };

struct disk_groups {
    struct tally tally; // by bytes. `id` is the disk's number, the process or the file
    struct map newest;  // id -> its last request in `requests`
    uint32_t *older;    // for each of `requests`, the previous one of its group, or NO_ROW
    const struct disk_requests *requests;
};

// Rows of `disk_ops`, flushes too.
struct disk_requests ARRAY_OF(uint32_t);

// Each query is one of disk_io_source. Results are short of rows if its arena fails.
struct disk_requests disk_requests_in(const struct source_query *query);
struct disk_groups disk_groups_of(const struct source_query *query, const struct disk_requests *requests,
                                  enum disk_grouping grouping);

// With the n times sorted, percentile p is the one at min(n - 1, floor(p * n)).
struct time_spread {
    uint64_t total_ns;
    int64_t p50_ns, p95_ns, p99_ns, max_ns;
};

// The spreads cover reads and writes, whole and not clipped.
struct disk_metrics {
    uint64_t read_count, read_bytes;
    uint64_t write_count, write_bytes;
    uint64_t flush_count, flush_ns;
    struct time_spread queue, service, latency;
};

struct disk_metrics disk_metrics_of(const struct source_query *query, const struct disk_groups *groups, uint32_t id);

// These count every request that overlaps the window, clipped to it.
struct disk_load {
    uint32_t disk;
    uint64_t busy_ns;   // in service
    uint64_t active_ns; // with any request outstanding
};

// By disk number.
struct disk_loads ARRAY_OF(struct disk_load);
struct disk_loads disk_loads_in(const struct source_query *query);

struct disk_bucket {
    uint64_t read_bytes, write_bytes, count;
    uint64_t busy_ns; // summed over the disks
};

// `count` buckets from `start_ns`. The last also takes what lies at their very end. NULL when memory runs out.
struct disk_bucket *disk_timeline(const struct source_query *query, int64_t start_ns, int64_t width_ns, size_t count);
