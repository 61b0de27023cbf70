// Every answer is byte for byte the same from a fresh load, from the index, and with 1 or 8 workers.
#include <criterion/criterion.h>

#include "support/test_store.h"
#include "synth/example.h"

struct question {
    const char *tool, *args, *answer;
};

struct questions ARRAY_OF(struct question);

// A tool's example, about the trace's busiest thread and function.
static const char *example_about(const struct tool *tool, const char *path, const cJSON *busiest) {
    static const struct {
        const char *arg, *place;
    } subjects[] = {{"pid", "0"},         {"awakenedPid", "0"}, {"tid", "1"},
                    {"processName", "2"}, {"function", "3"},    {"focusFunction", "3"}};
    cJSON *args = (cJSON *)strict_json(tool->example);
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        if (json_at(args, subjects[i].arg)) {
            cJSON_ReplaceItemInObject(args, subjects[i].arg,
                                      cJSON_Duplicate(json_at(busiest, subjects[i].place), true));
        }
    }
    if (json_at(args, "baselinePath")) {
        cJSON_ReplaceItemInObject(args, "baselinePath", cJSON_CreateString(path));
    }
    cJSON_ReplaceItemInObject(args, "path", cJSON_CreateString(path));
    return json_text(args);
}

static const char *answer_to(const struct question *question, bool *is_error) {
    struct error err = {0};
    struct tool_answer answer;
    struct tool_request request = {tool_find(question->tool, &err), strict_json(question->args), &test_caller};
    *is_error = !tool_run(test_services(), &request, test_arena(), &answer, &err);
    return *is_error ? arena_string(test_arena(), err.cause) : answer.json;
}

static void expect_the_same(const struct questions *questions, const char *path, const char *how) {
    samples_in(path);
    for (size_t i = 0; i < questions->count; i++) {
        const struct question *question = &questions->items[i];
        const char *answer = answer_to(question, &(bool){0});
        size_t at = 0;
        while (answer[at] && answer[at] == question->answer[at]) {
            at++;
        }
        cr_expect(answer[at] == question->answer[at], "%s differs %s: %.200s against %.200s", question->tool, how,
                  answer + at - MIN(at, 60), question->answer + at - MIN(at, 60));
    }
}

static void check_trace(const char *path) {
    restart_store((struct store_options){.workers = 1, .skips_index_writing = true});
    const cJSON *busiest = json_at(ask(path, "query_sql",
                                       "{'sql': 'SELECT pid, tid, processName, function FROM samples WHERE pid > 4 "
                                       "GROUP BY 2, 4 ORDER BY count(*) DESC LIMIT 1'}"),
                                   "rows.0");
    cr_assert(busiest);
    struct questions questions = {0};
    size_t answered = 0;
    for (size_t i = 0; i < tool_count(); i++) {
        const struct tool *tool = tool_at(i);
        if (tool->arg_groups & ARGS_TRACE && !(tool->effects & (EFFECT_NOT_IDEMPOTENT | EFFECT_WRITES))) {
            struct question question = {tool->name, example_about(tool, path, busiest)};
            bool is_error;
            question.answer = answer_to(&question, &is_error);
            answered += !is_error;
            ARRAY_PUSH(test_arena(), &questions, question);
        }
    }
    cr_expect(answered >= 50 && answered + 5 >= questions.count, "%zu of %zu answered", answered, questions.count);

    restart_store((struct store_options){.workers = 8});
    expect_the_same(&questions, path, "with 8 workers");
    cr_expect_eq(store_get_metrics(test_services()->store).index_loads, 0);
    restart_store((struct store_options){.workers = 2});
    expect_the_same(&questions, path, "from the index");
    cr_expect_eq(store_get_metrics(test_services()->store).index_loads, 1);
}

Test(same_answers, on_a_real_dotnet_trace) {
    check_trace(real_trace("net452-x64"));
}

Test(same_answers, on_a_real_trace_with_context_switches) {
    check_trace(real_trace("win11-cswitch"));
}

Test(same_answers, on_the_generated_example) {
    const char *path = scratch_file(EXAMPLE_TRACE_NAME);
    cr_assert(example_trace_save(path, &(struct error){0}));
    check_trace(path);
}
