// The languages inside a PDB: decorated names, the source server's stream and Source Link.
#include "base/utf8.h"
#include "fuzz/fuzzing.h"
#include "symbols/formats/demangle.h"
#include "symbols/formats/table_builder.h"
#include "symbols/source/locators.h"

void write_seeds(UNUSED struct arena *arena) {
    add_text_seed("_f@8");
    add_text_seed("??0?$Box@H@geometry@@QEAA@$$QEAU01@@Z");
    add_text_seed("??_R1A@?0A@EA@Box@?A0x1234@@8");
    add_text_seed("??__Ex@?1??f@@YAXXZ@YAXXZ");
    add_text_seed("??$f@$$BY00Q6AXPB_W@Z@?$g@P8k@@EAAXV?$h@H$0BA@$1?x@@3HA@n@@@Z@?1??k@@YAXXZ@QAAXAAY00Q6AX0@Z@Z");
    add_text_seed("SRCSRV: variables\r\nROOT=https://source.test\r\nSRCSRVTRG=%fnvar%(%var2%)/%fnfile%(%var1%)%%\r\n"
                  "SRCSRVCMD=get %fnbksl%(%targ%/a)\r\nSRCSRV: source files\r\nC:\\src\\a.c*ROOT*base64.b64decode\r\n");
    add_text_seed(
        "{\"documents\":{\"C:\\\\*\":\"https://source.test/*?raw\",\"c:\\\\SRC\\\\a.c\":\"https://b.test\"}}");
}

void fuzz(struct arena *arena, struct bytes input) {
    const char *file = "C:\\src\\a.c";
    struct symbol_table *table = symbol_table_create(&(struct error){0});
    REQUIRE(table);
    uint32_t offset = symbol_table_add_text(table, input);
    ARRAY_PUSH(&table->arena, &table->source_links, offset);
    const char *text = symbol_table_text(table, offset);
    const char *name = demangle(arena, text, input.size % 2);
    REQUIRE((*name || !*text) && utf8_is_valid(name, strlen(name)));
    (void)source_link_url(arena, table, file);
    (void)source_server_find(arena, text, file);
    symbol_table_release(table);
}
