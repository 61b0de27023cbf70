#include "analysis/frame_names.h"

#include <inttypes.h>

#include "analysis/symbol_snapshot.h"
#include "base/map.h"
#include "base/string_pool.h"

struct name {
    const char *text; // NULL until it is asked for
    uint32_t module;  // in `words`
    uint32_t detail;  // the function in `words`, 0 for none, or an address
    bool is_address;
};

struct frame_names {
    struct arena *arena;
    const struct trace *trace;
    enum frame_grouping grouping;
    struct string_pool words;
    ARRAY(const char *) word_texts; // copies that stay in place
    ARRAY(struct name) list;
    struct map numbers;
    uint32_t *module_words;
    uint32_t *module_numbers, *method_numbers; // 0 until asked for
    struct symbol_snapshot symbols;
    struct map symbol_numbers; // from a module and a name in its table
};

static uint32_t add_word(struct frame_names *names, const char *text) {
    uint32_t word = string_pool_add_text(&names->words, text);
    if (word == names->word_texts.count) {
        ARRAY_PUSH(names->arena, &names->word_texts, arena_string(names->arena, text));
    }
    return word < names->word_texts.count ? word : 0;
}

static uint32_t add_name(struct frame_names *names, struct name name) {
    uint32_t *number =
        map_insert(names->arena, &names->numbers, (uint64_t)name.module * 2 + name.is_address, name.detail);
    if (number && !*number && ARRAY_PUSH(names->arena, &names->list, name)) {
        *number = (uint32_t)names->list.count;
    }
    return number && *number ? *number - 1 : NAME_UNKNOWN;
}

static uint32_t module_word(struct frame_names *names, uint32_t module) {
    if (!names->module_words[module]) {
        names->module_words[module] = add_word(names, trace_module_name(names->trace, module));
    }
    return names->module_words[module];
}

static uint32_t add_function(struct frame_names *names, uint32_t module, const char *function) {
    bool is_unnamed = names->grouping == GROUP_BY_MODULE || strcmp(function, "?") == 0;
    return add_name(names, (struct name){.module = module, .detail = is_unnamed ? 0 : add_word(names, function)});
}

uint32_t frame_names_add(struct frame_names *names, const char *module, const char *function) {
    return add_function(names, add_word(names, module), function);
}

struct frame_names *frame_names_create(struct arena *arena, const struct trace *trace,
                                       const struct symbol_context *symbols, enum frame_grouping grouping) {
    struct frame_names *names = ARENA_NEW(arena, struct frame_names, 1);
    if (!names) {
        return NULL;
    }
    *names = (struct frame_names){
        .arena = arena,
        .trace = trace,
        .grouping = grouping,
        .words.arena = arena,
        .module_words = ARENA_NEW(arena, uint32_t, trace->modules.count),
        .module_numbers = ARENA_NEW(arena, uint32_t, trace->modules.count),
        .method_numbers = ARENA_NEW(arena, uint32_t, trace->methods.count),
    };
    symbol_snapshot_init(&names->symbols, arena, trace, symbols);
    ARRAY_PUSH(arena, &names->word_texts, "?");
    frame_names_add(names, "?", "?");
    return arena->failed ? NULL : names;
}

void frame_names_destroy(struct frame_names *names) {
    if (names) {
        symbol_snapshot_deinit(&names->symbols);
    }
}

bool frame_names_resolve(struct frame_names *names, const uint64_t *module_weights, uint64_t total_weight,
                         struct error *err) {
    return symbol_snapshot_add(&names->symbols, module_weights, total_weight, err);
}

bool frame_names_skips_light_modules(const struct frame_names *names) {
    return names->symbols.context && module_is_too_light(names->symbols.context, 0, 1);
}

const struct symbol_table *frame_names_table(const struct frame_names *names, uint32_t module) {
    return names->symbols.modules[module].table;
}

uint32_t frame_names_address(const struct frame_names *names, uint32_t frame, bool is_return_address) {
    const struct frame *code = &names->trace->frames.items[frame];
    const struct symbol_table *table = code->method ? NULL : frame_names_table(names, code->module);
    // With no code just before it, it follows no call: a thread was about to run a function's first instruction.
    bool follows_call =
        is_return_address && code->offset && (!table || symbol_table_function_at(table, code->offset - 1));
    return code->offset - follows_call;
}

static uint32_t add_symbol(struct frame_names *names, uint32_t module, const struct symbol_frame *symbol) {
    uint32_t number = map_get(&names->symbol_numbers, module, symbol->name, NAME_UNKNOWN);
    if (number == NAME_UNKNOWN) {
        const char *function = symbol_frame_name(names->arena, frame_names_table(names, module), symbol);
        number = add_function(names, module_word(names, module), *function ? function : "?");
        map_put(names->arena, &names->symbol_numbers, module, symbol->name, number);
    }
    return number;
}

size_t frame_names_of(struct frame_names *names, uint32_t frame, bool is_return_address,
                      uint32_t numbers[FRAME_MAX_NAMES]) {
    _Static_assert((int)FRAME_MAX_NAMES == (int)SYMBOL_MAX_FRAMES, "a frame's names are its symbols'");
    const struct frame *code = &names->trace->frames.items[frame];
    const struct symbol_table *table = code->method ? NULL : frame_names_table(names, code->module);
    struct symbol_frame symbols[SYMBOL_MAX_FRAMES];
    size_t count = table ? symbol_table_names(table, frame_names_address(names, frame, is_return_address), symbols) : 0;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = add_symbol(names, code->module, &symbols[i]);
    }
    if (count) {
        return count;
    }
    if (!code->method && names->grouping == GROUP_BY_ADDRESS && code->module > MODULE_STILL_WAITING) {
        struct name name = {.module = module_word(names, code->module), .detail = code->offset, .is_address = true};
        numbers[0] = add_name(names, name);
        return 1;
    }
    uint32_t *number = code->method ? &names->method_numbers[code->method] : &names->module_numbers[code->module];
    if (!*number) {
        const char *function =
            code->method ? trace_text(names->trace, names->trace->methods.items[code->method].name) : "?";
        *number = add_function(names, module_word(names, code->module), function);
    }
    numbers[0] = *number;
    return 1;
}

size_t frame_names_count(const struct frame_names *names) {
    return names->list.count;
}

const char *frame_name_module(const struct frame_names *names, uint32_t number) {
    return names->word_texts.items[names->list.items[number].module];
}

const char *frame_name_function(const struct frame_names *names, uint32_t number) {
    const struct name *name = &names->list.items[number];
    return names->word_texts.items[name->is_address ? 0 : name->detail];
}

const char *frame_name_text(struct frame_names *names, uint32_t number) {
    struct name *name = &names->list.items[number];
    const char *module = frame_name_module(names, number);
    if (names->grouping == GROUP_BY_MODULE) {
        return module;
    }
    if (!name->text) {
        name->text = name->is_address ? arena_format(names->arena, "%s!0x%" PRIX32, module, name->detail)
                                      : arena_format(names->arena, "%s!%s", module, frame_name_function(names, number));
    }
    return name->text;
}

int frame_names_compare(const struct frame_names *names, uint32_t a, uint32_t b) {
    const struct name *first = &names->list.items[a], *second = &names->list.items[b];
    if (first->module != second->module) {
        return strcmp(frame_name_module(names, a), frame_name_module(names, b));
    }
    if (first->is_address || second->is_address) {
        return first->is_address == second->is_address ? COMPARE(first->detail, second->detail)
                                                       : COMPARE(second->is_address, first->is_address);
    }
    return strcmp(frame_name_function(names, a), frame_name_function(names, b));
}

struct symbol_texts frame_names_pending(const struct frame_names *names) {
    return symbol_snapshot_pending(&names->symbols);
}

struct symbol_texts frame_names_warnings(const struct frame_names *names) {
    return symbol_snapshot_warnings(&names->symbols);
}
