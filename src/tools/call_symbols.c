#include "tools/call_symbols.h"

struct symbol_context call_symbol_context(const struct call *call, const struct loaded_trace *loaded) {
    return (struct symbol_context){
        .service = call->services->symbols,
        .user = caller_user(call->caller),
        .trace_file = loaded ? loaded->trace_file : NULL,
        .unpacked_folder = loaded ? loaded->unpacked_folder : NULL,
        .deadline_ns = call->deadline_ns,
        .progress = call->progress,
    };
}
