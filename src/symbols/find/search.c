#include "symbols/find/search.h"

#include "base/utf8.h"

enum { MAX_ATTEMPTS = 128 };

bool search_note(struct search *search, struct attempt attempt) {
    attempt.is_fallback = search->id == &search->want.fallback;
    pthread_mutex_lock(&search->log_lock);
    struct attempts *attempts = &search->attempts;
    if (attempts->count &&
        (attempts->items[attempts->count - 1].result == ATTEMPT_PENDING || attempts->count == MAX_ATTEMPTS)) {
        attempts->count--;
    }
    if (!attempt.is_fallback || attempt.result > ATTEMPT_OFFLINE) {
        ARRAY_PUSH(&search->log_arena, attempts, attempt_copy(&search->log_arena, attempt));
    }
    pthread_mutex_unlock(&search->log_lock);
    return attempt.result == ATTEMPT_FOUND;
}

// In any letter case, where '*' stands for any text.
static bool name_matches(const char *pattern, const char *name) {
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        char wanted[] = {*pattern, '\0'};
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (*pattern && (*pattern == *name || fold_starts_with(name, wanted))) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool is_accepted(const struct symbol_settings *settings, const struct symbol_file_id *id) {
    for (size_t i = 0; i < settings->accepted_binaries.count; i++) {
        if (name_matches(settings->accepted_binaries.items[i], id->name)) {
            return true;
        }
    }
    return id->kind != SYMBOL_FILE_BINARY || !settings->accepted_binaries.count;
}

static bool search_beside_trace(struct search *search, const struct place *place) {
    static const char *const endings[] = {"ngenpdb", "embeddedpdbs"};
    struct arena *arena = &search->scratch;
    const char *name = path_file_name(place->location), *dot = strrchr(name, '.');
    const char *folder = arena_format(arena, "%.*s", (int)MAX(name - place->location - 1, 1), place->location);
    const size_t kept_sizes[] = {strlen(name), dot ? (size_t)(dot - name) : 0, 0};
    struct symbol_texts found = {0};
    for (size_t i = 0; i < COUNT_OF(kept_sizes) * COUNT_OF(endings); i++) {
        const char *beside = arena_format(arena, "%.*s.%s", (int)kept_sizes[i / 2], name, endings[i % 2]);
        folder_index_match(&search->plan->index, arena, folder, beside, &found);
    }
    for (size_t i = 0; i < found.count; i++) {
        if (search_folder(search, &(struct place){PLACE_FOLDER, found.items[i], .depth = place->depth})) {
            return true;
        }
    }
    return false;
}

static bool search_places(struct search *search, const struct symbol_file_id *id) {
    search->id = id;
    if (!*id->name) {
        return false;
    }
    if (!is_accepted(&search->plan->service->settings, id)) {
        return id != &search->want.fallback &&
               search_note(search,
                           (struct attempt){ATTEMPT_NOT_ALLOWED, id->name, "It is not among the accepted binaries.",
                                            "An administrator can add it with --binary-accept."});
    }
    for (size_t i = 0; i < search->plan->places.count && !progress_is_cancelled(&search->progress); i++) {
        struct place *place = &search->plan->places.items[i];
        if (place->holds_only_binaries && id->kind != SYMBOL_FILE_BINARY) {
            continue;
        }
        if (place->kind == PLACE_SERVER   ? search_server(search, place)
            : place->kind == PLACE_FOLDER ? search_folder(search, place)
                                          : search_beside_trace(search, place)) {
            return true;
        }
    }
    return false;
}

void search_run(struct search *search) {
    if (!search_places(search, &search->want.file)) {
        search_places(search, &search->want.fallback);
    }
}
