// The .NET runtime's events. Each is logged by the thread `tid`.
#pragma once

#include "synth/etl_records.h"

// Any event of the runtime's provider; `provider` is filled in.
void etl_add_clr_event(struct etl_builder *etl, struct etl_event event);

enum etl_gc_kind { ETL_GC_BLOCKING, ETL_GC_BACKGROUND, ETL_GC_FOREGROUND };
enum etl_suspend_reason { ETL_SUSPEND_OTHER, ETL_SUSPEND_FOR_GC, ETL_SUSPEND_FOR_GC_PREPARATION = 6 };

// Managed threads stop for `duration_us`, the first `stopping_us` of which is taken to stop them.
struct etl_suspension {
    ETL_EVENT_FIELDS;
    int64_t duration_us, stopping_us;
    enum etl_suspend_reason reason;
};

void etl_add_suspension(struct etl_builder *etl, struct etl_suspension suspension);

// With `pause_us`, a suspension of that length begins at `us`, and the GC starts and ends 1 us inside it. Without, the
// GC starts at `us`, in a suspension that the scenario adds. `end_us` moves its end, as for a background GC.
struct etl_gc {
    ETL_EVENT_FIELDS;
    int64_t pause_us, end_us;
    uint32_t number, generation, reason;
    enum etl_gc_kind kind;
    uint64_t heap_bytes[5]; // afterwards: the generations, large objects and pinned objects
};

void etl_add_gc(struct etl_builder *etl, struct etl_gc gc);

struct etl_allocation {
    ETL_EVENT_FIELDS;
    const char *type; // without one, the event is of the version that .NET 4.0 logs
    uint64_t bytes;
    bool is_large, is_32_bit;
};

void etl_add_allocation(struct etl_builder *etl, struct etl_allocation allocation);

struct etl_exception {
    ETL_EVENT_FIELDS;
    const char *type, *message;
};

void etl_add_exception(struct etl_builder *etl, struct etl_exception exception);

// A `duration_us` of 0 is a wait that never ends. With `measured_ns` the stop gives the runtime's own measurement.
struct etl_contention {
    ETL_EVENT_FIELDS;
    int64_t duration_us;
    double measured_ns;
    bool is_native;
};

void etl_add_contention(struct etl_builder *etl, struct etl_contention contention);

// Reason 6 is starvation.
struct etl_pool_adjustment {
    ETL_EVENT_FIELDS;
    uint32_t workers, reason;
};

void etl_add_pool_adjustment(struct etl_builder *etl, struct etl_pool_adjustment adjustment);

// Compiled from `us` for `duration_us`; with a duration of 0 only the load is logged.
struct etl_compilation {
    ETL_EVENT_FIELDS;
    int64_t duration_us;
    uint64_t method_id, address;
    uint32_t size, il_size, tier;
    const char *type, *name, *signature;
};

void etl_add_compilation(struct etl_builder *etl, struct etl_compilation method);
