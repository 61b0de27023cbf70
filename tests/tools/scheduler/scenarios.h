// Traces with one known cause of slowness. Each has a healthy twin that does the same work without it.
#pragma once

#include "synth/thread_runs.h"

// Three processes, each with four threads: FRONT_TID, FRONT_TID + 4 and so on.
enum { FRONT = 100, FRONT_TID = 104, MIDDLE = 200, MIDDLE_TID = 204, BACK = 300, BACK_TID = 304 };
enum { SCENARIO_US = 4000000, SCENARIO_PROCESSORS = 4 };

// The processes and threads, and a pool thread in each that waits for work throughout.
struct etl_builder *quiet_machine(void);

// Ten times, front calls middle, which calls back, which reads a file. The sixth read takes 300 ms and not 1 ms.
enum { CHAIN_START_US = 1900000, CHAIN_READ_US = 300000, CHAIN_END_US = CHAIN_START_US + CHAIN_READ_US + 6000 };
struct etl_builder *wait_chain_scenario(bool is_sick);

// Two of front's threads work every 20 ms, until each waits for the other with this reason. Another carries on.
enum { DEADLOCK_US = 1001000 };
struct etl_builder *deadlock_scenario(bool is_sick, uint8_t reason);

// One thread runs flat out in three functions, and spends 20% longer in app!parse.
struct etl_builder *regression_scenario(bool is_sick);

struct etl_builder *leak_scenario(bool is_sick);

// 1,000 requests of 1 ms. One of them waits for 500 ms more.
enum { SLOW_REQUEST_US = 2100000 };
struct etl_builder *slow_request_scenario(bool is_sick);
