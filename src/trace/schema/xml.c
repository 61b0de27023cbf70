#include "trace/schema/xml.h"

#include <expat.h>
#include <limits.h>

#include "base/memory.h"
#include "base/utf8.h"

struct parsing {
    XML_Parser parser;
    struct arena *arena;
    struct xml_document *document;
    size_t open[XML_MAX_DEPTH];
    size_t depth;
    const char *refusal;
};

static void refuse(struct parsing *parsing, const char *reason) {
    parsing->refusal = parsing->refusal ? parsing->refusal : reason;
    XML_StopParser(parsing->parser, XML_FALSE);
}

static void start_element(void *context, const char *name, const char **attributes) {
    struct parsing *parsing = context;
    struct xml_document *document = parsing->document;
    if (parsing->depth == XML_MAX_DEPTH) {
        refuse(parsing, "elements are nested more than 64 deep");
        return;
    }
    const char *colon = strrchr(name, ':');
    struct xml_element element = {.name = string_pool_add_text(&document->texts, colon ? colon + 1 : name),
                                  .first_attribute = (uint32_t)document->attributes.count};
    for (; *attributes; attributes += 2, element.attribute_count++) {
        struct xml_attribute attribute = {.name = string_pool_add_text(&document->texts, attributes[0])};
        attribute.value = string_pool_add_text(&document->texts, attributes[1]);
        ARRAY_PUSH(parsing->arena, &document->attributes, attribute);
    }
    parsing->open[parsing->depth++] = document->elements.count;
    if (!ARRAY_PUSH(parsing->arena, &document->elements, element) || parsing->arena->failed) {
        refuse(parsing, "memory ran out");
    }
}

static void end_element(void *context, UNUSED const char *name) {
    struct parsing *parsing = context;
    if (!parsing->refusal) {
        size_t index = parsing->open[--parsing->depth];
        parsing->document->elements.items[index].descendants =
            (uint32_t)(parsing->document->elements.count - index - 1);
    }
}

// Entities and default attributes are declared there, and either can make a small document grow without bound.
static void start_doctype(void *context, UNUSED const char *name, UNUSED const char *system_id,
                          UNUSED const char *public_id, int has_declarations) {
    if (has_declarations) {
        refuse(context, "it declares entities or a document type of its own, which are not read");
    }
}

// Manifests are often saved in another encoding than they declare, so the bytes decide. Some end in zero bytes.
static const char *find_encoding(struct bytes *bytes) {
    const uint8_t *start = bytes->data;
    bool is_little = bytes->size >= 2 && ((start[0] == 0xFF && start[1] == 0xFE) || (start[0] && !start[1]));
    bool is_big = bytes->size >= 2 && ((start[0] == 0xFE && start[1] == 0xFF) || (!start[0] && start[1]));
    size_t unit = is_little || is_big ? 2 : 1;
    while (bytes->size >= unit && !start[bytes->size - 1] && !start[bytes->size - unit]) {
        bytes->size -= unit;
    }
    if (unit == 2) {
        return is_little ? "UTF-16LE" : "UTF-16BE";
    }
    return utf8_is_valid(start, bytes->size) ? "UTF-8" : "ISO-8859-1";
}

bool xml_parse(struct arena *arena, struct bytes bytes, struct xml_document *document, struct error *err) {
    static const XML_Memory_Handling_Suite counted_memory = {memory_alloc, memory_resize, memory_free};
    *document = (struct xml_document){.texts.arena = arena};
    struct parsing parsing = {.arena = arena, .document = document};
    parsing.parser = XML_ParserCreate_MM(find_encoding(&bytes), &counted_memory, NULL);
    if (!parsing.parser) {
        return fail_out_of_memory(err);
    }
    XML_SetUserData(parsing.parser, &parsing);
    XML_SetElementHandler(parsing.parser, start_element, end_element);
    XML_SetStartDoctypeDeclHandler(parsing.parser, start_doctype);
    int size = (int)MIN(bytes.size, INT_MAX);
    bool is_parsed = XML_Parse(parsing.parser, (const char *)bytes.data, size, XML_TRUE) == XML_STATUS_OK;
    enum XML_Error code = XML_GetErrorCode(parsing.parser);
    if (arena->failed || code == XML_ERROR_NO_MEMORY) {
        error_set_out_of_memory(err);
        is_parsed = false;
    } else if (!is_parsed) {
        error_set(err, ERROR_CODE_INVALID_ARGUMENT, "At line %u, %s.",
                  (unsigned)XML_GetCurrentLineNumber(parsing.parser),
                  parsing.refusal ? parsing.refusal : XML_ErrorString(code));
    }
    XML_ParserFree(parsing.parser);
    return is_parsed;
}

bool xml_is(const struct xml_document *document, const struct xml_element *element, const char *name) {
    return strcmp(string_pool_text(&document->texts, element->name), name) == 0;
}

uint32_t xml_value(const struct xml_document *document, const struct xml_element *element, const char *name) {
    for (size_t i = 0; i < element->attribute_count; i++) {
        const struct xml_attribute *attribute = &document->attributes.items[element->first_attribute + i];
        if (strcmp(string_pool_text(&document->texts, attribute->name), name) == 0) {
            return attribute->value;
        }
    }
    return 0;
}

const char *xml_text(const struct xml_document *document, const struct xml_element *element, const char *name) {
    return string_pool_text(&document->texts, xml_value(document, element, name));
}
