// Writes a trace of one process from a list, for programs whose addresses are known only once they are built.
// Usage: listed_trace OUT.etl < LIST, where the fields of a line are split by tabs, and numbers are decimal:
//   image    PATH  SIZE  TIMESTAMP  PDB-PATH  GUID  AGE
//   counter  NUMBER  NAME
//   samples  COUNT  COUNTER  STACK     with 0 for the timer, and a stack as in etl_builder.h
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "synth/kernel_events.h"

enum { PID = 100, TID = 104, MAX_FIELDS = 7, MAX_LINE_SIZE = 65536, SAMPLE_EVERY_US = 1000 };

static size_t split(char *line, const char *fields[MAX_FIELDS]) {
    size_t count = 0;
    line[strcspn(line, "\r\n")] = '\0';
    while (line && count < MAX_FIELDS) {
        fields[count++] = line;
        line = strchr(line, '\t');
        if (line) {
            *line++ = '\0';
        }
    }
    return count;
}

static uint32_t number(const char *text) {
    return (uint32_t)strtoul(text, NULL, 10);
}

static void add_line(struct etl_builder *etl, char *line, int64_t *us) {
    const char *fields[MAX_FIELDS] = {""};
    size_t count = split(line, fields);
    struct guid guid;
    if (count == 7 && strcmp(fields[0], "image") == 0 && guid_parse(fields[5], &guid)) {
        etl_add_image(etl, (struct etl_image){PID, fields[1], .size = number(fields[2]), .timestamp = number(fields[3]),
                                              .pdb_path = fields[4], .pdb_guid = guid, .pdb_age = number(fields[6])});
    } else if (count == 3 && strcmp(fields[0], "counter") == 0) {
        etl_add_sample_interval(etl, (struct etl_sample_interval){0, number(fields[1]), 65536, fields[2]});
    } else if (count == 4 && strcmp(fields[0], "samples") == 0) {
        for (uint32_t i = number(fields[1]); i > 0; i--) {
            *us += SAMPLE_EVERY_US;
            etl_add_sample(
                etl, (struct etl_sample){.us = *us, .tid = TID, .stack = fields[3], .counter = number(fields[2])});
        }
    } else {
        etl_refuse(etl, "A line that starts with \"%s\" is not understood.", fields[0]);
    }
}

int main(int argc, char **argv) {
    struct etl_builder *etl = argc == 2 ? etl_builder_create() : NULL;
    if (!etl) {
        (void)fputs("Usage: listed_trace OUT.etl < LIST\n", stderr);
        return 2;
    }
    etl_add_process(etl, (struct etl_process){PID, .name = "listed.exe"});
    etl_add_thread(etl, (struct etl_thread){PID, TID});
    static char line[MAX_LINE_SIZE];
    for (int64_t us = 0; fgets(line, sizeof line, stdin);) {
        add_line(etl, (char *)arena_string(etl_arena(etl), line), &us);
    }
    struct error err = {0};
    if (!etl_builder_save(etl, argv[1], &err)) {
        (void)fprintf(stderr, "%s\n", err.cause);
    }
    etl_builder_destroy(etl);
    return err.code != ERROR_CODE_NONE;
}
