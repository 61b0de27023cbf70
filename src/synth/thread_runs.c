#include "synth/thread_runs.h"

enum { SAMPLE_INTERVAL_US = 1000 };

void etl_add_samples_until(struct etl_builder *etl, struct etl_sample sample, int64_t end_us) {
    sample.us = (sample.us + SAMPLE_INTERVAL_US - 1) / SAMPLE_INTERVAL_US * SAMPLE_INTERVAL_US;
    // A stack finds its event by time and thread, so a sample keeps clear of the events at whole microseconds.
    sample.ns = 500;
    for (; sample.us < end_us; sample.us += SAMPLE_INTERVAL_US) {
        etl_add_sample(etl, sample);
    }
}

void etl_add_run(struct etl_builder *etl, struct etl_run run) {
    etl_add_switch(etl,
                   (struct etl_switch){
                       .us = run.us, .cpu = run.cpu, .tid = run.tid, .stack = run.waited_in, .state = ETL_STATE_READY});
    if (run.works_in) {
        etl_add_samples_until(
            etl, (struct etl_sample){.us = run.us, .cpu = run.cpu, .tid = run.tid, .stack = run.works_in}, run.end_us);
    }
    etl_add_switch(etl,
                   (struct etl_switch){
                       .us = run.end_us, .cpu = run.cpu, .old_tid = run.tid, .state = run.state, .reason = run.reason});
}
