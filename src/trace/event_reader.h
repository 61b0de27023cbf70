// Reads an event's own bytes back from the ETL file. One reader serves one thread.
#pragma once

#include "base/error.h"
#include "trace/record.h"
#include "trace/trace.h"

struct event_reader;

// NULL when memory runs out. It keeps one buffer for each processor of each file, so time order is the fast order.
MUST_USE struct event_reader *event_reader_create(struct arena *arena, const struct trace *trace);

// The record lasts until the next call. Fails if the file has changed since it was loaded.
MUST_USE bool event_read(struct event_reader *reader, const struct event *event, struct record *record,
                         struct error *err);
