/* What a trace knows of one kernel's code: its lines, their samples and who launched it. */
#ifndef GRAPHEXPORT_ANALYSIS_SOURCE_LISTING_H
#define GRAPHEXPORT_ANALYSIS_SOURCE_LISTING_H

#include "base/json.h"
#include "base/output.h"
#include "model/step/step.h"
#include "trace/trace.h"

/* A kernel and the sums over its selected nodes. */
struct kernel_use {
    const struct function *function;
    int64_t node_count, run_count, total_ns;
    enum timing timing;
    bool estimated;        /* total_ns is scaled up from the runs that were measured */
    int64_t untimed_count; /* runs that total_ns leaves out, as their nodes were never measured */
    bool has_uncounted;    /* both sums leave out a conditional's body, whose runs are unknown */
};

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

/* The frame after `frame` in a walk of the tree that leaves out those from `depth` on; 0 is all. */
const struct listing_frame *listing_next(const struct listing_frame *frame, int depth);

void listing_write(const struct output *output, const struct listing *listing, int depth);
void listing_write_table(const struct output *output, const struct kernel_use *uses, size_t count);

/* Each returns a new reference. */
json_t *listing_json(const struct listing *listing, int depth);
json_t *kernel_use_json(const struct kernel_use *use);

#endif
