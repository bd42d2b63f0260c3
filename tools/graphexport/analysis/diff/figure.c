#include "analysis/diff/figure.h"

#include <math.h>

/* The interquartile range of a normal distribution, in standard deviations. */
static const double normal_range = 1.349;

/* Less than this is rounding. */
static const double resolution_ns = 0.5;

void slice_means_add(struct slice_means *means, double value)
{
    if (!isnan(value) && means->count < MAX_SLICES)
        means->values[means->count++] = value;
}

static void means_sort(struct slice_means *means)
{
    for (size_t i = 1; i < means->count; i++) {
        double value = means->values[i];
        size_t slot = i;
        for (; slot > 0 && means->values[slot - 1] > value; slot--)
            means->values[slot] = means->values[slot - 1];
        means->values[slot] = value;
    }
}

static double quantile_of(const struct slice_means *sorted, double part)
{
    double position = part * (double)(sorted->count - 1);
    double below = sorted->values[(size_t)floor(position)];
    double above = sorted->values[(size_t)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

/* Counting two less makes up for how little a few values tell of their deviation. */
double deviation_noise(double deviation, size_t count)
{
    return 3 * deviation / sqrt((double)count - 2);
}

struct figure figure_create(double mean, struct slice_means *means)
{
    if (means->count < MIN_SLICES)
        return (struct figure){mean, mean, NAN};
    means_sort(means);
    double deviation = (quantile_of(means, 0.75) - quantile_of(means, 0.25)) / normal_range;
    return (struct figure){mean, quantile_of(means, 0.5), deviation_noise(deviation, means->count)};
}

void figure_add(struct figure *sum, struct figure part, double factor)
{
    sum->mean += factor * part.mean;
    sum->median += factor * part.median;
    sum->noise += factor * part.noise;
}

struct shift figure_shift(struct figure before, struct figure after)
{
    double delta = after.mean - before.mean;
    double unshown = copysign(1, delta) * (delta - (after.median - before.median));
    return (struct shift){
        .delta = delta,
        .ratio = before.mean > 0 ? delta / before.mean : NAN,
        .noise = hypot(before.noise, after.noise) + fmax(unshown, 0),
    };
}

bool shift_exceeds_noise(struct shift shift)
{
    return fabs(shift.delta) > shift.noise + resolution_ns;
}
