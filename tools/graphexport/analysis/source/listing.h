/* What a trace knows of one kernel's code: its lines, their samples and who launched it. */
#ifndef GRAPHEXPORT_ANALYSIS_SOURCE_LISTING_H
#define GRAPHEXPORT_ANALYSIS_SOURCE_LISTING_H

#include "analysis/source/kernels.h"

/* A line, reached through one chain of inlined calls. Its sums include what is inlined at it. */
struct listing_frame {
    const char *file, *text, *inlined;
    int64_t line;
    int64_t code_bytes, samples;
    int depth;                                          /* 0 in the kernel itself */
    struct listing_frame *caller, *first_callee, *next; /* siblings are by file and line */
};

struct stall {
    const char *reason;
    int64_t samples;
};

/* The samples of a line's own instructions, wherever it is inlined. */
struct hot_line {
    const char *file, *text; /* `file` is NULL for instructions with no line */
    int64_t line, samples;
    struct stall *stalls; /* the most frequent first */
    size_t stall_count, stall_capacity;
};

struct call_site {
    const char *function, *file;
    int64_t line;
};

/* What is not known is NULL or UNKNOWN, as in trace/trace.h. */
struct listing {
    struct kernel_use use;
    int64_t code_bytes, samples;
    const char *why_no_lines; /* with the remedy; NULL if it has lines */

    struct listing_frame *frames, *first_frame;
    struct hot_line *hot_lines; /* the hottest first */
    struct call_site *call_sites;
    size_t frame_count, hot_line_count, call_site_count;
    struct arena arena;
};

/* Call listing_free() also after a failure. */
bool listing_load(struct listing *listing, const struct trace *trace, struct kernel_use use,
                  struct error *err);
void listing_free(struct listing *listing);

/* The PTX of the kernel's module, which the caller frees. NULL if the trace has none. */
char *ptx_load(const struct trace *trace, const struct function *function, struct error *err);

/* The frame after `frame` in a walk of the tree that leaves out those from `depth` on; 0 is all. */
const struct listing_frame *listing_next(const struct listing_frame *frame, int depth);

#endif
