// File operations, minifilter calls, disk requests and hard faults are decoded together, since the same records name
// the files of all four.
#pragma once

#include "trace/io/object_names.h"
#include "trace/io/payload.h"

// The two ways to name a row's file. Until all records are read, the row's `file` is an index into `clues`.
struct file_clue {
    uint32_t tenancy;  // of the key
    text_id open_path; // of the object's latest open, or 0
};

struct disk_issue {
    uint32_t thread, process, stack;
};

struct file_decoding {
    struct decoding *job;
    struct object_names keys;
    ARRAY(struct file_clue) clues;
    struct file_reach reach;

    ARRAY(struct file_op) file_ops;
    struct map open_paths;  // file object -> text
    struct map pending_ops; // IRP -> row

    ARRAY(struct filter_call) filter_calls;
    struct map early_opens; // (IRP, file object) -> the clue of filter calls that ran ahead of their open's record

    ARRAY(struct disk_op) disk_ops;
    ARRAY(struct disk_issue) issues;
    struct map pending_issues;   // IRP -> issue
    struct map last_completions; // disk -> row

    ARRAY(struct hard_fault) hard_faults;
};

// For a file known by its key, its object or both; the other is 0.
uint32_t file_clue_add(struct file_decoding *state, uint64_t key, uint64_t object);

enum record_outcome decode_file_name(struct file_decoding *state, const struct decoded_record *record);
enum record_outcome decode_file_open(struct file_decoding *state, const struct decoded_record *record);
enum record_outcome decode_file_operation(struct file_decoding *state, const struct decoded_record *record);
enum record_outcome decode_file_operation_end(struct file_decoding *state, const struct decoded_record *record);
enum record_outcome decode_filter_call(struct file_decoding *state, const struct decoded_record *record);
enum record_outcome decode_disk_issue(struct file_decoding *state, const struct decoded_record *record);
enum record_outcome decode_disk_completion(struct file_decoding *state, const struct decoded_record *record);
enum record_outcome decode_hard_fault(struct file_decoding *state, const struct decoded_record *record);

enum {
    HOOK_DISK_READ = 0x010A,
    HOOK_DISK_WRITE,
    HOOK_DISK_READ_ISSUED,
    HOOK_DISK_WRITE_ISSUED,
    HOOK_DISK_FLUSH,
    HOOK_DISK_FLUSH_ISSUED,
    HOOK_HARD_FAULT = 0x0220,
    HOOK_FILE_NAME = 0x0400,
    HOOK_FILE_KEY_CREATED = 0x0420,
    HOOK_FILE_KEY_DELETED = 0x0423,
    HOOK_FILE_KEY_RUNDOWN,
    HOOK_FILE_OPEN = 0x0440,
    HOOK_FILE_CLEANUP,
    HOOK_FILE_CLOSE,
    HOOK_FILE_READ,
    HOOK_FILE_WRITE,
    HOOK_FILE_SET_INFO,
    HOOK_FILE_DELETE,
    HOOK_FILE_RENAME,
    HOOK_FILE_LIST,
    HOOK_FILE_FLUSH,
    HOOK_FILE_QUERY_INFO,
    HOOK_FILE_CONTROL,
    HOOK_FILE_OPERATION_END,
    HOOK_FILE_WATCH,
    HOOK_FILE_DELETE_PATH = 0x044F,
    HOOK_FILE_RENAME_PATH,
    HOOK_FILTER_PRE_OPERATION_END = 0x0462,
    HOOK_FILTER_POST_OPERATION_END,
};
