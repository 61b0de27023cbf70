// From measures and thresholds to a verdict that a build can be gated on.
#include "tools/compare/comparing.h"

enum { REASONS_SHOWN = 10, EXIT_REGRESSION = 2, EXIT_INCONCLUSIVE = 3 };

struct threshold threshold_read(const struct call *call, const char *name) {
    bool is_own = arg_has(call, name);
    return (struct threshold){is_own || arg_has(call, "thresholdPct"), is_own,
                              arg_real(call, is_own ? name : "thresholdPct")};
}

static void conclude(struct comparing *job, enum verdict verdict, const char *text) {
    job->verdict = MAX(job->verdict, verdict);
    if (verdict != VERDICT_PASS) {
        ARRAY_PUSH(job->call->arena, &job->reasons, (struct reason){verdict, text});
    }
}

void verdict_miss(struct comparing *job, struct threshold threshold, const char *why) {
    if (threshold.is_own) {
        conclude(job, VERDICT_INCONCLUSIVE, why);
    }
}

static const char *describe(struct arena *arena, struct threshold threshold, const struct measure *measure) {
    double baseline = measure->values[BASELINE], current = measure->values[CURRENT];
    const char *share = baseline > 0 ? arena_format(arena, "%+.1f%%, ", 100 * (current - baseline) / baseline) : "";
    return arena_format(arena, "%.300s went from %.12g to %.12g %s (%slimit %g%%)", measure->subject, baseline, current,
                        measure->unit, share, threshold.pct);
}

void verdict_doubt(struct comparing *job, const char *finding, const char *why) {
    conclude(job, VERDICT_INCONCLUSIVE, arena_format(job->call->arena, "%s, but %s.", finding, why));
}

// Missing events understate a side. In the current trace they could hide a regression, and in the baseline fake one.
void verdict_pass(struct comparing *job, const char *finding) {
    const char *gap = side_gap(&job->sides[CURRENT]);
    if (gap) {
        verdict_doubt(job, finding, arena_format(job->call->arena, "the current trace %s", gap));
    } else {
        conclude(job, VERDICT_PASS, NULL);
    }
}

void verdict_judge(struct comparing *job, struct threshold threshold, const struct measure *measure) {
    if (!threshold.is_set) {
        return;
    }
    struct arena *arena = job->call->arena;
    const char *finding = describe(arena, threshold, measure);
    const char *gap = side_gap(&job->sides[BASELINE]);
    double increase = measure->values[CURRENT] - measure->values[BASELINE];
    if (measure->doubt) {
        verdict_doubt(job, finding, measure->doubt);
    } else if (increase * 100 <= measure->values[BASELINE] * threshold.pct || increase < measure->least_increase) {
        verdict_pass(job, finding);
    } else if (gap) {
        verdict_doubt(job, finding, arena_format(arena, "the baseline %s", gap));
    } else if (measure->is_noise) {
        verdict_doubt(job, finding, "that is within noise; record for longer");
    } else {
        conclude(job, VERDICT_REGRESSION, arena_format(arena, "%s.", finding));
    }
}

static int by_precedence(const void *a, const void *b, UNUSED const void *context) {
    return COMPARE(((const struct reason *)b)->verdict, ((const struct reason *)a)->verdict);
}

void verdict_write(struct comparing *job) {
    struct json_writer *out = job->call->out;
    static const char *const names[] = {
        [VERDICT_PASS] = "pass", [VERDICT_INCONCLUSIVE] = "inconclusive", [VERDICT_REGRESSION] = "regression"};
    static const int exit_codes[] = {
        [VERDICT_INCONCLUSIVE] = EXIT_INCONCLUSIVE, [VERDICT_REGRESSION] = EXIT_REGRESSION};
    if (job->verdict == VERDICT_NONE && !arg_has(job->call, "thresholdPct")) {
        return;
    }
    if (job->verdict == VERDICT_NONE) {
        conclude(job, VERDICT_INCONCLUSIVE, "Neither trace holds the source's events, and they share no region or GC.");
    }
    SORT_ARRAY(job->call->arena, &job->reasons, by_precedence, NULL);
    size_t shown = MIN(job->reasons.count, REASONS_SHOWN);
    json_string(out, "verdict", names[job->verdict]);
    json_begin_array(out, "reasons");
    for (size_t i = 0; i < shown; i++) {
        json_string(out, NULL, job->reasons.items[i].text);
    }
    json_end_array(out);
    json_uint(out, "reasonsOmitted", job->reasons.count - shown);
    job->call->exit_code = exit_codes[job->verdict];
}
