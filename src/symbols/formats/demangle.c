#include "symbols/formats/demangle.h"

#include <string.h>

#include "base/text.h"
#include "symbols/formats/msvc_names.h"

// "_name@8" (stdcall), "@name@8" (fastcall), "name@@8" (vectorcall) and, on x86, "_name".
static const char *undecorate_c(struct arena *arena, const char *name, bool is_x86) {
    const char *last_at = strrchr(name, '@');
    bool has_size = last_at && last_at > name + 1 && last_at[1] && !last_at[1 + strspn(last_at + 1, "0123456789")];
    if (has_size && last_at[-1] == '@') {
        return arena_format(arena, "%.*s", (int)(last_at - name - 1), name);
    }
    // A managed method's name is written out already, and has its parameters.
    bool has_prefix =
        is_x86 && name[0] && name[1] && (name[0] == '_' || (name[0] == '@' && has_size)) && !strchr(name, '(');
    const char *start = name + has_prefix;
    return has_size && is_x86 ? arena_format(arena, "%.*s", (int)(last_at - start), start) : start;
}

const char *demangle(struct arena *arena, const char *name, bool is_x86) {
    if (*name != '?') {
        return undecorate_c(arena, name, is_x86);
    }
    struct arena scratch = {0};
    const char *qualified = msvc_qualified_name(&scratch, name);
    arena->failed |= scratch.failed;
    qualified = qualified ? arena_string(arena, qualified) : name;
    arena_deinit(&scratch);
    return qualified;
}
