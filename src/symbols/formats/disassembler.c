#include "symbols/formats/disassembler.h"

#include <capstone.h>
#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"
#include "symbols/formats/pe.h"

struct disassembler {
    csh handle;
    cs_insn *decoded;
    bool is_arm;
};

// Capstone fills global tables on first use, with no lock of its own.
static pthread_mutex_t capstone_lock = PTHREAD_MUTEX_INITIALIZER;

struct disassembler *disassembler_create(uint16_t machine, struct error *err) {
    if (machine != PE_MACHINE_X86 && machine != PE_MACHINE_X64 && machine != PE_MACHINE_ARM64) {
        error_set(err, ERROR_CODE_BAD_SYMBOLS, "The binary is for machine 0x%X, which is not x86, x64 or ARM64.",
                  machine);
        error_suggest(err, "Use source_lines, which needs only the PDB.");
        return NULL;
    }
    struct disassembler *disassembler = memory_alloc(sizeof *disassembler);
    cs_mode mode = machine == PE_MACHINE_X86 ? CS_MODE_32 : machine == PE_MACHINE_X64 ? CS_MODE_64 : CS_MODE_ARM;
    pthread_mutex_lock(&capstone_lock);
    if (disassembler &&
        cs_open(mode == CS_MODE_ARM ? CS_ARCH_ARM64 : CS_ARCH_X86, mode, &disassembler->handle) == CS_ERR_OK) {
        disassembler->is_arm = mode == CS_MODE_ARM;
        cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
        disassembler->decoded = cs_malloc(disassembler->handle);
    }
    pthread_mutex_unlock(&capstone_lock);
    if (!disassembler || !disassembler->decoded) {
        disassembler_destroy(disassembler);
        error_set_out_of_memory(err);
        return NULL;
    }
    return disassembler;
}

void disassembler_destroy(struct disassembler *disassembler) {
    if (disassembler && disassembler->decoded) {
        cs_free(disassembler->decoded, 1);
    }
    if (disassembler && disassembler->handle) {
        cs_close(&disassembler->handle);
    }
    memory_free(disassembler);
}

static void describe_x86(const struct disassembler *disassembler, struct instruction *instruction) {
    const cs_insn *decoded = disassembler->decoded;
    const cs_x86 *detail = &decoded->detail->x86;
    instruction->is_call = decoded->id == X86_INS_CALL;
    instruction->is_jump = cs_insn_group(disassembler->handle, decoded, CS_GRP_JUMP);
    instruction->ends_flow = decoded->id == X86_INS_RET || decoded->id == X86_INS_JMP || decoded->id == X86_INS_INT3 ||
                             decoded->id == X86_INS_UD2;
    if ((instruction->is_call || instruction->is_jump) && detail->op_count && detail->operands[0].type == X86_OP_IMM) {
        instruction->target = (uint32_t)detail->operands[0].imm;
    }
}

static void describe_arm(const struct disassembler *disassembler, struct instruction *instruction) {
    const cs_insn *decoded = disassembler->decoded;
    const cs_arm64 *detail = &decoded->detail->arm64;
    instruction->is_call = decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR;
    instruction->is_jump = !instruction->is_call && cs_insn_group(disassembler->handle, decoded, CS_GRP_JUMP);
    instruction->ends_flow = decoded->id == ARM64_INS_RET || decoded->id == ARM64_INS_BR ||
                             decoded->id == ARM64_INS_BRK || strcmp(decoded->mnemonic, "b") == 0;
    const cs_arm64_op *last = detail->op_count ? &detail->operands[detail->op_count - 1] : NULL;
    if ((instruction->is_call || instruction->is_jump) && last && last->type == ARM64_OP_IMM) {
        instruction->target = (uint32_t)last->imm;
    }
}

bool disassembler_next(struct disassembler *disassembler, struct bytes *code, uint32_t *address,
                       struct instruction *instruction) {
    if (!code->size) {
        return false;
    }
    *instruction = (struct instruction){.address = *address, .bytes.data = code->data};
    struct bytes rest = *code;
    uint64_t next = *address;
    const cs_insn *decoded = disassembler->decoded;
    pthread_mutex_lock(&capstone_lock);
    bool is_known = cs_disasm_iter(disassembler->handle, &rest.data, &rest.size, &next, disassembler->decoded);
    pthread_mutex_unlock(&capstone_lock);
    if (is_known) {
        instruction->bytes.size = decoded->size;
        snprintf(instruction->text, sizeof instruction->text, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
                 decoded->op_str);
        (disassembler->is_arm ? describe_arm : describe_x86)(disassembler, instruction);
    } else {
        instruction->bytes.size = MIN(code->size, disassembler->is_arm ? 4 : 1);
        snprintf(instruction->text, sizeof instruction->text, "(data)");
    }
    code->data += instruction->bytes.size;
    code->size -= instruction->bytes.size;
    *address += instruction->bytes.size;
    return true;
}
