// The triage tool and its parts.
#pragma once

#include "analysis/triage/triage.h"
#include "tools/call.h"

extern const struct tool triage_tools[];

// `{tool, arguments}`, ready to be called. Nothing is written for VIEW_NONE.
void write_lead(struct call *call, const char *key, const struct lead *lead);

// The findings for one of the call's traces. On failure it sets `call->err`.
MUST_USE bool call_triage(struct call *call, const struct loaded_trace *loaded, struct scope scope,
                          struct triage_report *report);

// Adds the functions that got slower, and moves the findings that the baseline has too into `unchanged`.
MUST_USE bool triage_against_baseline(struct call *call, struct triage_report *report, struct triage_report *unchanged);
