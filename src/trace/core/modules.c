#include "trace/core/modules.h"

#include "base/utf8.h"

static const char *lower_case(struct decoding *job, text_id id) {
    struct text *text = &job->input->text;
    text_truncate(text, 0);
    text_add(text, decoding_stored_text(job, id));
    if (text->size) {
        utf8_to_lower(text->chars);
    }
    return text_chars(text);
}

text_id lower_case_text(struct decoding *job, text_id text) {
    return decoding_text(job, lower_case(job, text));
}

uint32_t module_add(struct decoding *job, struct module module) {
    struct loader *loader = job->input->loader;
    if (!module.name) {
        const char *name = path_file_name(lower_case(job, module.path));
        bool drops_ending = fold_ends_with(name, ".dll") || fold_ends_with(name, ".exe");
        module.name =
            *name ? decoding_bytes(job, name, strlen(name) - (drops_ending ? 4 : 0)) : decoding_text(job, "?");
    }
    uint32_t row = (uint32_t)loader->modules.count;
    uint32_t *first = map_insert(&loader->scratch, &loader->modules_by_path, lower_case_text(job, module.path), 0);
    if (!first || !ARRAY_PUSH(&loader->trace->arena, &loader->modules, module)) {
        return 0;
    }
    *first = *first || !module.path ? *first : row;
    return row;
}

uint32_t module_with_path(struct decoding *job, text_id path) {
    return map_get(&job->input->loader->modules_by_path, lower_case_text(job, path), 0, 0);
}
