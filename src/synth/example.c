// build.exe runs one compiler after another. In its process-creation callback, on the build's own thread, scanguard.sys
// hashes each compiler and then waits for scansvc.exe to read and scan it. The first image loads after 50 ms, not 1 ms.
#include "synth/example.h"

#include "synth/io_events.h"
#include "synth/thread_runs.h"

enum { BUILD_PID = 1000, BUILD_TID = 1004, LOGGER_TID = 1008, SCANNER_PID = 2000, SCANNER_TID = 2004 };
enum { FIRST_COMPILER_PID = 3000, COMPILER_COUNT = 24 };
enum { BUILD_CPU, SCANNER_CPU, COMPILER_CPU, LOGGER_CPU, PROCESSOR_COUNT };
enum { WAKE_US = 20, PLAN_US = 2000, CREATE_US = 1000, SCANNED_CREATE_US = 50 * CREATE_US, COMPILE_US = 12000 };

#define THREAD_START "<kernel32+0x1500<ntdll+0x5a00"
#define KERNEL_WAIT "ntoskrnl+0x41000<ntoskrnl+0x23400<"
#define BUILD_MAIN "build!Build.Runner.Run()<build!Build.Program.Main()" THREAD_START
#define IN_CREATE "ntoskrnl+0x7c100<ntdll+0x9e40<kernelbase+0x8d20<build!Build.Runner.StartCompiler()<" BUILD_MAIN
#define IN_DRIVER "scanguard.sys+0x2140<" IN_CREATE
#define SCANNER_MAIN "scansvc!Scan.Service.Serve()" THREAD_START
#define COMPILER_MAIN "compiler!Compiler.Program.Main()" THREAD_START
#define COMPILER_PATH "C:\\tools\\compiler.exe"

static void add_machine(struct etl_builder *etl, bool has_driver) {
    etl_add_process(etl, (struct etl_process){.pid = BUILD_PID,
                                              .parent_pid = 900,
                                              .name = "build.exe",
                                              .command_line = "build.exe --target release"});
    etl_add_thread(etl, (struct etl_thread){.pid = BUILD_PID, .tid = BUILD_TID, .name = "Main"});
    etl_add_thread(etl, (struct etl_thread){.pid = BUILD_PID, .tid = LOGGER_TID, .name = "Logger"});
    if (has_driver) {
        etl_add_image(etl, (struct etl_image){.path = "C:\\Windows\\System32\\drivers\\scanguard.sys",
                                              .company = "Example Security",
                                              .product = "ScanGuard"});
        etl_add_process(etl, (struct etl_process){.pid = SCANNER_PID, .parent_pid = 700, .name = "scansvc.exe"});
        etl_add_thread(etl, (struct etl_thread){.pid = SCANNER_PID, .tid = SCANNER_TID});
    }
}

static void wake(struct etl_builder *etl, int64_t us, unsigned cpu, uint32_t tid, const char *stack, uint32_t woken) {
    etl_add_ready(etl, (struct etl_ready){.us = us, .cpu = cpu, .tid = tid, .stack = stack, .woken_tid = woken});
}

// The service is woken at `us`, and wakes the build at `end_us`.
static void add_scan(struct etl_builder *etl, int64_t us, int64_t end_us, uint64_t file) {
    enum { READ_AT_US = 500, READ_US = 2000, FILE_BYTES = 1 << 20 };
    const char *in_read = KERNEL_WAIT "ntfs.sys+0x1200<ntdll+0x9d10<scansvc!Scan.Engine.ReadImage()<" SCANNER_MAIN;
    int64_t read_us = us + READ_AT_US;
    int64_t done_us = read_us + READ_US;
    struct etl_run run = {us + WAKE_US, read_us + 10, SCANNER_CPU, SCANNER_TID,
                          KERNEL_WAIT "ntdll+0x9f00<" SCANNER_MAIN};
    etl_add_run(etl, run);
    struct etl_file_op read = {.us = read_us - 10,
                               .cpu = SCANNER_CPU,
                               .tid = SCANNER_TID,
                               .stack = in_read,
                               .file = file,
                               .bytes = FILE_BYTES,
                               .duration_us = READ_US + 10 + 2 * WAKE_US};
    etl_add_file_op(etl, read);
    read.us = read_us;
    etl_add_disk_op(
        etl, (struct etl_disk_op){ETL_EVENT_OF(read), .file = file, .bytes = FILE_BYTES, .duration_us = READ_US});
    etl_add_interrupt(etl,
                      (struct etl_interrupt){
                          .us = done_us - 5, .cpu = SCANNER_CPU, .routine = "storport.sys+0x3100", .duration_us = 15});
    etl_add_ready(etl,
                  (struct etl_ready){.us = done_us + 5, .cpu = SCANNER_CPU, .woken_tid = SCANNER_TID, .in_dpc = true});
    etl_add_run(etl,
                (struct etl_run){done_us + WAKE_US, end_us + 10, SCANNER_CPU, SCANNER_TID, in_read,
                                 "scansvc!Scan.Engine.MatchSignatures()<scansvc!Scan.Engine.ScanImage()<" SCANNER_MAIN,
                                 .reason = ETL_WAIT_QUEUE});
    wake(etl, end_us, SCANNER_CPU, SCANNER_TID, "scanguard.sys+0x3300<ntdll+0x9f80<" SCANNER_MAIN, BUILD_TID);
}

// The build's thread plans from `us`, starts a process at `us + PLAN_US`, and then waits for it to end.
static void add_creation(struct etl_builder *etl, int64_t us, int64_t created_us, bool has_driver, uint64_t file) {
    enum { HASH_US = 3000, RETURN_US = 500 };
    int64_t start_us = us + PLAN_US;
    struct etl_run run = {us,
                          created_us + 100,
                          BUILD_CPU,
                          BUILD_TID,
                          KERNEL_WAIT "ntdll+0x9c40<build!Build.Runner.WaitForCompiler()<" BUILD_MAIN,
                          .reason = ETL_WAIT_USER_REQUEST};
    struct etl_sample sample = {.us = us, .tid = BUILD_TID, .stack = "build!Build.Planner.NextJob()<" BUILD_MAIN};
    etl_add_samples_until(etl, sample, start_us);
    sample.us = start_us;
    sample.stack = IN_CREATE;
    if (has_driver) {
        int64_t asked_us = start_us + HASH_US;
        etl_add_run(etl, (struct etl_run){us, asked_us + 10, BUILD_CPU, BUILD_TID, run.waited_in,
                                          .reason = ETL_WAIT_EXECUTIVE});
        etl_add_samples_until(etl, (struct etl_sample){.us = start_us, .tid = BUILD_TID, .stack = IN_DRIVER}, asked_us);
        wake(etl, asked_us, BUILD_CPU, BUILD_TID, IN_DRIVER, SCANNER_TID);
        add_scan(etl, asked_us, created_us - RETURN_US - WAKE_US, file);
        sample.us = run.us = created_us - RETURN_US;
        run.waited_in = KERNEL_WAIT IN_DRIVER;
    }
    etl_add_samples_until(etl, sample, run.end_us);
    etl_add_run(etl, run);
}

// Returns when it ends.
static int64_t add_compiler(struct etl_builder *etl, unsigned number, int64_t start_us, int64_t first_load_us) {
    static const char *const images[] = {COMPILER_PATH, "C:\\Windows\\System32\\ntdll.dll",
                                         "C:\\Windows\\System32\\kernel32.dll", "C:\\tools\\backend.dll"};
    uint32_t pid = FIRST_COMPILER_PID + 8 * number;
    uint32_t tid = pid + 4;
    int64_t parse_us = first_load_us + 1000;
    int64_t emit_us = parse_us + 4000 + 1000 * (number % 3);
    int64_t end_us = first_load_us + COMPILE_US;
    const char *source = arena_format(etl_arena(etl), "C:\\src\\unit%02u.c", number);
    etl_add_process(etl, (struct etl_process){.pid = pid,
                                              .parent_pid = BUILD_PID,
                                              .name = "compiler.exe",
                                              .command_line = arena_format(etl_arena(etl), "compiler.exe %s", source),
                                              .start_us = start_us,
                                              .end_us = end_us,
                                              .creator_tid = BUILD_TID,
                                              .stack = IN_CREATE});
    etl_add_thread(
        etl,
        (struct etl_thread){
            .pid = pid, .tid = tid, .start_us = first_load_us - 100, .end_us = end_us - 5, .creator_tid = BUILD_TID});
    wake(etl, first_load_us - 2 * WAKE_US, BUILD_CPU, BUILD_TID, IN_CREATE, tid);
    etl_add_run(etl, (struct etl_run){first_load_us - WAKE_US, end_us, COMPILER_CPU, tid, "ntoskrnl+0x42000",
                                      .state = ETL_STATE_TERMINATED});
    for (unsigned i = 0; i < COUNT_OF(images); i++) {
        etl_add_image(etl, (struct etl_image){.pid = pid,
                                              .path = images[i],
                                              .load_us = first_load_us + 50 * i * i,
                                              .cpu = COMPILER_CPU,
                                              .tid = tid,
                                              .stack = i > 1 ? "ntoskrnl+0x6a000<ntdll+0x2b00<ntdll+0x5a00" : NULL});
    }
    struct etl_sample sample = {
        .us = parse_us, .cpu = COMPILER_CPU, .tid = tid, .stack = "compiler!Compiler.Parser.Parse()<" COMPILER_MAIN};
    etl_add_file_op(etl, (struct etl_file_op){ETL_EVENT_OF(sample), .file = etl_add_file(etl, source),
                                              .bytes = 20000 + 1000 * number, .duration_us = 30});
    etl_add_samples_until(etl, sample, emit_us);
    sample.us = emit_us;
    sample.stack = "backend+0x4400<compiler!Compiler.Emitter.Emit()<" COMPILER_MAIN;
    etl_add_samples_until(etl, sample, end_us - 10);
    wake(etl, end_us - 10, COMPILER_CPU, tid, "ntoskrnl+0x7d000<ntdll+0x5a00", BUILD_TID);
    return end_us;
}

// A pool thread, which waits for work nearly all the time.
static void add_log_line(struct etl_builder *etl, int64_t us) {
    wake(etl, us, BUILD_CPU, BUILD_TID, "ntoskrnl+0x24800<build!Build.Log.Post()<" BUILD_MAIN, LOGGER_TID);
    etl_add_run(etl, (struct etl_run){us + WAKE_US, us + 200, LOGGER_CPU, LOGGER_TID,
                                      KERNEL_WAIT "ntdll+0x9f00<build!Build.Log.Drain()" THREAD_START,
                                      .reason = ETL_WAIT_QUEUE});
}

struct etl_builder *example_trace_create(bool has_driver) {
    struct etl_builder *etl = etl_builder_create_with((struct etl_options){.processors = PROCESSOR_COUNT});
    if (!etl) {
        return NULL;
    }
    add_machine(etl, has_driver);
    uint64_t compiler_file = etl_add_file(etl, COMPILER_PATH);
    int64_t us = 1000;
    for (unsigned number = 0; number < COMPILER_COUNT; number++) {
        int64_t first_load_us = us + PLAN_US + (has_driver ? SCANNED_CREATE_US : CREATE_US);
        add_log_line(etl, us + 100);
        add_creation(etl, us, first_load_us, has_driver, compiler_file);
        us = add_compiler(etl, number, us + PLAN_US, first_load_us) + 10;
    }
    etl_add_run(etl, (struct etl_run){us, us + PLAN_US, BUILD_CPU, BUILD_TID,
                                      KERNEL_WAIT "ntdll+0x9c40<build!Build.Runner.WaitForCompiler()<" BUILD_MAIN,
                                      BUILD_MAIN, .reason = ETL_WAIT_USER_REQUEST});
    return etl;
}

bool example_trace_save(const char *path, struct error *err) {
    struct etl_builder *etl = example_trace_create(true);
    if (!etl) {
        return fail_out_of_memory(err);
    }
    bool is_saved = etl_builder_save(etl, path, err);
    etl_builder_destroy(etl);
    return is_saved;
}
