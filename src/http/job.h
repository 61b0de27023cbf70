// The part of a request that runs in the worker pool, and the server-sent events that report on it.
//
// A request has at most one job. While it runs, the request's arena, error and state are the job's alone.
#pragma once

#include "http/request.h"

// Gives the text of the reply, or of its last event. NULL is no reply, or with `request->err` set a failure.
typedef const char *job_work(struct request *request);

// A client that closes its connection cancels the job, unless `outlives_connection`.
MUST_USE bool job_start(struct request *request, job_work *work, bool outlives_connection);

// Waits for the job's end, and gives its result.
const char *job_wait(struct request *request);

// Starts the job, waits for it, and replies with its JSON.
bool job_reply_json(struct request *request, job_work *work);

// Like job_start, but replies at once with a stream: the job's events, and then its result under `result_event`.
// With `shows_early_failure` the reply waits a moment first, so that a job that fails at once gets its HTTP status.
bool job_reply_stream(struct request *request, job_work *work, bool outlives_connection, const char *result_event,
                      bool shows_early_failure);

// For the job's thread. An event is dropped if there is no stream, or its reader is far behind.
void job_send_event(struct request *request, const char *name, const char *json);
bool job_is_cancelled(struct request *request);

// Waits for a job that is still running. Takes a request that has none.
void job_release(struct request *request);
