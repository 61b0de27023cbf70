// Every decoder. The core ones run first, one after another and in this order; the rest then run side by side.
#pragma once

#include "trace/decoder.h"

#define CORE_DECODERS(X) X(machine_decoder) X(lifetime_decoder) X(image_decoder) X(method_decoder)
#define OTHER_DECODERS(X) IO_DECODERS(X) CLR_DECODERS(X) SCHEMA_DECODERS(X) X(sample_decoder) SCHEDULER_DECODERS(X)

#define DECLARE_DECODER(name) extern const struct decoder name;
CORE_DECODERS(DECLARE_DECODER)
OTHER_DECODERS(DECLARE_DECODER)

#define NUMBER_DECODER(name) NUMBER_OF_##name,
enum { CORE_DECODERS(NUMBER_DECODER) OTHER_DECODERS(NUMBER_DECODER) DECODER_COUNT };
enum { CORE_DECODER_COUNT = NUMBER_OF_method_decoder + 1 };
_Static_assert((int)DECODER_COUNT <= (int)TEXT_POOLS, "each decoder needs a text pool, and a bit in a 32-bit set");

extern const struct decoder *const all_decoders[DECODER_COUNT];

// A bit for each.
uint32_t decoders_that_want(const struct event_identity *identity);
