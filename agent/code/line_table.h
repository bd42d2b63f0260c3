/* Where each instruction of one function of a cubin came from. */
#ifndef AGENT_CODE_LINE_TABLE_H
#define AGENT_CODE_LINE_TABLE_H

#include "code/cubin.h"

struct source_file {
    char *path;
    uint64_t size_bytes; /* when it was compiled; 0 if unknown */
};

/* A source line, reached through one chain of inlined calls. */
struct source_frame {
    uint32_t file;  /* index into `files` */
    uint32_t line;  /* 0 if the compiler gave none */
    int32_t caller; /* the index of the frame that it is inlined at, below its own; or -1 */
    char *function; /* the inlined function's symbol; NULL if not inlined, or unknown */
};

struct code_range {
    uint32_t start, end; /* offsets in the function's section; `end` is excluded */
    uint32_t frame;      /* index into `frames`; never one without a line */
};

/* Owns all that it points to. Ranges are in order and do not overlap. */
struct line_table {
    struct source_file *files;
    struct source_frame *frames;
    struct code_range *ranges;
    size_t file_count, frame_count, range_count;
    uint32_t definition; /* the frame at which the function starts */
};

/* The table of the code in `section`. On failure it is empty. */
enum code_status line_table_read(struct line_table *table, const struct cubin *cubin,
                                 uint32_t section);
void line_table_release(struct line_table *table);

#endif
