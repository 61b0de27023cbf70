// Reads multipart/form-data (RFC 7578) piece by piece, at constant memory.
//
// libmicrohttpd's own reader takes only names in quotes, and .NET and PowerShell send them without.
#pragma once

#include "base/error.h"
#include "base/text.h"

enum { FORM_MAX_BOUNDARY_SIZE = 200, FORM_MAX_PART_HEADERS_SIZE = 8 << 10 };

// Each function returns false, with an error, to stop.
struct form_visitor {
    bool (*begin_part)(void *context, const char *name, const char *file_name); // the last is NULL for a field
    bool (*take_bytes)(void *context, struct bytes bytes);
    void *context;
};

struct form_reader {
    struct form_visitor visitor;
    enum { FORM_AT_PREAMBLE, FORM_AT_HEADERS, FORM_AT_CONTENT, FORM_AT_END } place;
    const char *delimiter;
    size_t held; // how much of the delimiter the bytes so far end with
    struct text headers;
};

MUST_USE bool form_reader_init(struct form_reader *reader, struct arena *arena, const char *content_type,
                               struct form_visitor visitor, struct error *err);
MUST_USE bool form_reader_feed(struct form_reader *reader, struct bytes piece, struct error *err);

// Fails unless the closing delimiter has come.
MUST_USE bool form_reader_finish(const struct form_reader *reader, struct error *err);
