// A trace that is cut short, or that lost events, is never taken for a whole one.
#include <archive.h>
#include <archive_entry.h>
#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <stdlib.h>

#include "support/test_store.h"
#include "support/varied_trace.h"
#include "trace/load.h"

enum { SHARES = 4, QUICK_LENGTH = 512 << 10, QUICK_CUTS = 12, ALL_CUTS = 36 };

// The start of a public trace: the file itself, or the first ETL file in its archive.
static struct bytes etl_of(const char *path, size_t limit) {
    struct archive *archive = archive_read_new();
    archive_read_support_format_zip(archive);
    archive_read_support_format_7zip(archive);
    archive_read_support_format_raw(archive);
    cr_assert_eq(archive_read_open_filename(archive, path, 1 << 16), ARCHIVE_OK);
    struct archive_entry *entry;
    do {
        cr_assert_eq(archive_read_next_header(archive, &entry), ARCHIVE_OK, "%s holds no ETL file", path);
    } while (archive_format(archive) != ARCHIVE_FORMAT_RAW && !strcasestr(archive_entry_pathname(entry), ".etl"));
    struct text content = {test_arena()};
    char block[1 << 16];
    for (la_ssize_t got; content.size < limit && (got = archive_read_data(archive, block, sizeof block)) > 0;) {
        text_add_bytes(&content, block, got);
    }
    archive_read_free(archive);
    return (struct bytes){(const uint8_t *)content.chars, content.size};
}

// Each buffer begins with its size.
static size_t buffer_start_before(struct bytes file, size_t offset) {
    size_t start = 0;
    for (size_t size; start + 4 <= file.size && (size = load_le32(file.data + start)) && start + size <= offset;) {
        start += size;
    }
    return start;
}

static bool holds_no_buffer(struct bytes file, size_t from) {
    while (from < file.size && !file.data[from]) {
        from++;
    }
    return from == file.size;
}

static void expect_cut_is_told(const char *name, struct bytes file, size_t size) {
    struct error err = {0};
    struct trace *trace = trace_load_path(save_file(scratch_file("cut.etl"), (struct bytes){file.data, size}), 1, &err);
    cr_expect(trace ? trace->health.is_cut || trace->health.is_unfinished || holds_no_buffer(file, size)
                    : err.code == ERROR_CODE_BAD_TRACE && *err.next_step,
              "%s cut at %zu: %s", name, size, trace ? "taken as whole" : err.cause);
    trace_destroy(trace);
}

ParameterizedTestParameters(cuts, of_each_real_trace_are_told) {
    static size_t shares[SHARES] = {0, 1, 2, 3};
    return cr_make_param_array(size_t, shares, SHARES);
}

// A third of the cuts fall between two buffers, where only the file's header can tell, and a third just after.
ParameterizedTest(const size_t *share, cuts, of_each_real_trace_are_told) {
    bool is_thorough = getenv("ETWLENS_ALL_FAULTS");
    uint64_t seed = 1;
    unsigned cuts = 0;
    for (size_t i = 0; real_traces[i]; i++) {
        if (i % SHARES != *share) {
            continue;
        }
        struct bytes file = etl_of(real_trace(real_traces[i]), is_thorough ? SIZE_MAX : QUICK_LENGTH);
        for (unsigned round = 0; round < (is_thorough ? ALL_CUTS : QUICK_CUTS); round++, cuts++) {
            size_t size = round < 3 ? file.size - 1 : random_below(&seed, file.size >> round / 3 % 6);
            size = round % 3 == 0 ? size : buffer_start_before(file, size) + (round % 3 - 1) * random_below(&seed, 100);
            expect_cut_is_told(real_traces[i], file, MIN(size, file.size - 1));
        }
    }
    cr_log_info("%u cuts", cuts);
}

static void expect_every_tool_to_warn(struct bytes file, const char *code) {
    const char *path = save_file(scratch_file("app.etl"), file);
    unsigned answers = 0;
    for (size_t i = 0; i < tool_count(); i++) {
        const struct tool *tool = tool_at(i);
        if (!(tool->arg_groups & ARGS_TRACE) || tool->effects & EFFECT_WRITES) {
            continue;
        }
        cJSON *args = example_for(tool, path);
        const char *json = try_tool(NO_TRACE, tool->name, json_text(args), &(struct error){0});
        cr_expect(!json || strstr(json, code), "%s does not say %s: %.300s", tool->name, code, json);
        answers += json != NULL;
        cJSON_Delete(args);
    }
    cr_expect_gt(answers, 60);
}

Test(cuts, every_tool_says_that_its_trace_is_cut) {
    struct bytes file = varied_trace(test_arena(), TRACE_PLAIN);
    expect_every_tool_to_warn((struct bytes){file.data, file.size - 100}, "trace_cut");
}

Test(cuts, every_tool_says_that_events_were_lost) {
    expect_every_tool_to_warn(varied_trace(test_arena(), TRACE_WITH_LOST_EVENTS), "events_lost");
}

Test(cuts, every_tool_says_that_its_trace_wrapped) {
    expect_every_tool_to_warn(varied_trace(test_arena(), TRACE_WRAPPED), "trace_wrapped");
}
