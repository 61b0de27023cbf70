// A small XML tree over expat: elements and attributes, without text or namespaces.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/string_pool.h"

enum { XML_MAX_DEPTH = 64 };

// In document order, so an element's descendants follow it. Names and values are numbers in the document's `texts`.
struct xml_element {
    uint32_t name; // without its prefix
    uint32_t descendants;
    uint32_t first_attribute, attribute_count;
};

struct xml_attribute {
    uint32_t name, value;
};

struct xml_document {
    ARRAY(struct xml_element) elements;
    ARRAY(struct xml_attribute) attributes;
    struct string_pool texts;
};

// Takes UTF-8 and UTF-16, whatever the declaration says, with or without a byte-order mark. A document that declares
// entities is refused, and nothing outside it is ever read.
MUST_USE bool xml_parse(struct arena *arena, struct bytes bytes, struct xml_document *document, struct error *err);

static inline const struct xml_element *xml_after(const struct xml_element *element) {
    return element + 1 + element->descendants;
}

bool xml_is(const struct xml_document *document, const struct xml_element *element, const char *name);

// An attribute's value by its number in `texts`, 0 if it is absent or empty; and as text.
uint32_t xml_value(const struct xml_document *document, const struct xml_element *element, const char *name);
const char *xml_text(const struct xml_document *document, const struct xml_element *element, const char *name);
