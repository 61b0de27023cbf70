#include "analysis/io/file_activity.h"

struct summing {
    const struct source_query *query;
    enum file_order order;
    struct file_activity result;
    uint32_t *numbers; // by file: its place in the result, plus 1
    struct file_usage spare;
};

static struct file_usage *usage_of(struct summing *job, uint32_t file) {
    if (!job->numbers[file] && ARRAY_PUSH(job->query->arena, &job->result.files, (struct file_usage){.file = file})) {
        job->numbers[file] = (uint32_t)job->result.files.count;
    }
    return job->numbers[file] ? &job->result.files.items[job->numbers[file] - 1] : &job->spare;
}

static void count_operation(struct file_usage *usage, const struct file_op *op) {
    if (op->operation == FILE_OP_READ) {
        usage->read_count++;
        usage->read_bytes += op->bytes;
    } else if (op->operation == FILE_OP_WRITE) {
        usage->write_count++;
        usage->write_bytes += op->bytes;
    } else if (op->operation == FILE_OP_OPEN) {
        usage->open_count++;
    } else {
        usage->other_count++;
    }
    usage->paging_bytes += op->is_paging ? op->bytes : 0;
    usage->failed_count += ntstatus_is_error(op->status);
}

static void add_operation(struct summing *job, const struct file_op *op) {
    const struct scope *scope = &job->query->scope;
    bool is_watch = op->operation == FILE_OP_WATCH;
    int64_t start_ns = op->ns;
    int64_t end_ns = is_watch ? op->ns : op->end_ns;
    int64_t whole_ns = end_ns - start_ns;
    if (!scope_clip(scope, &start_ns, &end_ns)) {
        return;
    }
    job->result.finished_count += op->has_end;
    job->result.unfinished_count += !op->has_end && !is_watch;
    struct file_usage *sums[] = {usage_of(job, op->file), &job->result.operations[op->operation], &job->result.total};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        if (scope_has_time(scope, op->ns)) {
            count_operation(sums[i], op);
        }
        sums[i]->io_ns = add_saturating(sums[i]->io_ns, (uint64_t)(end_ns - start_ns));
        sums[i]->longest_ns = MAX(sums[i]->longest_ns, whole_ns);
    }
}

static void add_operations(struct summing *job) {
    const struct trace *trace = job->query->trace;
    const struct scope *scope = &job->query->scope;
    size_t first = FIRST_AT_LEAST(&trace->file_ops, ns, scope->start_ns - trace_file_reach(trace).file_op_ns);
    size_t end = FIRST_AT_LEAST(&trace->file_ops, ns, scope->end_ns);
    for (size_t i = first; i < end; i++) {
        const struct file_op *op = &trace->file_ops.items[i];
        if (scope_has(scope, op->process, op->thread) && path_filter_has_file_op(job->query->filter, op)) {
            add_operation(job, op);
        }
    }
}

static void add_filter_calls(struct summing *job) {
    const struct trace *trace = job->query->trace;
    const struct scope *scope = &job->query->scope;
    struct row_range rows =
        SCOPE_ROWS_REACHING_BACK(scope, &trace->filter_calls, trace_file_reach(trace).filter_call_ns);
    for (size_t i = rows.first; i < rows.end; i++) {
        const struct filter_call *call = &trace->filter_calls.items[i];
        int64_t start_ns = call->start_ns;
        int64_t end_ns = call->ns;
        if (!scope_has(scope, call->process, call->thread) || !path_filter_has(job->query->filter, call->file) ||
            !scope_clip(scope, &start_ns, &end_ns)) {
            continue;
        }
        uint64_t ns = (uint64_t)(end_ns - start_ns);
        struct tally_row *driver = tally_row(&job->result.filters, call->module, 0);
        driver->name = trace_module_name(trace, call->module);
        tally_add_interval(driver, call->start_ns, call->ns, ns);
        struct file_usage *usage = usage_of(job, call->file);
        usage->filter_ns = add_saturating(usage->filter_ns, ns);
        job->result.total.filter_ns = add_saturating(job->result.total.filter_ns, ns);
    }
}

// A filter's time may or may not lie inside its operation's, so the larger of the two ranks a file.
static uint64_t rank_of(const struct file_usage *usage, enum file_order order) {
    return order == FILES_BY_BYTES  ? usage->read_bytes + usage->write_bytes
           : order == FILES_BY_TIME ? MAX(usage->io_ns, usage->filter_ns)
                                    : file_usage_count(usage);
}

static int compare_files(const void *first, const void *second, const void *context) {
    const struct file_usage *a = first;
    const struct file_usage *b = second;
    const struct summing *job = context;
    const struct trace *trace = job->query->trace;
    int by_rank = COMPARE(rank_of(b, job->order), rank_of(a, job->order));
    return by_rank ? by_rank
                   : strcmp(trace_text(trace, trace->file_paths.items[a->file].path),
                            trace_text(trace, trace->file_paths.items[b->file].path));
}

struct file_activity file_activity_of(const struct source_query *query, enum file_order order) {
    struct summing job = {.query = query, .order = order, .result.filters.arena = query->arena};
    job.numbers = ARENA_NEW(query->arena, uint32_t, query->trace->file_paths.count);
    if (job.numbers) {
        add_operations(&job);
        add_filter_calls(&job);
        SORT_ARRAY(query->arena, &job.result.files, compare_files, &job);
        tally_sort(&job.result.filters, TALLY_BY_TIME);
    }
    return job.result;
}
