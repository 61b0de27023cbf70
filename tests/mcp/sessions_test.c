#include <criterion/criterion.h>

#include "base/platform/file.h"
#include "mcp/sessions.h"
#include "support/shared_files.h"

static const struct caller ann = {"ann", "token-1"};

static struct sessions *opened(void) {
    struct error err = {0};
    const char *folder = scratch_file("sessions");
    struct sessions *sessions = folder_create(folder, &err) ? sessions_open(folder, &err) : NULL;
    cr_assert(sessions, "%s", err.cause);
    return sessions;
}

Test(sessions, an_id_with_any_character_changed_is_not_ours) {
    struct sessions *sessions = opened();
    struct session_id id;
    unsigned version;
    cr_assert(session_begin(sessions, &ann, 2, &id));
    for (size_t i = 0; i < SESSION_ID_SIZE - 1; i++) {
        struct session_id changed = id;
        changed.chars[i] ^= 1;
        cr_assert_not(session_check(sessions, &ann, changed.chars, &version));
    }
    cr_assert(session_check(sessions, &ann, id.chars, &version) && version == 2);
    sessions_close(sessions);
}

Test(sessions, the_latest_ended_stay_ended_past_the_lists_turnover_and_a_restart) {
    enum { COUNT = 2 * SESSIONS_ENDED_KEPT + 10 };
    static struct session_id ids[COUNT];
    struct sessions *sessions = opened();
    for (size_t i = 0; i < COUNT; i++) {
        cr_assert(session_begin(sessions, &ann, 0, &ids[i]));
        session_end(sessions, ids[i].chars);
    }
    sessions_close(sessions);
    sessions = opened();
    unsigned version;
    for (size_t i = COUNT - SESSIONS_ENDED_KEPT; i < COUNT; i += 39) {
        cr_assert_not(session_check(sessions, &ann, ids[i].chars, &version));
    }
    cr_assert_not(session_check(sessions, &ann, ids[COUNT - 1].chars, &version));
    sessions_close(sessions);
}
