// Where code was, and the stacks that ran it.
#pragma once

#include "base/guid.h"
#include "trace/table.h"

struct pdb_reference {
    struct guid guid; // for an old NB10 file, the signature is in the first four bytes
    uint32_t age;
    text_id path; // as the linker wrote it, often with a folder; 0 if the trace names no PDB
    bool is_portable;
    bool is_nb10;
    uint8_t reserved[2];
};

// One binary, however many processes loaded it. Row 0 is named "?".
struct module {
    text_id name; // "ntdll", "afd.sys"
    text_id path; // with a drive letter where the trace maps one
    text_id file_version;
    text_id product;
    text_id company;
    uint32_t size;      // SizeOfImage, or 0 for an assembly known only from the .NET runtime
    uint32_t timestamp; // TimeDateStamp
    uint32_t checksum;
    struct pdb_reference pdb;    // names the module's own addresses
    struct pdb_reference il_pdb; // managed source lines
    bool is_kernel;
    uint8_t reserved[3];
};

// One mapping of a module into a process, in the order in which the trace first mentions them.
struct image {
    int64_t load_ns;   // 0 if it is known only from a rundown or its unload
    int64_t unload_ns; // TIME_LIMIT_NS if it stayed
    uint64_t base;
    uint64_t size;
    uint32_t module;
    uint32_t process;
    uint32_t load_event; // NO_ROW unless a real load was recorded. Real loads are in time order
    uint32_t reserved;
};

// One body of a .NET method, named by the runtime's events.
struct method {
    uint64_t address;
    uint32_t size;
    uint32_t module;
    uint32_t token;
    text_id name;                              // "Namespace.Type.Method(argument types)"
    uint32_t first_il_offset, il_offset_count; // in `il_offsets`
};

// In each method, sorted by `native`. An `il` of 0xFFFFFFFD or more marks a prolog, an epilog or no mapping.
struct il_offset {
    uint32_t native;
    uint32_t il;
};

// One distinct code address. Row 0 is every address that nothing in the trace covers.
struct frame {
    uint32_t module;
    uint32_t method; // 0 for native code
    uint32_t offset; // from the start of the method if there is one, else from the module's base
};

// A run of frame numbers in `part_frames`, leaf first. Row 0 is empty.
struct stack_part {
    uint32_t first;
    uint32_t count;
};

// PART_OWN is the event's own address (the sampled one, or a DPC's or an interrupt's routine) where the recorded stack
// is missing or does not begin with it.
enum { PART_OWN, PART_KERNEL, PART_USER, PARTS_PER_STACK };

// The frames of its parts in order, leaf first. Every stack has at least one, and at most STACK_MAX_DEPTH.
// Two stacks may hold the same frames, as when two processes run the same code.
struct stack {
    uint32_t parts[PARTS_PER_STACK];
};

enum {
    STACK_NONE = 0,          // the one frame "?!?"
    STACK_STILL_WAITING = 1, // the one frame "[Still waiting]!?", for a wait that never ended
    FRAME_UNKNOWN = 0,
    FRAME_STILL_WAITING = 1,
    MODULE_UNKNOWN = 0,
    MODULE_STILL_WAITING = 1, // real modules follow
    PART_MAX_DEPTH = 1024,    // deeper parts lose their outermost frames, as Windows' own cap does
    STACK_MAX_DEPTH = 2 * PART_MAX_DEPTH + 1,
};

// Who owned a range of addresses for a time, both ends included. Sorted by process, images before methods, start and
// then time. Process 0 is the kernel's space.
struct region {
    uint64_t start, end;
    uint64_t reach; // the highest `end` of this row and the earlier ones in its list
    int64_t from_ns, until_ns;
    uint32_t process;
    uint32_t module;
    uint32_t method;
    uint32_t reserved;
};

#define CODE_TABLES(X)                \
    X(struct module, modules)         \
    X(struct image, images)           \
    X(struct method, methods)         \
    X(struct il_offset, il_offsets)   \
    X(struct region, regions)         \
    X(struct frame, frames)           \
    X(uint32_t, part_frames)          \
    X(struct stack_part, stack_parts) \
    X(struct stack, stacks)
