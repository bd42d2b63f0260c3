#include "analysis/stats/roofline.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Operations per multiprocessor and clock, with a fused multiply-add as two; 0 if unknown. Tensor
 * rates are listed only where all products of that compute capability share them. */
static const struct architecture {
    int major, minor;
    int flops[PRECISION_COUNT];
} architectures[] = {
    {7, 0, {128, 0, 1024}},                /* V100 */
    {7, 5, {128}},                         /* Turing */
    {8, 0, {128, 1024, 2048, 2048}},       /* A100 */
    {8, 6, {256}},                         /* other Ampere */
    {8, 7, {256}},                         /* Orin */
    {8, 9, {256}},                         /* Ada */
    {9, 0, {256, 2048, 4096, 4096, 8192}}, /* Hopper */
    {10, 0, {256}},                        /* Blackwell, as are the rest */
    {10, 3, {256}},
    {11, 0, {256}},
    {12, 0, {256}},
    {12, 1, {256}},
};

static const char *const assumptions[PRECISION_COUNT] = {
    [PRECISION_FLOAT32] = "float32 without tensor cores",
    [PRECISION_TF32] = "dense TF32 on tensor cores",
    [PRECISION_FLOAT16] = "dense float16 on tensor cores",
    [PRECISION_BFLOAT16] = "dense bfloat16 on tensor cores",
    [PRECISION_FLOAT8] = "dense float8 on tensor cores",
};

static const struct device *busiest_device(const struct trace *trace)
{
    const struct device *busiest = NULL;
    for (size_t i = 0; i < trace->device_count; i++)
        if (!busiest || trace->devices[i].busy_ns > busiest->busy_ns)
            busiest = &trace->devices[i];
    return busiest;
}

static int flops_per_clock(const struct device *device, enum precision precision)
{
    for (size_t i = 0; i < ARRAY_COUNT(architectures); i++)
        if (architectures[i].major == device->compute_major &&
            architectures[i].minor == device->compute_minor)
            return architectures[i].flops[precision];
    return 0;
}

static struct peak compute_peak(const struct device *device, enum precision precision)
{
    int flops = device ? flops_per_clock(device, precision) : 0;
    if (flops == 0 || device->multiprocessors <= 0 || device->clock_khz <= 0)
        return (struct peak){NAN, "give it with --peak-tflops"};
    struct peak peak = {.per_s = flops * (double)device->multiprocessors *
                                 (double)device->clock_khz * 1e3};
    snprintf(peak.source, sizeof peak.source, "assuming %s at %" PRId64 " MHz",
             assumptions[precision], device->clock_khz / 1000);
    return peak;
}

static struct peak memory_peak(const struct device *device)
{
    if (!device || device->memory_clock_khz <= 0 || device->memory_bus_bits <= 0)
        return (struct peak){NAN, "give it with --peak-gbps"};
    return (struct peak){2 * (double)device->memory_clock_khz * 1e3 *
                             (double)device->memory_bus_bits / 8,
                         "from the memory's clock and bus width"};
}

struct peaks peaks_find(const struct trace *trace, enum precision precision, double flops_per_s,
                        double bytes_per_s)
{
    const struct device *device = busiest_device(trace);
    return (struct peaks){
        .flops = isnan(flops_per_s) ? compute_peak(device, precision)
                                    : (struct peak){flops_per_s, "as given"},
        .bytes = isnan(bytes_per_s) ? memory_peak(device) : (struct peak){bytes_per_s, "as given"},
    };
}

struct roofline_point roofline_place(const struct peaks *peaks, double flops, double bytes,
                                     double duration_ns)
{
    double seconds = duration_ns > 0 ? duration_ns / 1e9 : NAN;
    struct roofline_point point = {flops / seconds, bytes / seconds, flops / bytes, NULL, NAN};
    double compute_share = point.flops_per_s / peaks->flops.per_s;
    double memory_share = point.bytes_per_s / peaks->bytes.per_s;
    /* A declared amount whose peak is unknown might be the limit. */
    if (isnan(compute_share) != isnan(flops) || isnan(memory_share) != isnan(bytes))
        return point;
    point.roof_share = fmax(compute_share, memory_share);
    if (!isnan(point.roof_share))
        point.bound = point.roof_share == compute_share ? "compute" : "memory";
    return point;
}
