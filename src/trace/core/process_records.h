// The records that describe processes and threads.
#pragma once

#include "trace/core/ledger.h"
#include "trace/decoder.h"

struct lifetimes {
    struct decoding *job;
    struct ledger processes, threads;
    bool has_kernel_processes, has_kernel_threads; // then the Kernel-Process provider would only repeat them
    struct map services;                           // (pid, name) of those already listed
};

bool process_records_want(const struct event_identity *identity);
enum record_outcome process_record_decode(struct lifetimes *state, struct decoded_record *record);
