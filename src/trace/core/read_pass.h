// The one pass over the files' records.
#pragma once

#include "trace/core/loader.h"

enum read_result { READ_DONE, READ_FAILED, READ_OUT_OF_ORDER };

// Fills the loader's events, kinds, raw stacks and payload queues.
//
// Buffers are read in the order of their first records, and merged as soon as no unread one can come earlier, so
// little is held at once. READ_OUT_OF_ORDER means that a buffer hid an earlier record: start again with a new loader
// and `hold_everything`, which merges only at the end.
enum read_result read_records(struct loader *loader, bool hold_everything, struct error *err);
