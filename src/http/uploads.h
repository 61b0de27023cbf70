// What plain and resumable uploads share.
#pragma once

#include "http/request.h"
#include "store/upload.h"

// Applies `name`, `sha256` or `private`, which may come in a query, a header, a form or tus metadata. A NULL value
// changes nothing, and no value makes a private upload public.
MUST_USE bool upload_take_option(struct request *request, struct upload_request *options, const char *key,
                                 const char *value);

// traceId, name, sizeBytes and sha256, as fields of an open object.
void upload_result_write(struct json_writer *out, const struct upload_result *result);

// What tus asks of every request under /tus, even one that is then refused. Call it before matching the route.
void tus_prepare(struct request *request, const char *path);
