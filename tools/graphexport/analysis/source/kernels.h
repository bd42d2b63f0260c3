/* The kernels that a selection launches, and those of them that a user names. */
#ifndef GRAPHEXPORT_ANALYSIS_SOURCE_KERNELS_H
#define GRAPHEXPORT_ANALYSIS_SOURCE_KERNELS_H

#include "model/step/profile.h"

/* A kernel and the sums over its selected nodes: in the whole run, or in the steady steps. */
struct kernel_use {
    const struct function *function;
    int64_t node_count, run_count, total_ns;
    enum timing timing;
    bool estimated;        /* total_ns is scaled up from the runs that were measured */
    int64_t untimed_count; /* runs that total_ns leaves out, as their nodes were never measured */
    bool has_uncounted;    /* both sums leave out a conditional's body, whose runs are unknown */
};

struct kernel_list {
    const struct step_profile *profile; /* of those steps; NULL for the whole run */
    struct kernel_use *uses;            /* the slowest first */
    size_t count;
};

/* `pattern` is a name, a glob or a code hash or, if no kernel has such, a part of a name; NULL
 * takes all. Fails if it matches none. `profile` may be NULL. Call kernel_list_free() in any case.
 */
bool kernel_list_find(struct kernel_list *list, const struct trace *trace,
                      const struct step_profile *profile, const struct selection *selection,
                      const char *pattern, struct error *err);

void kernel_list_free(struct kernel_list *list);

#endif
