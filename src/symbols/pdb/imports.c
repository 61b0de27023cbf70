// Functions that one module inlined from another.
#include "base/hash.h"
#include "base/utf8.h"
#include "symbols/pdb/reading.h"

enum { MODULE_SHIFT = 20, MAX_IMPORTED_MODULES = 1 << 11, MAX_NAME_SIZE = 1024 };

static uint64_t hash_module_name(struct bytes name) {
    char lower[MAX_NAME_SIZE] = "";
    memcpy(lower, name.data, MIN(name.size, sizeof lower - 1));
    utf8_to_lower(lower);
    return hash_bytes(lower, strlen(lower));
}

void pdb_note_imports(struct pdb_module *module, struct cursor in) {
    struct pdb_reading *pdb = module->pdb;
    for (uint32_t from = 0; from < MAX_IMPORTED_MODULES && cursor_left(&in); from++) {
        struct cursor names = pdb->names;
        cursor_seek(&names, cursor_u32(&in));
        uint64_t name = hash_module_name(cursor_string(&names));
        uint32_t count = cursor_u32(&in);
        for (uint32_t i = 0; i < count && cursor_left(&in); i++) {
            if (ARRAY_PUSH(pdb->scratch, &pdb->imports, (struct imported_item){name, cursor_u32(&in)})) {
                map_put(module->arena, &module->imports, ITEM_IS_IMPORTED | from << MODULE_SHIFT | i, 0,
                        ITEM_IS_IMPORTED | (uint32_t)(pdb->imports.count - 1));
            }
        }
    }
}

void pdb_note_exports(struct pdb_module *module, struct cursor in) {
    uint64_t name = hash_module_name((struct bytes){(const uint8_t *)module->name, strlen(module->name)});
    for (const uint8_t *pair; (pair = cursor_take(&in, 8));) {
        map_put(module->pdb->scratch, &module->pdb->exports, name, load_le32(pair), load_le32(pair + 4));
    }
}

uint32_t pdb_provisional_item(const struct pdb_module *module, uint32_t item) {
    return item & ITEM_IS_IMPORTED ? map_get(&module->imports, item, 0, 0) : item;
}

uint32_t pdb_final_item(const struct pdb_reading *pdb, uint32_t provisional) {
    if (!(provisional & ITEM_IS_IMPORTED)) {
        return provisional;
    }
    const struct imported_item *import = &pdb->imports.items[provisional & ~ITEM_IS_IMPORTED];
    return map_get(&pdb->exports, import->module, import->local_item, 0);
}
