// What the headers and the events say of the recording as a whole.
#pragma once

#include "trace/core/loader.h"

// From the files' headers, before any record is read.
void describe_recording(struct loader *loader);

// The span that the events cover, and whether their beginning was overwritten.
void describe_coverage(struct loader *loader);
