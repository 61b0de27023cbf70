// From the text of a stack to addresses, with the records that give those addresses their names.
#include <stdlib.h>

#include "base/utf8.h"
#include "synth/builder_state.h"
#include "synth/kernel_events.h"

enum { MAX_FRAME_TEXT = 1024, METHOD_SIZE = 0x100 };

static const struct guid clr_rundown_provider = GUID_OF(0xa669021c, 0xc450, 0x4609, 0xa035, 0x5af59af4df18);

struct address_space {
    uint32_t pid;
    uint64_t key; // tells the lifetimes of a pid apart
    struct rundown_time rundown;
};

static struct address_space address_space_of(const struct etl_builder *etl, uint32_t pid, int64_t us) {
    uint32_t number = builder_find_lifetime(&etl->processes, pid, us);
    struct known_lifetime process = number ? etl->processes.rows.items[number - 1] : (struct known_lifetime){0};
    struct address_space space = {.pid = pid, .key = (uint64_t)number << 32 | pid};
    space.rundown.is_start = etl->options.is_unfinished;
    if (space.rundown.is_start) {
        space.rundown.us = process.start_us;
    } else {
        space.rundown.us = process.end_us ? process.end_us - 1 : ETL_AT_END;
    }
    return space;
}

static uint32_t module_number(struct etl_builder *etl, const char *path) {
    const char *name = path_file_name(path);
    bool drops_ending = fold_ends_with(name, ".dll") || fold_ends_with(name, ".exe");
    return string_pool_add(&etl->module_names, name, strlen(name) - (drops_ending ? 4 : 0));
}

uint64_t builder_note_image(struct etl_builder *etl, uint32_t pid, int64_t us, const char *path, uint64_t base) {
    static const uint64_t first_bases[2][2] = {{0x7FF800000000, 0xFFFFF80000000000}, {0x10000000, 0x80000000}};
    uint32_t module = module_number(etl, path);
    if (!base) {
        uint64_t spacing = etl->options.is_32_bit ? ETL_DEFAULT_IMAGE_SIZE : 0x1000000;
        base = first_bases[etl->options.is_32_bit][pid == 0] + module * spacing;
    }
    if (ARRAY_PUSH(&etl->arena, &etl->image_bases, base)) {
        map_put(&etl->arena, &etl->images, address_space_of(etl, pid, us).key, module, etl->image_bases.count - 1);
    }
    return base;
}

static uint64_t image_base(struct etl_builder *etl, struct address_space space, const char *name) {
    bool is_driver = fold_ends_with(name, ".sys");
    bool is_kernel_proper = fold_equal(name, "ntoskrnl");
    if (is_driver || is_kernel_proper || fold_equal(name, "hal")) {
        space = address_space_of(etl, 0, 0);
    }
    const uint32_t *row = map_find(&etl->images, space.key, module_number(etl, name));
    if (row) {
        return etl->image_bases.items[*row];
    }
    const char *ending = is_kernel_proper ? ".exe" : ".dll";
    return builder_map_image(etl, space.pid, space.rundown,
                             arena_format(&etl->arena, "C:\\Windows\\System32\\%s%s%s", is_driver ? "drivers\\" : "",
                                          name, is_driver ? "" : ending));
}

static bool is_first_mention(struct etl_builder *etl, struct map *mentioned, uint64_t key, uint32_t number) {
    return !map_find(mentioned, key, number) && map_put(&etl->arena, mentioned, key, number, 1);
}

static void add_rundown_event(struct etl_builder *etl, struct address_space space, uint16_t start_id,
                              struct etl_payload *payload) {
    etl_add_event(etl, (struct etl_event){.us = space.rundown.us,
                                          .pid = space.pid,
                                          .tid = ETL_UNKNOWN_ID,
                                          .provider = clr_rundown_provider,
                                          .id = start_id + !space.rundown.is_start,
                                          .version = 1,
                                          .payload = payload});
}

static void announce_assembly(struct etl_builder *etl, struct address_space space, uint32_t id, const char *name) {
    struct etl_payload *payload = etl_payload_begin(etl);
    etl_put_u64(payload, id);
    etl_put_u64(payload, id);
    etl_put_u64(payload, 0);
    etl_put_wide(payload, arena_format(&etl->arena, "C:\\app\\%s.dll", name));
    etl_put_wide(payload, "");
    etl_put_u16(payload, 0);
    add_rundown_event(etl, space, 153, payload);
}

// `frame` is "module!name" or "name", and is changed.
static uint64_t method_address(struct etl_builder *etl, struct address_space space, char *frame) {
    enum { FLAG_JITTED = 0x8 };
    if (strncmp(frame, "app!", 4) == 0) {
        frame += 4;
    }
    uint32_t method = string_pool_add_text(&etl->method_names, frame);
    uint64_t address = 0x60000000 + (uint64_t)method * METHOD_SIZE;
    if (is_first_mention(etl, &etl->methods, space.key, method)) {
        char *bang = strchr(frame, '!');
        if (bang) {
            *bang = '\0';
        }
        const char *assembly = bang ? frame : "app";
        uint32_t module = module_number(etl, assembly);
        if (is_first_mention(etl, &etl->assemblies, space.key, module)) {
            announce_assembly(etl, space, module, assembly);
        }
        struct etl_payload *payload = etl_payload_begin(etl);
        etl_put_u64(payload, method);
        etl_put_u64(payload, module);
        etl_put_u64(payload, address);
        etl_put_u32(payload, METHOD_SIZE);
        etl_put_u32(payload, 0x06000000 + method);
        etl_put_u32(payload, FLAG_JITTED);
        etl_put_wide(payload, "");
        etl_put_wide(payload, bang ? bang + 1 : frame);
        etl_put_wide(payload, "");
        etl_put_u16(payload, 0);
        add_rundown_event(etl, space, 143, payload);
    }
    return address + METHOD_SIZE / 16;
}

static uint64_t frame_address(struct etl_builder *etl, struct address_space space, const char *text, size_t size) {
    char frame[MAX_FRAME_TEXT];
    if (!size || size >= sizeof frame) {
        etl_refuse(etl, "A frame's text is empty or too long, at \"%.40s\".", text);
        return 0;
    }
    memcpy(frame, text, size);
    frame[size] = '\0';
    if (strncmp(frame, "0x", 2) == 0) {
        return strtoull(frame, NULL, 16);
    }
    char *plus = strstr(frame, "+0x");
    if (plus) {
        *plus = '\0';
        return image_base(etl, space, frame) + strtoull(plus + 1, NULL, 16);
    }
    if (strstr(frame, ".sys!") || strncmp(frame, "ntoskrnl!", 9) == 0) {
        etl_refuse(etl, "The kernel frame %s can have an offset but no name.", frame);
    }
    return method_address(etl, space, frame);
}

size_t etl_stack_addresses(struct etl_builder *etl, uint32_t pid, int64_t us, const char *stack,
                           uint64_t addresses[ETL_MAX_FRAMES]) {
    struct address_space space = address_space_of(etl, pid, us);
    size_t count = 0;
    while (stack && *stack) {
        if (count == ETL_MAX_FRAMES) {
            etl_refuse(etl, "A stack has more than %d frames.", ETL_MAX_FRAMES);
            break;
        }
        size_t size = strcspn(stack, "<");
        addresses[count++] = frame_address(etl, space, stack, size);
        stack += size + (stack[size] == '<');
    }
    return count;
}

uint64_t etl_address_of(struct etl_builder *etl, uint32_t pid, int64_t us, const char *frame) {
    return frame ? frame_address(etl, address_space_of(etl, pid, us), frame, strcspn(frame, "<")) : 0;
}
