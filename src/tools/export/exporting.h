// What the formats of export_trace share.
#pragma once

#include "store/export.h"
#include "tools/call_stacks.h"

struct exporting {
    struct call *call;
    struct export *file;
    struct json_writer out; // what is not in the file yet; plain text goes to `out.text`
    bool has_failed;        // `call->err` says why
};

// Call it often: once enough has gathered, it moves it to the file. False once the export has failed or is cancelled.
bool exporting_continues(struct exporting *job);

// Each writes the file, and adds to the answer what it holds.
MUST_USE bool export_folded(struct exporting *job);
MUST_USE bool export_speedscope(struct exporting *job);
MUST_USE bool export_perfetto(struct exporting *job);
MUST_USE bool export_csv(struct exporting *job);
MUST_USE bool export_json_lines(struct exporting *job);

// The call's source, by its stack arguments, with the warnings of a stack tool. Adds `source`, `unit` and
// `totalWeight`.
MUST_USE bool export_profile(struct call *call, struct profile *profile);
