// The names of a trace's frames, as one request sees them. Symbols that arrive later do not change it.
//
// Names are numbered from 0 as they are first asked for, and equal text has one number. One thread uses it. When memory
// runs out, frames get NAME_UNKNOWN and the arena's `failed` is set.
#pragma once

#include "symbols/service.h"
#include "symbols/table.h"
#include "trace/trace.h"

enum {
    NAME_UNKNOWN = 0,     // "?!?", or "?" by module
    FRAME_MAX_NAMES = 32, // a function and those inlined into it
};

enum frame_grouping {
    GROUP_BY_FUNCTION, // "module!Function", or "module!?"
    GROUP_BY_MODULE,   // "module"
    GROUP_BY_ADDRESS,  // as by function, but unnamed frames stay apart as "module!0xRVA"
};

struct frame_names;

// .NET methods are named at once; native code only after frame_names_resolve. `symbols` may be NULL.
MUST_USE struct frame_names *frame_names_create(struct arena *arena, const struct trace *trace,
                                                const struct symbol_context *symbols, enum frame_grouping grouping);

// Lets go of the symbol files. Texts already returned last as long as the arena. NULL is fine.
void frame_names_destroy(struct frame_names *names);

// Looks for the symbols of each module with a weight above 0, heaviest first, until the context's deadline.
// `module_weights` has one entry for each row of `modules`: the weight in scope of the native frames in it, of which
// `total_weight` is 100%. Call it before asking for those modules' names; a second call adds modules. It fails only if
// cancelled or out of memory.
MUST_USE bool frame_names_resolve(struct frame_names *names, const uint64_t *module_weights, uint64_t total_weight,
                                  struct error *err);

bool frame_names_skips_light_modules(const struct frame_names *names);

// All but a stack's leaf and the frame that entered the kernel: after a fault or an interrupt, that one is the very
// instruction that was running.
static inline bool stack_has_return_address_at(const struct trace *trace, uint32_t stack, size_t depth) {
    const uint32_t *parts = trace->stacks.items[stack].parts;
    uint32_t kernel_depth = trace->stack_parts.items[parts[PART_KERNEL]].count;
    return depth && !(kernel_depth && depth == trace->stack_parts.items[parts[PART_OWN]].count + kernel_depth);
}

// The frame's names, innermost inlined function first, and how many there are: at least one.
// A return address is just past its call, which may have been the last instruction of a function or an inlined body.
size_t frame_names_of(struct frame_names *names, uint32_t frame, bool is_return_address,
                      uint32_t numbers[FRAME_MAX_NAMES]);

// The module's native symbols, or NULL.
const struct symbol_table *frame_names_table(const struct frame_names *names, uint32_t module);

// The offset that names a frame: its own, or one inside the call that it follows.
uint32_t frame_names_address(const struct frame_names *names, uint32_t frame, bool is_return_address);

// The number of a made-up frame, such as ("[ETW Overhead]", "?").
uint32_t frame_names_add(struct frame_names *names, const char *module, const char *function);

// One more than the highest number so far.
size_t frame_names_count(const struct frame_names *names);

// The whole name, built when first asked for, and its two parts, which cost nothing. An unnamed function is "?".
const char *frame_name_text(struct frame_names *names, uint32_t number);
const char *frame_name_module(const struct frame_names *names, uint32_t number);
const char *frame_name_function(const struct frame_names *names, uint32_t number);

// By module, function and address, for breaking ties without building any text.
int frame_names_compare(const struct frame_names *names, uint32_t a, uint32_t b);

// The distinct names of the modules whose symbols were still being fetched at the deadline, heaviest first.
struct symbol_texts frame_names_pending(const struct frame_names *names);

// Sentences for the answer's `warnings`: pending modules, skipped ones and PDBs of another build.
struct symbol_texts frame_names_warnings(const struct frame_names *names);
