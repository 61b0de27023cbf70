// Win32k logs a delay when it ends, on the thread that caused it, with its length in milliseconds.
#include "analysis/events/event_walk.h"
#include "analysis/events/kind_selection.h"
#include "analysis/regions/finders.h"
#include "base/utf8.h"
#include "trace/providers.h"
#include "trace/schema/built_in.h"

static const struct delay_kind {
    uint16_t id;
    const char *name, *length_field;
} delay_kinds[] = {
    {38, "MessageCheckDelay", "DelayTimeMs"},
    {37, "InputProcessDelay", "TimeSinceOldestInputMs"},
};

static bool add_delays(struct event_decoder *decoder, const struct region_request *request,
                       const struct delay_kind *delay, const bool *kinds, struct region_group *group,
                       struct error *err) {
    const struct trace *trace = decoder->catalog->trace;
    struct scope later = request->scope;
    later.end_ns = TIME_LIMIT_NS;
    struct event_walk walk = events_in(trace, &later, kinds, request->progress, err);
    for (const struct event *event; (event = event_walk_next(&walk));) {
        if (!event_decode(decoder, event, err)) {
            return false;
        }
        const struct value *length = payload_find(&decoder->payload, delay->length_field);
        if (!length || length->kind > VALUE_SIGNED) {
            continue;
        }
        struct region_instance instance = {event->ns - (int64_t)(uint32_t)length->number * 1000000,
                                           event->ns,
                                           event->process,
                                           event->thread,
                                           event->process,
                                           event->thread,
                                           NO_ROW,
                                           (uint32_t)(event - trace->events.items)};
        if (region_is_in_scope(&request->scope, instance)) {
            ARRAY_PUSH(decoder->arena, &group->instances, instance);
        }
    }
    return !walk.is_cancelled;
}

bool find_ui_delays(struct event_decoder *decoder, const struct region_request *request, struct region_report *report,
                    struct error *err) {
    const struct trace *trace = decoder->catalog->trace;
    for (const struct delay_kind *delay = delay_kinds; delay < delay_kinds + COUNT_OF(delay_kinds); delay++) {
        bool *kinds =
            kinds_select(decoder->arena, decoder->catalog, &(struct kind_request){.provider = request->provider});
        if (!kinds) {
            return fail_out_of_memory(err);
        }
        for (size_t i = 0; i < trace->kinds.count; i++) {
            const struct event_identity *identity = &trace->kinds.items[i].identity;
            bool is_delay = identity->id == delay->id && !trace->kinds.items[i].schema &&
                            (is_from(identity, &win32k_provider) || is_from(identity, &win32k_windows_7_provider));
            report->has_ui_delays |= is_delay;
            kinds[i] &= is_delay && (!request->name || fold_contains(delay->name, request->name));
        }
        struct region_group group = {"Microsoft-Windows-Win32k", delay->name, REGION_UI_DELAY};
        if (kinds_record_count(trace, kinds) && !add_delays(decoder, request, delay, kinds, &group, err)) {
            return false;
        }
        ARRAY_PUSH(decoder->arena, &report->groups, group);
    }
    return true;
}
