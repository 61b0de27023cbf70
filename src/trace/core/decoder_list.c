#include "trace/core/decoder_list.h"

#define LIST_DECODER(name) &(name),
const struct decoder *const all_decoders[DECODER_COUNT] = {CORE_DECODERS(LIST_DECODER) OTHER_DECODERS(LIST_DECODER)};

uint32_t decoders_that_want(const struct event_identity *identity) {
    uint32_t decoders = 0;
    for (size_t i = 0; i < DECODER_COUNT; i++) {
        decoders |= (uint32_t)all_decoders[i]->wants(identity) << i;
    }
    return decoders;
}
