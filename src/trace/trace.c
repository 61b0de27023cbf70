#include "trace/trace.h"

#include "base/memory.h"
#include "trace/load.h"

void trace_destroy(struct trace *trace) {
    if (!trace) {
        return;
    }
    for (size_t i = 0; trace->files && i < trace->facts.file_count; i++) {
        file_close(trace->files[i].file);
    }
    file_unmap(trace->index);
    arena_deinit(&trace->arena);
    memory_free(trace);
}

bool trace_is_complete(const struct trace *trace) {
    return !trace->health.is_cut && !trace->health.is_unfinished && !trace->health.damaged_buffers;
}

bool trace_lost_events(const struct trace *trace) {
    return trace->health.events_lost || trace->health.buffers_lost || trace->health.has_loss_marks;
}

struct id_and_start {
    uint32_t id;
    int64_t start_ns;
};

static struct id_and_start process_key(const struct trace *trace, size_t row) {
    return (struct id_and_start){trace->processes.items[row].pid, trace->processes.items[row].start_ns};
}

static struct id_and_start thread_key(const struct trace *trace, size_t row) {
    return (struct id_and_start){trace->threads.items[row].tid, trace->threads.items[row].start_ns};
}

static inline uint32_t lifetime_at(const struct trace *trace, size_t count,
                                   struct id_and_start (*key_of)(const struct trace *trace, size_t row), uint32_t id,
                                   int64_t ns) {
    size_t after = 1; // the first row that sorts after (id, ns)
    for (size_t left = count - 1; left;) {
        struct id_and_start key = key_of(trace, after + left / 2);
        bool is_before = (key.id < id) | ((key.id == id) & (key.start_ns <= ns));
        after += is_before ? left / 2 + 1 : 0;
        left = is_before ? left - left / 2 - 1 : left / 2;
    }
    if (after > 1 && key_of(trace, after - 1).id == id) {
        return (uint32_t)after - 1;
    }
    return after < count && key_of(trace, after).id == id ? (uint32_t)after : 0;
}

uint32_t trace_process_at(const struct trace *trace, uint32_t pid, int64_t ns) {
    return pid == UNKNOWN_ID ? 0 : lifetime_at(trace, trace->processes.count, process_key, pid, ns);
}

uint32_t trace_thread_at(const struct trace *trace, uint32_t tid, unsigned cpu, int64_t ns) {
    if (!tid) { // the idle threads come first, by processor
        return 1 + cpu < trace->threads.count && !trace->threads.items[1 + cpu].tid ? 1 + cpu : 0;
    }
    return lifetime_at(trace, trace->threads.count, thread_key, tid, ns);
}

size_t trace_stack_frames(const struct trace *trace, uint32_t stack, uint32_t frames[STACK_MAX_DEPTH]) {
    size_t count = 0;
    for (size_t i = 0; i < PARTS_PER_STACK; i++) {
        struct stack_part part = trace->stack_parts.items[trace->stacks.items[stack].parts[i]];
        memcpy(frames + count, trace->part_frames.items + part.first, part.count * sizeof *frames);
        count += part.count;
    }
    return count;
}
