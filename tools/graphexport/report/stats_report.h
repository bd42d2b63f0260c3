/* The figures of `graphexport stats`, as text and as JSON. */
#ifndef GRAPHEXPORT_REPORT_STATS_REPORT_H
#define GRAPHEXPORT_REPORT_STATS_REPORT_H

#include "analysis/stats/roofline.h"
#include "analysis/stats/samples.h"
#include "base/output.h"

enum {
    MAX_QUANTILES = 32
};

struct stats_report {
    struct sampling sampling;
    struct samples samples;
    struct peaks peaks;
    double quantiles[MAX_QUANTILES]; /* each from 0 to 1 */
    size_t quantile_count;
};

void stats_write(const struct stats_report *report, const struct output *output);

/* A new object. docs/where-time-goes.md has its keys. */
json_t *stats_json(const struct stats_report *report);

#endif
