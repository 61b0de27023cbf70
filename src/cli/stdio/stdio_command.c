// MCP on stdio for one person, with no server.
#include "cli/application.h"
#include "cli/commands.h"
#include "cli/stdio/bridge.h"
#include "cli/stdio/lines.h"
#include "mcp/mcp.h"

struct task {
    struct stdio_line *line;
    struct mcp_exchange exchange;
};

static void notify(UNUSED void *context, const char *json) {
    stdio_write(json);
}

static bool is_abandoned(UNUSED void *context) {
    return stdio_is_broken();
}

static void finish(struct task *task, const char *reply) {
    stdio_write(reply);
    mcp_exchange_end(&task->exchange);
    stdio_line_free(task->line);
}

static void answer(void *context) {
    struct task *task = context;
    finish(task, mcp_exchange_answer(&task->exchange));
}

// Slow work goes to the pool, so that this thread reads on and sees its cancellation.
static void take_line(const struct mcp_exchange *model, struct stdio_line *line) {
    struct task *task = ARENA_NEW(&line->arena, struct task, 1);
    if (!task) {
        stdio_write(mcp_error_text(&line->arena, NULL, RPC_INTERNAL_ERROR, "", NULL));
        stdio_line_free(line);
        return;
    }
    *task = (struct task){line, *model};
    task->exchange.arena = &line->arena;
    mcp_exchange_begin(&task->exchange, line->bytes);
    if (task->exchange.effort == MCP_EFFORT_NONE) {
        answer(task);
        return;
    }
    struct error err = {0};
    struct worker_pool *pool = mcp_exchange_start(&task->exchange, &err);
    if (!pool || !worker_pool_submit(pool, model->caller->name, answer, task, &err)) {
        finish(task, mcp_exchange_refuse(&task->exchange, &err));
    }
}

// Calls still running when stdin ends are answered, so that a script may pipe its requests in.
static bool serve(const struct settings *settings, const struct tool_services *services, struct error *err) {
    struct caller caller = caller_local(true);
    struct worker_pool *pool = worker_pool_create(settings->store.workers, 0, err);
    struct mcp_exchange model = {.server = pool ? mcp_server_create(services, pool, NULL, err) : NULL,
                                 .caller = &caller,
                                 .is_core = settings->is_core,
                                 .notify = notify,
                                 .is_abandoned = is_abandoned};
    for (struct stdio_line *line; model.server && (line = stdio_line_read());) {
        take_line(&model, line);
    }
    mcp_server_destroy(model.server);
    worker_pool_destroy(pool);
    return model.server != NULL;
}

int stdio_command(struct settings *settings, struct error *err) {
    if (settings->words.count) {
        return command_misused("stdio", err);
    }
    if (settings->url) {
        return exit_code_of(bridge_run(settings, err));
    }
    struct tool_services services;
    bool ok = application_open(settings, APPLICATION_SESSION, &services, err) && serve(settings, &services, err);
    application_close(&services);
    return exit_code_of(ok);
}
