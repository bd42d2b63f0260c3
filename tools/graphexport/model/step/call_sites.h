/* The program's own line behind a launch or a host call, as --stacks recorded it. */
#ifndef GRAPHEXPORT_MODEL_STEP_CALL_SITES_H
#define GRAPHEXPORT_MODEL_STEP_CALL_SITES_H

#include "trace/trace.h"

struct source_line {
    const char *file; /* NULL if unknown; needs escaping */
    int64_t line;
};

/* By node index: the innermost caller that lies in no installed package or system header, or else
 * the outermost that has a file. For a `function` node, its own. It is never in our PyTorch hook.
 * All of it is in `arena`. NULL on failure. */
const struct source_line *source_lines_load(const struct trace *trace, struct arena *arena,
                                            struct error *err);

#endif
