#include "tools/symbols/symbol_tools.h"

#define CODE_TOOL_ARGS (ARGS_TRACE | ARGS_SCOPE | ARGS_SOURCE | ARGS_PAGING)
#define FUNCTION_ARG \
    { "function", ARG_STRING, "module!Name, from a stack tool's row", .aliases = "focusFunction", .is_required = true }

const struct tool symbol_tools[] = {
    {
        .name = "diagnose_symbols",
        .title = "Why frames are unnamed",
        .description = "Looks for each module's symbols, and lists the modules (unresolved first, then by weight) with "
                       "the PDB that each needs, every place tried, and the fix. Use it when frames show as module!?.",
        .details =
            "`currentSymbolPath`, `cacheDir`, `suggestions[]`, `missingKeys[]` (for `etwlens symbols fetch`), and "
            "`modules[]{module, weight, weightPct, frameCount, resolved, lookupStatus, filePath, "
            "expectedPdbName, pdbSignature, pdbAge, key, binaryKey, hasLines, failureReason, suggestion, "
            "tried[]{place, result, detail, isRemembered}}`. With no scope and no `source` it covers every module "
            "on any stack. `weight` is that of the stacks that pass through the module. See "
            "[symbols](symbols.md#when-frames-have-no-name).",
        .effects = EFFECT_OPEN_WORLD,
        .arg_groups = ARGS_TRACE | ARGS_SCOPE | ARGS_SOURCE | ARGS_PAGING,
        .args = ARGS({"module", ARG_STRING, "Only modules whose name contains this"},
                     {"missingKeysOnly", ARG_BOOL, "Page missingKeys in place of modules", .fallback = "false"}),
        .handler = answer_diagnose_symbols,
        .example = "{\"path\": \"app.etl\", \"top\": 5}",
        .needs = "image events of a merged trace, and stacks",
        .checked = CHECKED_ON_REAL,
        .view = "symbols",
        .is_core = true,
    },
    {
        .name = "set_symbol_path",
        .title = "Set your symbol path",
        .description = "Appends to or replaces your own symbol path, written as _NT_SYMBOL_PATH with the server's "
                       "folders. The next call uses it, with no reload.",
        .details = "`currentSymbolPath`; over MCP the text is that path alone. It lasts until the server restarts. See "
                   "[symbols](symbols.md#the-symbol-path).",
        .effects = EFFECT_WRITES,
        .args = ARGS({"path", ARG_STRING, "A symbol path, such as SRV*cache*https://host;folder",
                      .aliases = "symbolPath", .is_required = true, .may_be_empty = true},
                     {"append", ARG_BOOL, "false replaces the path", .fallback = "true"}),
        .handler = answer_set_symbol_path,
        .example = "{\"path\": \"SRV**https://msdl.microsoft.com/download/symbols\"}",
        .is_core = true,
    },
    {
        .name = "add_symbol_server",
        .title = "Add a symbol server",
        .description = "Appends a symbol server to your own symbol path, such as one that load_trace or "
                       "diagnose_symbols recommends. Later calls tell it which modules the trace holds.",
        .details = "`currentSymbolPath`; over MCP the text is that path alone.",
        .effects = EFFECT_WRITES | EFFECT_OPEN_WORLD,
        .args = ARGS({"url", ARG_STRING, "Its address, or a share", .is_required = true},
                     {"cacheDir", ARG_STRING, "Where downloads go; by default the server's cache"}),
        .handler = answer_add_symbol_server,
        .example = "{\"url\": \"https://msdl.microsoft.com/download/symbols\"}",
        .is_core = true,
    },
    {
        .name = "symbol_cache",
        .title = "Remembered failures and processed symbols",
        .description = "Lists or clears the remembered failures of symbol servers and the processed symbol files. "
                       "Clear the failures to ask a server again at once.",
        .details = "`failures[]{place, result, detail, untilTime}` and `processedFiles[]{name, sizeBytes, time}` with "
                   "`processedBytes`. Only an admin gets the rows; others get their counts. Clearing needs the writer "
                   "role, and adds `clearedFailures` and "
                   "`clearedProcessedFiles`. Downloaded and uploaded files stay.",
        .effects = EFFECT_WRITES,
        .arg_groups = ARGS_PAGING,
        .args =
            ARGS({"action", ARG_CHOICE, "What to do", .fallback = "list", .choices = CHOICES("list", "clear")},
                 {"kind", ARG_CHOICE, "Which", .fallback = "all", .choices = CHOICES("all", "failures", "processed")}),
        .handler = answer_symbol_cache,
        .example = "{\"action\": \"list\", \"kind\": \"failures\"}",
    },
    {
        .name = "source_lines",
        .title = "A function's weight by source line",
        .description = "Splits one function's weight in any source (CPU, waits, allocations) by source line, with the "
                       "text where it can be had. Needs a PDB with lines.",
        .details =
            "The function's own weights, `rows[]{file, line, text, counters}` with the source's exclusive and "
            "inclusive weights and their shares of the scope, and `files[]{file, checksum, status, suggestion, "
            "tried[]}`. A line that calls a function, inlined or not, has that call's weight as inclusive. A row "
            "with no `line` holds what the PDB gives no line for. See [symbols](symbols.md#source-text).",
        .effects = EFFECT_OPEN_WORLD,
        .arg_groups = CODE_TOOL_ARGS,
        .args = ARGS(FUNCTION_ARG,
                     {"sortBy", ARG_CHOICE, "Order", .fallback = "exclusive",
                      .choices = CHOICES("exclusive", "inclusive", "line")},
                     {"sourcePath", ARG_STRING, "A folder of source files", .aliases = "sourceFolder sourceRoot"}),
        .handler = answer_source_lines,
        .example = "{\"path\": \"app.etl\", \"function\": \"app!parse\"}",
        .needs = "the source's events, and a PDB with lines",
        .checked = CHECKED_ON_GENERATED,
        .view = "source",
        .is_core = true,
    },
    {
        .name = "disassemble",
        .title = "A function's instructions",
        .description = "Lists a native function's instructions (x86, x64, ARM64), each with its samples and source "
                       "line. Needs the binary as well as its symbols.",
        .details =
            "`machine`, `file`, `rows[]{address, bytes, instruction, line, file, inlinedFunction, target, "
            "counters}` in address order with the source's exclusive and inclusive weights, and `hottest[]`: the "
            "heaviest rows, each with its `offset`. Addresses are relative to the module, and a row has `file` "
            "only where that differs. For an inlined function it shows `containingFunction`. A sample often "
            "lands just after the instruction that was slow.",
        .effects = EFFECT_OPEN_WORLD,
        .arg_groups = CODE_TOOL_ARGS,
        .top = 200,
        .args = ARGS(FUNCTION_ARG),
        .handler = answer_disassemble,
        .example = "{\"path\": \"app.etl\", \"function\": \"app!parse\"}",
        .needs = "the source's events, a PDB and the binary",
        .checked = CHECKED_ON_GENERATED,
        .view = "disassembly",
    },
    {0},
};

void write_attempts(struct call *call, const struct attempts *attempts) {
    struct page page = page_side(call, "tried", attempts->count, attempts->count);
    for (size_t i; page_next(&page, &i);) {
        const struct attempt *attempt = &attempts->items[i];
        json_begin_object(call->out, NULL);
        write_shortened(call, "place", attempt->place, 500);
        json_string(call->out, "result", attempt_result_name(attempt->result));
        json_optional_string(call->out, "detail", attempt->detail);
        if (attempt->is_remembered) {
            json_bool(call->out, "isRemembered", true);
        }
        json_end_object(call->out);
    }
}
