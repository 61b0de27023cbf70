// Machine code as text, for x86, x64 and ARM64. One thread uses a disassembler.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct disassembler;

struct instruction {
    uint32_t address;
    struct bytes bytes;
    char text[200];
    uint32_t target; // of a direct jump or call, else 0
    bool is_jump, is_call;
    bool ends_flow; // the next instruction does not follow from it
};

// `machine` is a PE file's.
MUST_USE struct disassembler *disassembler_create(uint16_t machine, struct error *err);
void disassembler_destroy(struct disassembler *disassembler);

// Takes one instruction from `code`, and advances `address`. Bytes that are none come as data. False at the end.
bool disassembler_next(struct disassembler *disassembler, struct bytes *code, uint32_t *address,
                       struct instruction *instruction);
