/* `headroom --what-if`: a step in which some scopes or kernels are faster, or gone. */
#ifndef GRAPHEXPORT_ANALYSIS_HEADROOM_WHAT_IF_H
#define GRAPHEXPORT_ANALYSIS_HEADROOM_WHAT_IF_H

#include "model/step/forecast/forecast.h"

/* A speed-up is of the GPU work that the glob matches, or of the host's time in a scope that has
 * none. What is gone costs neither any time. */
struct supposition {
    const char *glob;
    double speedup; /* positive; INFINITY if it is gone */

    /* Set by what_if_predict(), for a mean step. */
    double gpu_ns, host_ns; /* that it changes */
    double saves_ns;        /* by it alone; negative if the step gets slower */
};

struct what_if {
    struct supposition *items;
    size_t count;
    double wall_ns, saves_ns; /* with all of them */
};

/* Fails after an obstacle, and if a glob matches nothing in the step. */
bool what_if_predict(struct what_if *what_if, const struct forecast *forecast, struct error *err);

#endif
