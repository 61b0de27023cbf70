// A timeline in the Trace Event JSON format, which Perfetto opens.
//
// Slices on one track must nest, so a thread has two tracks: its states under its own tid, and its stacks under a
// made-up one.
#include <inttypes.h>

#include "analysis/clr/sources.h"
#include "analysis/histogram.h"
#include "analysis/scheduler/thread_states.h"
#include "tools/export/exporting.h"
#include "tools/registry.h"

// Made-up ids start here. The format has one lifetime for each id, and takes 0 for the idle task.
#define SPARE_IDS (UINT64_C(1) << 28)
enum { MOST_EASY_EVENTS = 3000000 };

enum track { TRACK_STATES, TRACK_STACKS };

struct timeline_file {
    struct exporting *job;
    const struct trace *trace;
    bool *named_processes;
    uint8_t *named_tracks; // by thread, a bit for each
    uint64_t event_count;
};

// Where an event is drawn.
struct lane {
    uint64_t pid, tid;
};

static void write_time(struct json_writer *out, const char *key, int64_t ns) {
    json_raw(out, key, "");
    text_format(&out->text, "%" PRId64 ".%03d", MAX(ns, 0) / 1000, (int)(MAX(ns, 0) % 1000));
}

// The caller ends the object.
static struct json_writer *begin_event(struct timeline_file *file, const char *phase, const char *name,
                                       struct lane lane) {
    struct json_writer *out = &file->job->out;
    file->event_count++;
    json_begin_object(out, NULL);
    json_string(out, "ph", phase);
    json_string(out, "name", name);
    json_uint(out, "pid", lane.pid);
    json_uint(out, "tid", lane.tid);
    return out;
}

static void write_label(struct timeline_file *file, const char *kind, struct lane lane, const char *label) {
    struct json_writer *out = begin_event(file, "M", kind, lane);
    json_begin_object(out, "args");
    json_string(out, "name", label);
    json_end_object(out);
    json_end_object(out);
}

static void write_slice(struct timeline_file *file, const char *category, const char *name, struct lane lane,
                        int64_t start_ns, int64_t end_ns) {
    struct json_writer *out = begin_event(file, "X", name, lane);
    json_string(out, "cat", category);
    write_time(out, "ts", start_ns);
    write_time(out, "dur", end_ns - MAX(start_ns, 0));
    json_end_object(out);
}

static uint64_t process_id(struct timeline_file *file, uint32_t row) {
    const struct process *process = &file->trace->processes.items[row];
    bool is_own = row && process->pid && process->pid < SPARE_IDS && process[-1].pid != process->pid;
    uint64_t pid = is_own ? process->pid : SPARE_IDS + 1 + row;
    if (!file->named_processes[row]) {
        const char *name = row ? trace_text(file->trace, process->name) : "unknown";
        file->named_processes[row] = true;
        write_label(file, "process_name", (struct lane){pid},
                    is_own || !row ? name
                                   : arena_format(file->job->call->arena, "%s (pid %" PRIu32 ")", name, process->pid));
    }
    return pid;
}

static struct lane lane_of(struct timeline_file *file, uint32_t row, enum track track) {
    const struct thread *thread = &file->trace->threads.items[row];
    bool is_own =
        track == TRACK_STATES && row && thread->tid && thread->tid < SPARE_IDS && thread[-1].tid != thread->tid;
    struct lane lane = {process_id(file, thread->process), is_own ? thread->tid : 2 * (SPARE_IDS + row) + track};
    if (!(file->named_tracks[row] & 1 << track)) {
        file->named_tracks[row] |= 1 << track;
        const char *name = thread->name ? trace_text(file->trace, thread->name) : "Thread";
        const char *content = track == TRACK_STATES ? "states" : file->job->call->source->source->name;
        write_label(file, "thread_name", lane,
                    row ? arena_format(file->job->call->arena, "%s %" PRIu32 " %s", name, thread->tid, content)
                        : "unknown");
    }
    return lane;
}

static void write_states(struct timeline_file *file) {
    const struct trace *trace = file->trace;
    const struct scope *scope = &file->job->call->scope;
    struct text name = {.arena = file->job->call->arena};
    for (uint32_t thread = 1; trace->thread_turns.count && thread < trace->threads.count; thread++) {
        if (!scope_has_thread(scope, trace, thread)) {
            continue;
        }
        struct state_walk walk = thread_states_in(trace, thread, scope->start_ns, scope->end_ns);
        for (struct thread_state state; exporting_continues(file->job) && thread_state_next(&walk, &state);) {
            if (state.turn) {
                text_truncate(&name, 0);
                text_add(&name, thread_state_name(state.kind));
                if (state.kind == THREAD_BLOCKED) {
                    text_format(&name, ": %s", wait_reason_text(state.turn->wait_reason).chars);
                }
                write_slice(file, "state", text_chars(&name), lane_of(file, thread, TRACK_STATES), state.start_ns,
                            state.end_ns);
            }
        }
    }
}

struct item_list {
    struct arena *arena;
    ARRAY(struct source_item) rows;
};

static void keep_items(void *context, const struct source_item *items, size_t count) {
    struct item_list *list = context;
    if (ARRAY_RESERVE(list->arena, &list->rows, count)) {
        memcpy(list->rows.items + list->rows.count, items, count * sizeof *items);
        list->rows.count += count;
    }
}

static int by_thread_and_time(const void *a, const void *b, UNUSED const void *context) {
    const struct source_item *first = a, *second = b;
    return first->thread != second->thread ? COMPARE(first->thread, second->thread) : COMPARE(first->ns, second->ns);
}

// The frames that are open on one thread, outermost first.
struct flame {
    struct timeline_file *file;
    const struct profile *profile;
    struct lane lane;
    size_t depth;
    uint32_t functions[PROFILE_MAX_DEPTH];
};

// Begin and end events keep the order of frames that share both their times.
static void write_edge(struct flame *flame, const char *phase, int64_t ns) {
    const char *name = profile_function_name(flame->profile, flame->functions[flame->depth]);
    struct json_writer *out = begin_event(flame->file, phase, name, flame->lane);
    write_time(out, "ts", ns);
    json_end_object(out);
}

static void close_frames(struct flame *flame, size_t kept, int64_t ns) {
    while (flame->depth > kept) {
        flame->depth--;
        write_edge(flame, "E", ns);
    }
}

static void open_frames(struct flame *flame, uint32_t stack, int64_t ns) {
    uint32_t functions[PROFILE_MAX_DEPTH];
    size_t depth = profile_stack_functions(flame->profile, stack, functions);
    size_t kept = 0;
    while (kept < MIN(depth, flame->depth) && flame->functions[kept] == functions[depth - 1 - kept]) {
        kept++;
    }
    close_frames(flame, kept, ns);
    for (; flame->depth < depth; flame->depth++) {
        flame->functions[flame->depth] = functions[depth - 1 - flame->depth];
        write_edge(flame, "B", ns);
    }
}

static void write_instant(struct flame *flame, const struct source_item *item) {
    uint32_t functions[PROFILE_MAX_DEPTH];
    profile_stack_functions(flame->profile, item->stack, functions);
    struct json_writer *out =
        begin_event(flame->file, "i", profile_function_name(flame->profile, functions[0]), flame->lane);
    write_time(out, "ts", item->ns);
    json_string(out, "s", "t");
    json_begin_object(out, "args");
    json_uint(out, flame->profile->query.source->unit, item->weight);
    json_end_object(out);
    json_end_object(out);
}

// An interval is drawn until it ends or the thread's next begins. A CPU sample lasts its interval, or until the next
// if that is only a little late.
static void write_item(struct flame *flame, const struct source_item *item, const struct source_item *next) {
    const struct source *source = flame->profile->query.source;
    bool is_timer = source->capability == HAS_CPU_SAMPLES;
    if (!source->is_clipped && !is_timer) {
        write_instant(flame, item);
        return;
    }
    int64_t interval_ns = is_timer ? flame->file->trace->samples.items[item->row].interval : 0;
    int64_t end_ns = item->end_ns + interval_ns;
    open_frames(flame, item->stack, item->ns);
    if (!next || next->ns > end_ns + interval_ns / 2) {
        close_frames(flame, 0, end_ns);
    }
}

static void write_stacks(struct timeline_file *file, const struct profile *profile) {
    struct item_list list = {profile->arena};
    source_scan(&profile->query, keep_items, &list);
    SORT_ARRAY(list.arena, &list.rows, by_thread_and_time, NULL);
    struct flame flame = {file, profile};
    for (size_t i = 0; i < list.rows.count && exporting_continues(file->job); i++) {
        const struct source_item *item = &list.rows.items[i];
        flame.lane = lane_of(file, item->thread, TRACK_STACKS);
        write_item(&flame, item, i + 1 < list.rows.count && item[1].thread == item->thread ? &item[1] : NULL);
    }
    ARRAY_RELEASE(list.arena, &list.rows);
}

// Asynchronous events may overlap, and belong to a process.
static void write_pauses(void *context, const struct source_item *items, size_t count) {
    struct timeline_file *file = context;
    for (size_t i = 0; i < 2 * count && exporting_continues(file->job); i++) {
        const struct source_item *item = &items[i / 2];
        uint64_t pid = process_id(file, item->process);
        struct json_writer *out = begin_event(file, i % 2 ? "e" : "b", "GC pause", (struct lane){pid, pid});
        json_string(out, "cat", "gc");
        json_begin_object(out, "id2");
        json_hex(out, "local", item->row);
        json_end_object(out);
        write_time(out, "ts", i % 2 ? item->end_ns : item->ns);
        json_end_object(out);
    }
}

static void write_counter(struct timeline_file *file, const struct source *source) {
    struct call *call = file->job->call;
    struct source_query query = {.source = source, .trace = call->trace, .scope = call->scope, .arena = call->arena};
    struct histogram histogram;
    if (!trace_has(call->trace, source->capability) ||
        !histogram_init(call->arena, call->trace, &call->scope, (size_t)arg_int(call, "whenBuckets"), &histogram) ||
        !histogram_add_source(&histogram, &query)) {
        return;
    }
    const char *unit = arena_format(call->arena, "%s/s", source->unit);
    for (size_t i = 0; i <= histogram.count; i++) {
        struct json_writer *out = begin_event(file, "C", source->name, (struct lane){SPARE_IDS, SPARE_IDS});
        json_int(out, "ts", histogram.start_us + (int64_t)i * histogram.width_us);
        json_begin_object(out, "args");
        json_real(out, unit, i < histogram.count ? (double)histogram.buckets[i] * 1e6 / (double)histogram.width_us : 0);
        json_end_object(out);
        json_end_object(out);
    }
}

bool export_perfetto(struct exporting *job) {
    static const char *const counters[] = {"cpu", "file_io", "disk_io", "hard_fault", "net"};
    struct call *call = job->call;
    struct timeline_file file = {job, call->trace, ARENA_NEW(call->arena, bool, call->trace->processes.count),
                                 ARENA_NEW(call->arena, uint8_t, call->trace->threads.count)};
    struct profile profile;
    if (!file.named_processes || !file.named_tracks || !export_profile(call, &profile)) {
        return false;
    }
    json_begin_object(&job->out, NULL);
    json_begin_array(&job->out, "traceEvents");
    write_label(&file, "process_name", (struct lane){SPARE_IDS}, "Totals");
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        write_counter(&file, stack_source_find(counters[i])->source);
    }
    write_states(&file);
    write_stacks(&file, &profile);
    source_scan(&(struct source_query){&gc_pause_source, call->trace, call->scope, .arena = call->arena}, write_pauses,
                &file);
    json_end_array(&job->out);
    json_end_object(&job->out);
    json_uint(call->out, "eventCount", file.event_count);
    if (file.event_count > MOST_EASY_EVENTS) {
        call_warn(call, "export_large", "A browser may not open this many events. Export one process or a window.");
    }
    return true;
}
