// Spreads one job's tasks over a crew of threads that lasts as long as the job.
#pragma once

#include "base/compiler.h"

struct crew;

typedef void crew_task(void *context, size_t index);

// The calling thread is one of `threads`. NULL is a crew too, of the caller alone, so this cannot fail.
struct crew *crew_create(unsigned threads);
void crew_destroy(struct crew *crew);

// Runs task(context, 0) to task(context, count - 1), starting them in that order, and returns when all are done.
void crew_run(struct crew *crew, size_t count, crew_task *task, void *context);
