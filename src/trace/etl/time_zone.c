#include "trace/etl/time_zone.h"

#include <stdio.h>

#include "base/timestamp.h"

// Each season is a name, the SYSTEMTIME rule that begins it, and a bias.
enum { STANDARD_AT = 4, DAYLIGHT_AT = 88, NAME_SIZE = 64, RULE_AT = 64, BIAS_AT = 80 };
enum { MINUTES_PER_DAY = 1440, THURSDAY = 4 };

static int32_t bias_at(const uint8_t *bytes) {
    int32_t minutes = (int32_t)load_le32(bytes);
    return minutes > -MINUTES_PER_DAY && minutes < MINUTES_PER_DAY ? minutes : 0;
}

// The rule says "the nth such weekday of a month", where the fifth is the last. In local minutes since 1970.
static bool season_start(const uint8_t *season, const char *year, int64_t *minutes) {
    const uint8_t *rule = season + RULE_AT;
    unsigned weeks_left = load_le16(rule + 6);
    bool found = false;
    for (unsigned day = 1; day <= 31 && weeks_left; day++) {
        char date[32];
        int64_t us;
        bool has_zone;
        (void)snprintf(date, sizeof date, "%.4s-%02u-%02u", year, load_le16(rule + 2), day);
        if (timestamp_parse(date, &us, &has_zone) &&
            (us / 60000000 / MINUTES_PER_DAY + THURSDAY) % 7 == load_le16(rule + 4)) {
            *minutes = us / 60000000 + load_le16(rule + 8) * 60 + load_le16(rule + 10);
            found = true;
            weeks_left--;
        }
    }
    return found;
}

struct local_time time_zone_at(const uint8_t zone[TIME_ZONE_SIZE], int64_t unix_us) {
    const uint8_t *standard = zone + STANDARD_AT;
    const uint8_t *daylight = zone + DAYLIGHT_AT;
    const uint8_t *season = standard;
    struct timestamp_text date = timestamp_text(unix_us);
    int64_t begins;
    int64_t ends;
    if (season_start(daylight, date.chars, &begins) && season_start(standard, date.chars, &ends)) {
        // Each change is given in the local time that it ends.
        int64_t now = unix_us / 60000000 - bias_at(zone);
        bool has_begun = now - bias_at(standard + BIAS_AT) >= begins;
        bool has_ended = now - bias_at(daylight + BIAS_AT) >= ends;
        season = (begins < ends ? has_begun && !has_ended : has_begun || !has_ended) ? daylight : standard;
    }
    return (struct local_time){-bias_at(zone) - bias_at(season + BIAS_AT),
                               {season, load_le16(season) == '@' ? 0 : NAME_SIZE}};
}
