// Portable PDB files. The seed has one document with its text, two methods and a Source Link.
#include "fuzz/symbol_reading.h"
#include "support/pdb_rewriting.h"

#define ADD_BLOB(blobs, literal) add_blob(blobs, literal, sizeof(literal) - 1)

enum { SHA256_ALGORITHM = 1, SOURCE_LINK_KIND, EMBEDDED_SOURCE_KIND };
static const struct guid guids[] = {GUID_OF(0x8829d00f, 0x11b8, 0x4213, 0x878b, 0x770e8597ac16),
                                    GUID_OF(0xcc110556, 0xa091, 0x4d38, 0x9fec, 0x25ab9a351a6a),
                                    GUID_OF(0x0e8a571b, 0x6926, 0x466e, 0xb4ad, 0x8ab04611f5fe)};

static uint16_t add_blob(struct text *blobs, const char *bytes, size_t size) {
    uint16_t offset = blobs->size;
    add_number(blobs, size, 1);
    text_add_bytes(blobs, bytes, size);
    return offset;
}

static void add_tables(struct text *tables, struct text *blobs) {
    enum { DOCUMENTS = 0x30, METHODS = 0x31, CUSTOM = 0x37, OF_MODULE = 1 << 5 | 7, OF_DOCUMENT = 1 << 5 | 22 };
    ADD_BLOB(blobs, "");
    char parts[] = {'/', 0, (char)ADD_BLOB(blobs, "a.cs")};
    uint16_t name = add_blob(blobs, parts, sizeof parts);
    uint16_t checksum = ADD_BLOB(blobs, "0123456789abcdef0123456789abcdef");
    uint16_t points = ADD_BLOB(blobs, "\0\0\0\5\12\1\4\1\2\2\0\3\0\0");
    uint16_t points_with_documents = ADD_BLOB(blobs, "\0\1\0\1\0\x81\0\1\0\1\6\0\3\x7F\0");
    uint16_t link = ADD_BLOB(blobs, "{\"documents\":{\"/*\":\"https://source.test/*\"}}");
    uint16_t deflated = ADD_BLOB(blobs, "\2\0\0\0\1\2\0\xFD\xFF{}");
    const uint32_t counts[] = {1, 2, 2};
    const uint16_t document[] = {name, SHA256_ALGORITHM, checksum, 0};
    const uint16_t methods[] = {1, points, 0, points_with_documents};
    const uint16_t custom[] = {OF_MODULE, SOURCE_LINK_KIND, link, OF_DOCUMENT, EMBEDDED_SOURCE_KIND, deflated};
    text_add_bytes(tables, "\0\0\0\0\2\0\0\1", 8);
    add_number(tables, UINT64_C(1) << DOCUMENTS | UINT64_C(1) << METHODS | UINT64_C(1) << CUSTOM, 8);
    add_number(tables, 0, 8);
    text_add_bytes(tables, counts, sizeof counts);
    text_add_bytes(tables, document, sizeof document);
    text_add_bytes(tables, methods, sizeof methods);
    text_add_bytes(tables, custom, sizeof custom);
}

void write_seeds(struct arena *arena) {
    enum { PDB, TABLES, BLOBS, GUIDS, STREAM_COUNT, HEADER_SIZE = 32 + 16 * STREAM_COUNT - 4 };
    static const char names[STREAM_COUNT][8] = {"#Pdb", "#~", "#Blob", "#GUID"};
    struct text streams[STREAM_COUNT] = {{arena}, {arena}, {arena}, {arena}}, file = {arena};
    text_add_bytes(&streams[PDB], "the twenty byte name\0\0\0\0\x40\0\0\0\0\0\0\0\2\0\0\0", 36);
    add_tables(&streams[TABLES], &streams[BLOBS]);
    text_add_bytes(&streams[GUIDS], guids, sizeof guids);
    text_add_bytes(&file, "BSJB\1\0\1\0\0\0\0\0\14\0\0\0PDB v1.0\0\0\0\0\0\0\4\0", 32);
    for (size_t i = 0, offset = HEADER_SIZE; i < STREAM_COUNT; offset += streams[i++].size) {
        add_number(&file, offset, 4);
        add_number(&file, streams[i].size, 4);
        text_add_bytes(&file, names[i], strlen(names[i]) / 4 * 4 + 4);
    }
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        text_add_bytes(&file, streams[i].chars, streams[i].size);
    }
    add_seed((struct bytes){(const uint8_t *)file.chars, file.size});
}

void fuzz(struct arena *arena, struct bytes input) {
    read_symbol_file(arena, input);
}
