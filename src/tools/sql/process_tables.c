// Processes, threads and images.
#include "tools/sql/sql_facts.h"
#include "tools/sql/sql_table.h"

static bool complete_process(struct sql_row *row, size_t number) {
    row->process = (uint32_t)number;
    return number && sql_process_usage(row->facts, row->process);
}

static struct sql_value get_wall_time(const struct sql_row *row) {
    return sql_integer((int64_t)row->facts->process_usages[row->process]->wall_us);
}

static struct sql_value get_cpu_time(const struct sql_row *row) {
    return sql_integer((int64_t)row->facts->process_usages[row->process]->cpu_us);
}

static struct sql_value get_process_samples(const struct sql_row *row) {
    return sql_integer((int64_t)row->facts->process_usages[row->process]->samples);
}

GETTER(get_parent, process, process, sql_integer_if(process->parent_pid != UNKNOWN_ID, process->parent_pid))
GETTER(get_exit_code, process, process, sql_integer_if(process->has_end, process->exit_code))
GETTER(get_user, process, process, sql_trace_text(row, process->user_name ? process->user_name : process->user_sid))

// Both ends count, since what ends with the trace holds its last instant.
static bool overlaps_window(const struct sql_row *row, int64_t start_ns, int64_t end_ns) {
    return start_ns < row->facts->call->scope.end_ns && end_ns >= row->facts->call->scope.start_ns;
}

static bool next_threads(struct sql_facts *facts, const struct sql_bounds *bounds, size_t *place,
                         struct row_range *run) {
    *run = sql_thread_rows(facts->call->trace, bounds);
    return !(*place)++;
}

static bool complete_thread(struct sql_row *row, size_t number) {
    const struct thread *thread = row->item;
    row->thread = (uint32_t)number;
    return scope_has_thread(&row->facts->call->scope, row->trace, row->thread) &&
           overlaps_window(row, thread->start_ns, thread->end_ns);
}

static struct sql_value get_thread_samples(const struct sql_row *row) {
    return sql_integer((int64_t)sql_thread_samples(row->facts, row->thread));
}

GETTER(get_lifetime, thread, thread, sql_span(thread->start_ns, thread->end_ns))

static bool complete_image(struct sql_row *row, UNUSED size_t number) {
    const struct image *image = row->item;
    row->stack = image->load_event == NO_ROW ? STACK_NONE : row->trace->events.items[image->load_event].stack;
    return overlaps_window(row, image->load_ns, image->unload_ns);
}

#define MODULE_OF(image) (&row->trace->modules.items[(image)->module])

GETTER(get_module, image, image, sql_module_name(row, image->module))
GETTER(get_file_name, image, image, sql_trace_text(row, MODULE_OF(image)->path))
GETTER(get_file_version, image, image, sql_trace_text(row, MODULE_OF(image)->file_version))
GETTER(get_company, image, image, sql_trace_text(row, MODULE_OF(image)->company))
GETTER(get_pdb, image, image, sql_trace_text(row, MODULE_OF(image)->pdb.path))
GETTER(get_load_time, image, image, sql_integer_if(image->load_event != NO_ROW, ns_to_us(image->load_ns)))
GETTER(get_unload_time, image, image, sql_integer_if(image->unload_ns < TIME_LIMIT_NS, ns_to_us(image->unload_ns)))

const struct sql_table sql_process_tables[] = {
    {
        "processes",
        "One row for each lifetime of a pid; other tables name it by pid and processStartUs, which is startUs here",
        COLUMNS(NUMBER_COLUMN("pid", process, pid), COMPUTED("parentPid", 0, get_parent),
                COMPUTED("name", COLUMN_IS_NAME, sql_get_process_name), US_COLUMN("startUs", process, start_ns),
                US_COLUMN("endUs", process, end_ns), COMPUTED("wallUs", 0, get_wall_time),
                COMPUTED("cpuUs", 0, get_cpu_time), COMPUTED("samples", 0, get_process_samples),
                NUMBER_COLUMN("imageLoadCount", process, image_count), COMPUTED("exitCode", 0, get_exit_code),
                COMPUTED("user", COLUMN_IS_NAME, get_user), TEXT_COLUMN("commandLine", process, command_line),
                TEXT_COLUMN("services", process, services), NUMBER_COLUMN("is32Bit", process, is_32_bit)),
        CAPABILITY_COUNT,
        ITEMS_OF(processes),
        .complete = complete_process,
    },
    {
        "threads",
        "One row for each lifetime of a tid. Each processor has an idle thread, with tid 0",
        COLUMNS(PROCESS_COLUMNS, COMPUTED("tid", COLUMN_IS_KEY, sql_get_tid), TEXT_COLUMN("name", thread, name),
                US_COLUMN("startTimeUs", thread, start_ns), US_COLUMN("endTimeUs", thread, end_ns),
                COMPUTED("lifetimeUs", 0, get_lifetime), COMPUTED("samples", 0, get_thread_samples),
                HEX_COLUMN("startAddress", thread, start_address)),
        CAPABILITY_COUNT,
        ITEMS_OF(threads),
        .process_at = FIELD_AT(thread, process),
        .next_run = next_threads,
        .complete = complete_thread,
    },
    {
        "images",
        "Each mapping of a module into a process. timeUs is NULL unless the load itself was recorded",
        COLUMNS(COMPUTED("timeUs", 0, get_load_time), COMPUTED("unloadUs", 0, get_unload_time), PROCESS_COLUMNS,
                COMPUTED("module", COLUMN_IS_NAME, get_module), COMPUTED("fileName", COLUMN_IS_NAME, get_file_name),
                HEX_COLUMN("imageBase", image, base), NUMBER_COLUMN("imageSize", image, size),
                COMPUTED("fileVersion", COLUMN_IS_TEXT, get_file_version),
                COMPUTED("company", COLUMN_IS_TEXT, get_company), COMPUTED("pdbName", COLUMN_IS_NAME, get_pdb),
                STACK_COLUMN),
        CAPABILITY_COUNT,
        ITEMS_OF(images),
        .process_at = FIELD_AT(image, process),
        .complete = complete_image,
    },
    {0},
};
