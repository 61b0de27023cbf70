// What applications log: TraceLogging events, marks, .NET task events and Win32k's UI delays.
#pragma once

#include "synth/etl_records.h"

enum { ETL_OPCODE_START = 1, ETL_OPCODE_STOP = 2 };

// Text if `text` is set, and otherwise a signed 64-bit number.
struct etl_field {
    const char *name;
    const char *text;
    int64_t number;
};

// A TraceLogging event. An activity is any number but 0, and becomes the first half of a GUID.
struct etl_app_event {
    ETL_EVENT_FIELDS;
    const char *provider; // "Shop"
    const char *name;
    uint8_t opcode;
    uint64_t activity, parent_activity;
    struct etl_field fields[4];
};

void etl_add_app_event(struct etl_builder *etl, struct etl_app_event event);

// As wpr -marker writes it.
struct etl_mark {
    ETL_EVENT_FIELDS;
    const char *text;
};

void etl_add_mark(struct etl_builder *etl, struct etl_mark mark);

enum etl_task_step {
    ETL_TASK_SCHEDULED = 7,
    ETL_TASK_STARTED = 8,
    ETL_TASK_COMPLETED = 9,
    ETL_TASK_WAIT_BEGIN = 10,
    ETL_TASK_WAIT_END = 11,
    ETL_TASK_CONTINUATION_COMPLETE = 13,
};

struct etl_task_event {
    ETL_EVENT_FIELDS;
    enum etl_task_step step;
    uint32_t task;
    uint64_t activity;
    bool is_synchronous; // of a wait: the thread blocks, where an await would let it go
};

void etl_add_task_event(struct etl_builder *etl, struct etl_task_event event);

// A MessageCheckDelay that ends at `us`.
struct etl_ui_delay {
    ETL_EVENT_FIELDS;
    uint32_t delay_ms;
};

void etl_add_ui_delay(struct etl_builder *etl, struct etl_ui_delay delay);
