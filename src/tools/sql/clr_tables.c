// What the .NET runtime did.
#include "tools/sql/sql_table.h"

GETTER(get_gc_duration, gc, gc, sql_span(gc->ns, gc->end_ns))
GETTER(get_is_background, gc, gc, sql_integer(gc->type == GC_BACKGROUND))
GETTER(get_pause_duration, gc_pause, pause, sql_span(pause->ns, pause->end_ns))
GETTER(get_pause_gc, gc_pause, pause,
       pause->gc == NO_ROW ? SQL_NO_VALUE : sql_integer(row->trace->gcs.items[pause->gc].number))
GETTER(get_jit_duration, compilation, jit, jit->has_start ? sql_span(jit->ns, jit->end_ns) : SQL_NO_VALUE)
GETTER(get_wait_duration, contention, wait, sql_span(wait->ns, wait->end_ns))

const struct sql_table sql_clr_tables[] = {
    {
        "clr_gcs",
        "Garbage collections, at their start. The tools' totals leave out those that are not isWhole",
        COLUMNS(TIME_COLUMN(gc), COMPUTED("durationUs", 0, get_gc_duration), NUMBER_COLUMN("pauseUs", gc, pause_us),
                PROCESS_COLUMNS, NUMBER_COLUMN("gcNumber", gc, number), NUMBER_COLUMN("generation", gc, generation),
                NUMBER_COLUMN("reasonCode", gc, reason), COMPUTED("isBackground", 0, get_is_background),
                NUMBER_COLUMN("isWhole", gc, is_whole)),
        HAS_CLR_GC,
        TIMED_ITEMS(gcs, gc),
        .process_at = FIELD_AT(gc, process),
    },
    {
        "clr_pauses",
        "Suspensions of managed threads, at their start; gcNumber is NULL for one that no whole collection caused",
        COLUMNS(TIME_COLUMN(gc_pause), COMPUTED("durationUs", 0, get_pause_duration), PROCESS_COLUMNS,
                COMPUTED("gcNumber", 0, get_pause_gc)),
        HAS_CLR_GC,
        TIMED_ITEMS(gc_pauses, gc_pause),
        .process_at = FIELD_AT(gc_pause, process),
    },
    {
        "clr_jit",
        "Compiled methods, at their start",
        COLUMNS(TIME_COLUMN(compilation), COMPUTED("durationUs", 0, get_jit_duration), THREAD_COLUMNS,
                TEXT_COLUMN("method", compilation, name), NUMBER_COLUMN("ilSize", compilation, il_size),
                NUMBER_COLUMN("nativeSize", compilation, native_size)),
        HAS_CLR_JIT,
        TIMED_ITEMS(compilations, compilation),
        .thread_at = FIELD_AT(compilation, thread),
    },
    {
        "clr_allocations",
        "Allocation ticks, about one for each 100 KB; heap is 0 for small objects, 1 for large and 2 for pinned",
        COLUMNS(TIME_COLUMN(typed_event), THREAD_COLUMNS, TEXT_COLUMN("typeName", typed_event, type),
                NUMBER_COLUMN("bytes", typed_event, weight), NUMBER_COLUMN("heap", typed_event, detail), STACK_COLUMN),
        HAS_CLR_ALLOC,
        TIMED_ITEMS(clr_allocations, typed_event),
        THREAD_AND_STACK(typed_event),
    },
    {
        "clr_exceptions",
        "Thrown exceptions",
        COLUMNS(TIME_COLUMN(typed_event), THREAD_COLUMNS, TEXT_COLUMN("typeName", typed_event, type),
                TEXT_COLUMN("message", typed_event, detail), STACK_COLUMN),
        HAS_CLR_EXCEPTION,
        TIMED_ITEMS(clr_exceptions, typed_event),
        THREAD_AND_STACK(typed_event),
    },
    {
        "clr_contentions",
        "Waits for managed locks, at their start. Without hasStop, the duration is an upper bound",
        COLUMNS(TIME_COLUMN(contention), COMPUTED("durationUs", 0, get_wait_duration), THREAD_COLUMNS,
                NUMBER_COLUMN("hasStop", contention, has_stop), STACK_COLUMN),
        HAS_CLR_CONTENTION,
        TIMED_ITEMS(contentions, contention),
        THREAD_AND_STACK(contention),
    },
    {0},
};
