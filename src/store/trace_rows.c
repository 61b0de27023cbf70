#include "store/trace_rows.h"

#include "base/utf8.h"

enum column {
    COLUMN_ID,
    COLUMN_REFERENCE,
    COLUMN_OWNER,
    COLUMN_NAME,
    COLUMN_SHA256,
    COLUMN_SIZE,
    COLUMN_ADDED,
    COLUMN_USED,
    COLUMN_IS_PRIVATE,
    COLUMN_IS_PINNED,
    COLUMN_BASELINE,
    COLUMN_TAGS,
    COLUMN_HAS_TEAM_COPY,
    COLUMN_FIRST_NOTE,
};

// ?1 is the caller's name, and ?2 whether they are an admin.
#define SELECT_VISIBLE                                                                                      \
    "SELECT id, reference, owner, name, sha256, size, added_us, used_us, is_private, is_pinned, baseline,"  \
    "  (SELECT group_concat(tag, char(10)) FROM (SELECT tag FROM tags WHERE trace = t.id ORDER BY rowid))," \
    "  is_private AND EXISTS (SELECT 1 FROM traces WHERE reference = t.reference AND NOT is_private),"      \
    "  symptom, success_criterion, reproduction_steps, workload_version, power_state, capture_profile,"     \
    "  capture_mode, ticket "                                                                               \
    "FROM traces t WHERE id = ("                                                                            \
    "  SELECT id FROM traces WHERE reference = t.reference AND (NOT is_private OR owner = ?1 OR ?2)"        \
    "  ORDER BY is_private AND owner = ?1 DESC, is_private, id LIMIT 1) "

#define CALLER_PARAMETERS(caller) sql_text((caller)->name), sql_int((caller)->role == ROLE_ADMIN)

static const struct {
    const char *name, *column;
} notes[NOTE_COUNT] = {
    [NOTE_SYMPTOM] = {"symptom", "symptom"},
    [NOTE_SUCCESS_CRITERION] = {"successCriterion", "success_criterion"},
    [NOTE_REPRODUCTION_STEPS] = {"reproductionSteps", "reproduction_steps"},
    [NOTE_WORKLOAD_VERSION] = {"workloadVersion", "workload_version"},
    [NOTE_POWER_STATE] = {"powerState", "power_state"},
    [NOTE_CAPTURE_PROFILE] = {"captureProfile", "capture_profile"},
    [NOTE_CAPTURE_MODE] = {"captureMode", "capture_mode"},
    [NOTE_TICKET] = {"ticket", "ticket"},
};

const char *note_name(enum note note) {
    return notes[note].name;
}

const char *note_column(enum note note) {
    return notes[note].column;
}

const char *folded_tag(struct arena *arena, const char *tag) {
    char *folded = arena_copy(arena, tag, strlen(tag));
    if (!folded) {
        return "";
    }
    utf8_to_lower(folded);
    return folded;
}

struct trace_entry trace_entry_of_file(const char *path) {
    struct trace_entry entry = {
        .reference = path, .name = path_file_name(path), .sha256 = "", .owner = "", .baseline = ""};
    for (size_t i = 0; i < NOTE_COUNT; i++) {
        entry.notes[i] = "";
    }
    return entry;
}

static struct trace_entry entry_from(struct arena *arena, const struct cell *row) {
    struct trace_entry entry = {
        .row = row[COLUMN_ID].number,
        .reference = row[COLUMN_REFERENCE].text,
        .owner = row[COLUMN_OWNER].text,
        .sha256 = row[COLUMN_SHA256].text,
        .size = (uint64_t)row[COLUMN_SIZE].number,
        .added_unix_us = row[COLUMN_ADDED].number,
        .used_unix_us = row[COLUMN_USED].number,
        .baseline = row[COLUMN_BASELINE].text,
        .is_upload = row[COLUMN_SHA256].text[0] != '\0',
        .is_private = row[COLUMN_IS_PRIVATE].number,
        .is_pinned = row[COLUMN_IS_PINNED].number,
        .has_team_copy = row[COLUMN_HAS_TEAM_COPY].number,
    };
    entry.name = entry.is_upload ? row[COLUMN_NAME].text : path_file_name(entry.reference);
    for (size_t i = 0; i < NOTE_COUNT; i++) {
        entry.notes[i] = row[COLUMN_FIRST_NOTE + i].text;
    }
    for (const char *tag = row[COLUMN_TAGS].text; *tag;) {
        int size = (int)strcspn(tag, "\n");
        ARRAY_PUSH(arena, &entry.tags, arena_format(arena, "%.*s", size, tag));
        tag += size + (tag[size] != '\0');
    }
    return entry;
}

static bool first_entry(struct transaction *tx, struct rows rows, struct trace_entry *entry) {
    if (rows.count) {
        *entry = entry_from(tx->arena, rows.cells);
    }
    return rows.count > 0;
}

static struct trace_listing all_entries(struct transaction *tx, struct rows rows) {
    struct trace_listing listing = {0};
    for (size_t i = 0; i < rows.count; i++) {
        ARRAY_PUSH(tx->arena, &listing, entry_from(tx->arena, row_at(rows, i)));
    }
    return listing;
}

bool trace_row_find(struct transaction *tx, const struct caller *caller, const char *reference,
                    struct trace_entry *entry) {
    return first_entry(tx, SQL(tx, SELECT_VISIBLE "AND reference = ?3", CALLER_PARAMETERS(caller), sql_text(reference)),
                       entry);
}

bool trace_row_find_named(struct transaction *tx, const struct caller *caller, const char *name,
                          struct trace_entry *entry) {
    struct rows rows =
        SQL(tx,
            SELECT_VISIBLE
            "AND reference = ("
            "  SELECT reference FROM traces WHERE name = ?3 COLLATE NOCASE AND (NOT is_private OR owner = ?1 OR ?2)"
            "  ORDER BY owner = ?1 DESC, added_us DESC, id DESC LIMIT 1)",
            CALLER_PARAMETERS(caller), sql_text(name));
    return first_entry(tx, rows, entry);
}

struct trace_listing trace_rows_tagged(struct transaction *tx, const struct caller *caller, const char *tag) {
    struct parameter folded = sql_text(folded_tag(tx->arena, tag));
    return all_entries(tx, SQL(tx,
                               SELECT_VISIBLE "AND id IN (SELECT trace FROM tags WHERE folded = ?3) "
                                              "ORDER BY added_us DESC, id DESC LIMIT 100",
                               CALLER_PARAMETERS(caller), folded));
}

struct trace_listing trace_rows_all(struct transaction *tx, const struct caller *caller) {
    return all_entries(tx, SQL(tx, SELECT_VISIBLE, CALLER_PARAMETERS(caller)));
}

int64_t trace_row_require(struct transaction *tx, const struct caller *caller, const struct trace_entry *entry) {
    if (!entry->is_upload) {
        SQL(tx, "INSERT INTO traces (reference, added_us) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET added_us = ?2",
            sql_text(entry->reference), sql_int(entry->added_unix_us));
    }
    struct trace_entry current = {0};
    if (!trace_row_find(tx, caller, entry->reference, &current) && transaction_ok(tx)) {
        (void)FAIL(tx->err, ERROR_CODE_NOT_FOUND, "Upload it again.", "%s has just been deleted.", entry->name);
    }
    return current.row;
}

// The team's notes are on the earliest copy that is not private, whoever wrote them.
static void pass_on_notes(struct transaction *tx, const char *reference, const char *owner) {
    struct rows copies = SQL(tx, "SELECT id, owner FROM traces WHERE reference = ?1 AND NOT is_private ORDER BY id",
                             sql_text(reference));
    if (copies.count < 2 || strcmp(row_at(copies, 0)[1].text, owner) != 0) {
        return;
    }
    struct parameter from = sql_int(row_at(copies, 0)->number), to = sql_int(row_at(copies, 1)->number);
    for (size_t i = 0; i <= NOTE_COUNT; i++) {
        const char *column = i < NOTE_COUNT ? notes[i].column : "baseline";
        SQL(tx,
            arena_format(tx->arena,
                         "UPDATE traces SET %s = coalesce((SELECT %s FROM traces WHERE id = ?1), %s) WHERE id = ?2",
                         column, column, column),
            from, to);
    }
    SQL(tx, "UPDATE OR IGNORE tags SET trace = ?2 WHERE trace = ?1", from, to);
}

void trace_rows_delete(struct transaction *tx, const char *reference, const char *owner) {
    if (owner) {
        pass_on_notes(tx, reference, owner);
    }
    const struct parameter which[] = {sql_text(reference), sql_text(owner)};
    // A handoff that the team could see moves to a teammate's copy, if one stays.
    transaction_run(tx,
                    "UPDATE OR REPLACE citations SET trace = coalesce((SELECT min(id) FROM traces"
                    "    WHERE reference = ?1 AND NOT is_private AND ?2 NOT IN ('', owner)), trace) "
                    "WHERE trace IN (SELECT id FROM traces WHERE reference = ?1 AND owner = ?2 AND NOT is_private)",
                    which, COUNT_OF(which));
    transaction_run(tx,
                    "DELETE FROM handoffs WHERE id IN (SELECT handoff FROM citations JOIN traces ON traces.id = trace"
                    "  WHERE reference = ?1 AND ?2 IN ('', owner))",
                    which, COUNT_OF(which));
    transaction_run(tx, "DELETE FROM resumables WHERE is_finished AND substr(sha256, 1, 32) = ?1 AND ?2 IN ('', owner)",
                    which, COUNT_OF(which));
    transaction_run(tx, "DELETE FROM traces WHERE reference = ?1 AND ?2 IN ('', owner)", which, COUNT_OF(which));
    SQL(tx, "INSERT OR IGNORE INTO discards VALUES (?1)", which[0]);
}
