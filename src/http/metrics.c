#include "http/metrics.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/platform/system.h"
#include "http/routes.h"
#include "http/server_state.h"
#include "store/store.h"

enum { FIRST_STATUS = 200, STATUS_COUNT = 320 };

static const int bucket_limits_ms[] = {5, 25, 100, 500, 2500, 10000, 60000};

struct route_counts {
    atomic_uint_least64_t by_status[STATUS_COUNT];
    atomic_uint_least64_t by_duration[COUNT_OF(bucket_limits_ms) + 1];
    atomic_uint_least64_t total_us;
};

struct metrics {
    int64_t start_unix_us;
    atomic_uint_least64_t received_size;
    struct route_counts *routes; // one for each route, and a last for the rest
};

struct metrics *metrics_create(struct arena *arena) {
    struct metrics *metrics = ARENA_NEW(arena, struct metrics, 1);
    if (metrics) {
        metrics->start_unix_us = system_unix_us();
        metrics->routes = ARENA_NEW(arena, struct route_counts, route_count() + 1);
    }
    return metrics;
}

void metrics_count(struct metrics *metrics, const struct route *route, int status, int64_t duration_ns,
                   uint64_t received_size) {
    struct route_counts *counts = &metrics->routes[route ? (size_t)(route - route_at(0)) : route_count()];
    size_t bucket = 0;
    while (bucket < COUNT_OF(bucket_limits_ms) && duration_ns > (int64_t)bucket_limits_ms[bucket] * 1000000) {
        bucket++;
    }
    counts->by_status[MIN(MAX(status - FIRST_STATUS, 0), STATUS_COUNT - 1)]++;
    counts->by_duration[bucket]++;
    counts->total_us += (uint64_t)duration_ns / 1000;
    metrics->received_size += received_size;
}

static void write_heading(struct text *out, const char *name, const char *type, const char *help) {
    text_format(out, "# HELP etwlens_%s %s\n# TYPE etwlens_%s %s\n", name, help, name, type);
}

static const char *labels_of(struct arena *arena, size_t route) {
    return route < route_count()
               ? arena_format(arena, "method=\"%s\",route=\"%s\"", route_at(route)->method, route_at(route)->pattern)
               : "method=\"other\",route=\"other\"";
}

static void write_request_counts(struct text *out, const struct metrics *metrics) {
    write_heading(out, "http_requests_total", "counter", "Finished requests; status 499 means that the client left.");
    for (size_t route = 0; route <= route_count(); route++) {
        for (int status = 0; status < STATUS_COUNT; status++) {
            uint64_t count = metrics->routes[route].by_status[status];
            if (count) {
                text_format(out, "etwlens_http_requests_total{%s,status=\"%d\"} %" PRIu64 "\n",
                            labels_of(out->arena, route), FIRST_STATUS + status, count);
            }
        }
    }
}

static void write_durations(struct text *out, const struct metrics *metrics) {
    static const char name[] = "etwlens_http_request_duration_seconds";
    write_heading(out, name + strlen("etwlens_"), "histogram", "From a request's headers to the end of its reply.");
    for (size_t route = 0; route <= route_count(); route++) {
        const struct route_counts *counts = &metrics->routes[route];
        const char *labels = labels_of(out->arena, route);
        size_t start = out->size;
        uint64_t count = 0;
        for (size_t i = 0; i < COUNT_OF(counts->by_duration); i++) {
            count += counts->by_duration[i];
            const char *limit =
                i < COUNT_OF(bucket_limits_ms) ? arena_format(out->arena, "%g", bucket_limits_ms[i] / 1e3) : "+Inf";
            text_format(out, "%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", name, labels, limit, count);
        }
        text_format(out, "%s_sum{%s} %.6f\n%s_count{%s} %" PRIu64 "\n", name, labels, (double)counts->total_us / 1e6,
                    name, labels, count);
        if (!count) {
            text_truncate(out, start);
        }
    }
}

bool answer_metrics(struct request *request) {
    struct http_server *server = request->server;
    struct store_metrics store = store_get_metrics(request->services->store);
    struct worker_pool_counts jobs = worker_pool_get_counts(server->pool);
    const struct {
        const char *name, *help;
        uint64_t value;
    } values[] = {
        {"start_time_seconds", "When the server started.", (uint64_t)server->metrics->start_unix_us / 1000000},
        {"http_connections", "Open connections.", connections_count(&server->connections)},
        {"http_requests_running", "Requests under way.", server->requests},
        {"http_received_bytes_total", "Bytes in the bodies of finished requests.", server->metrics->received_size},
        {"jobs_queued", "Calls waiting for a worker.", jobs.queued},
        {"jobs_running", "Calls on a worker.", jobs.running},
        {"jobs_waiting", "Calls waiting for a load or a download.", jobs.waiting},
        {"memory_bytes", "Memory counted against the limit.", memory_in_use()},
        {"memory_limit_bytes", "The memory limit.", memory_limit()},
        {"loaded_traces", "Traces in memory.", store.loaded_traces},
        {"loads_running", "Loads under way.", store.running_loads},
        {"loads_waiting", "Loads waiting their turn.", store.waiting_loads},
        {"loads_total", "Loads of a trace.", store.loads},
        {"loads_failed_total", "Loads that failed.", store.failed_loads},
        {"loads_from_index_total", "Loads served by an index file.", store.index_loads},
        {"cache_hits_total", "Calls that found their trace in memory.", store.cache_hits},
        {"stored_traces", "Uploads held.", store.stored_traces},
        {"stored_bytes", "Bytes that uploads take.", store.stored_bytes},
    };
    struct text out = {.arena = &request->arena};
    write_heading(&out, "build_info", "gauge", "The version, as a label.");
    text_add(&out, "etwlens_build_info{version=\"" ETWLENS_VERSION "\"} 1\n");
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        write_heading(&out, values[i].name, strstr(values[i].name, "_total") ? "counter" : "gauge", values[i].help);
        text_format(&out, "etwlens_%s %" PRIu64 "\n", values[i].name, values[i].value);
    }
    write_request_counts(&out, server->metrics);
    write_durations(&out, server->metrics);
    return reply_text(request, 200, "text/plain; version=0.0.4; charset=utf-8", text_chars(&out));
}
