/* A mean over like steps, with what it takes to tell a change of it from noise.
 *
 * A kind's steps are cut into slices of consecutive steps. Jitter averages out within a slice, and
 * drift, as of a host that is shared, shows between the slices. */
#ifndef GRAPHEXPORT_ANALYSIS_DIFF_FIGURE_H
#define GRAPHEXPORT_ANALYSIS_DIFF_FIGURE_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MIN_SLICES = 3,
    MAX_SLICES = 12,
};

/* Each is NAN if it is unknown. Zeroed, it is the figure of what does not occur. */
struct figure {
    double mean;
    double median; /* of the slices' means */
    double noise;  /* three standard errors, estimated from their interquartile range */
};

/* Starts zeroed. */
struct slice_means {
    double values[MAX_SLICES];
    size_t count;
};

/* Skips NAN. */
void slice_means_add(struct slice_means *means, double value);

/* The noise of a mean of `count` values, at least MIN_SLICES, with this standard deviation. */
double deviation_noise(double deviation, size_t count);

/* With fewer than MIN_SLICES, the noise is unknown. Sorts the slices. */
struct figure figure_create(double mean, struct slice_means *means);

void figure_add(struct figure *sum, struct figure part, double factor);

struct shift {
    double delta, ratio; /* of the means; a ratio of 0.12 is 12% more */

    /* That of both, and any part of `delta` that the medians do not show, as that of a stall. */
    double noise;
};

struct shift figure_shift(struct figure before, struct figure after);

/* False if the noise is unknown. */
bool shift_exceeds_noise(struct shift shift);

#endif
