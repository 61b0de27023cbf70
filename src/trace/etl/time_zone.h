// The time zone in a log file header, which is a Windows TIME_ZONE_INFORMATION.
#pragma once

#include "base/cursor.h"

enum { TIME_ZONE_SIZE = 172 };

struct local_time {
    int32_t utc_offset_minutes;
    struct bytes name; // UTF-16; empty where the header has only a reference into a resource file
};

// With daylight saving, if the zone's own rule has it in force at that time.
struct local_time time_zone_at(const uint8_t zone[TIME_ZONE_SIZE], int64_t unix_us);
