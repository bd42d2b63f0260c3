/* The least time that the device allows a piece of work: the one place that says what is physical.
 * It knows only the FLOPs and bytes that scopes declare through the C API. */
#ifndef GRAPHEXPORT_ANALYSIS_HEADROOM_LEAST_TIME_H
#define GRAPHEXPORT_ANALYSIS_HEADROOM_LEAST_TIME_H

#include "analysis/stats/roofline.h"
#include "model/step/forecast/forecast.h"

struct least_time {
    double ns;                /* at most its busy time; NAN if nothing tells */
    double roof_share;        /* that over its busy time */
    const struct node *scope; /* that declared it */
};

/* In the order of the forecast's work. The caller frees it. */
struct least_time *least_times_create(const struct forecast *forecast, const struct peaks *peaks);

#endif
