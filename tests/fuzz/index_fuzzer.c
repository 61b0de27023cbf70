// An index that differs at all from the one written is refused. The input is a list of changes to it.
#include "base/whole_file.h"
#include "fuzz/fuzzing.h"
#include "trace/index.h"

static struct arena lasting;
static struct bytes sound;
static const char *trace_path;

void write_seeds(struct arena *arena) {
    struct error err = {0};
    const char *path = work_path(arena, "sound");
    trace_path = work_file(&lasting, "app.etl", varied_trace(arena, TRACE_PLAIN));
    struct trace *trace = trace_load_path(trace_path, 1, &err);
    REQUIRE(trace && trace_index_write(trace, path, "key", NULL, &err) &&
            whole_file_read(&lasting, path, SIZE_MAX - 1, &sound, &err));
    trace_destroy(trace);
    add_text_seed("12345");
}

void fuzz(struct arena *arena, struct bytes input) {
    uint8_t *changed = arena_copy(arena, sound.data, sound.size);
    struct cursor in = cursor_over(input.data, input.size);
    uint16_t cut = cursor_u16(&in);
    size_t size = cut & 1 ? cut % (sound.size + 2) : sound.size;
    while (cursor_left(&in) >= 3) {
        size_t at = cursor_u16(&in) % sound.size;
        changed[at] ^= cursor_u8(&in);
    }
    struct error err = {0};
    struct trace_file file = {file_open(trace_path, FILE_MODE_READ, &err), "app.etl"};
    struct trace *trace = trace_index_open(work_file(arena, "changed", (struct bytes){changed, size}), "key",
                                           &(struct load_request){&file, 1, 1}, &err);
    REQUIRE((trace != NULL) == (size == sound.size && memcmp(changed, sound.data, size) == 0));
    if (!trace) {
        require_clear_error(&err);
        file_close(file.file);
    }
    trace_destroy(trace);
}
