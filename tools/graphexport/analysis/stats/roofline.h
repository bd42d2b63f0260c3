/* How near a scope that declares its FLOPs and bytes comes to what the device can do. */
#ifndef GRAPHEXPORT_ANALYSIS_STATS_ROOFLINE_H
#define GRAPHEXPORT_ANALYSIS_STATS_ROOFLINE_H

#include "trace/trace.h"

/* In the order of --precision's words. All but the first are dense rates of the tensor cores. */
enum precision {
    PRECISION_FLOAT32,
    PRECISION_TF32,
    PRECISION_FLOAT16,
    PRECISION_BFLOAT16,
    PRECISION_FLOAT8,
    PRECISION_COUNT,
};

struct peak {
    double per_s;     /* NAN if it is unknown */
    char source[160]; /* where it comes from, or how to supply it */
};

struct peaks {
    struct peak flops, bytes;
};

/* Of the busiest device. A peak that is given, rather than NAN, is taken as it is. */
struct peaks peaks_find(const struct trace *trace, enum precision precision, double flops_per_s,
                        double bytes_per_s);

/* Each is NAN, or NULL, where what it needs is unknown. */
struct roofline_point {
    double flops_per_s, bytes_per_s, flops_per_byte;
    const char *bound; /* "compute" or "memory": the limit that the scope is nearer to */
    double roof_share; /* the least time that this limit allows, over the measured time */
};

struct roofline_point roofline_place(const struct peaks *peaks, double flops, double bytes,
                                     double duration_ns);

#endif
