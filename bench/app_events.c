// Writes a trace of application events: requests that each log a start, two steps and a stop.
#include <stdio.h>
#include <stdlib.h>

#include "synth/app_events.h"
#include "synth/kernel_events.h"

enum { PID = 1000, FIRST_TID = 2000, THREADS = 8, EVENTS_PER_REQUEST = 4 };

static void add_request(struct etl_builder *etl, int64_t number) {
    static const char *const urls[] = {"/cart", "/checkout", "/search?q=lamp", "/item/42"};
    unsigned lane = (unsigned)(number % THREADS);
    struct etl_app_event event = {.us = 1 + 10 * number,
                                  .cpu = lane,
                                  .tid = FIRST_TID + lane,
                                  .name = "Request",
                                  .opcode = ETL_OPCODE_START,
                                  .activity = (uint64_t)number + 1,
                                  .fields = {{"Url", urls[number % 4]}, {"Bytes", .number = number % 5000}}};
    etl_add_app_event(etl, event);
    event.opcode = 0;
    event.name = "CacheLookup";
    event.us += 5;
    etl_add_app_event(etl, event);
    event.name = "DatabaseQuery";
    event.us += 5;
    etl_add_app_event(etl, event);
    event.name = "Request";
    event.opcode = ETL_OPCODE_STOP;
    event.us += 5 + number % 50;
    etl_add_app_event(etl, event);
}

int main(int argc, char **argv) {
    int64_t events = argc == 3 ? strtoll(argv[2], NULL, 10) : 0;
    struct etl_builder *etl = events > 0 ? etl_builder_create() : NULL;
    if (!etl) {
        (void)fprintf(stderr, "usage: app_events FILE EVENT_COUNT\n");
        return 2;
    }
    etl_add_process(etl, (struct etl_process){.pid = PID, .name = "shop.exe"});
    for (uint32_t i = 0; i < THREADS; i++) {
        etl_add_thread(etl, (struct etl_thread){.pid = PID, .tid = FIRST_TID + i});
    }
    for (int64_t request = 0; request < events / EVENTS_PER_REQUEST; request++) {
        add_request(etl, request);
    }
    struct error err = {0};
    bool ok = etl_builder_save(etl, argv[1], &err);
    etl_builder_destroy(etl);
    if (!ok) {
        (void)fprintf(stderr, "%s\n", error_message(&err).chars);
    }
    return !ok;
}
