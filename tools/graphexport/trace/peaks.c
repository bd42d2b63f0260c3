#include "trace/peaks.h"

#include "common/text.h"
#include "trace/selection.h"

#include <inttypes.h>

/* Operations per multiprocessor and clock, with a fused multiply-add as two and sums in float32; 0
 * if unknown. The first row that fits holds, as some products have slower tensor cores. */
static const struct architecture {
    int major, minor;
    const char *product; /* a glob of the device's name */
    int flops[PRECISION_COUNT];
} architectures[] = {
    {7, 0, "*", {128, 0, 1024, 0, 0, 0, 64}}, /* V100 */
    {7, 5, "*GTX*", {128, 0, 0, 0, 0, 0, 4}}, /* Turing */
    {7, 5, "*GeForce*", {128, 0, 512, 0, 0, 2048, 4}},
    {7, 5, "*", {128, 0, 1024, 0, 0, 2048, 4}},
    {8, 0, "*", {128, 1024, 2048, 2048, 0, 4096, 128}},    /* A100 */
    {8, 6, "*GeForce*", {256, 256, 512, 512, 0, 2048, 4}}, /* other Ampere */
    {8, 6, "*A10G", {256, 256, 512, 512, 0, 1024, 4}},
    {8, 6, "*", {256, 512, 1024, 1024, 0, 2048, 4}},
    {8, 7, "*", {256}},                                       /* Orin */
    {8, 9, "*GeForce*", {256, 256, 512, 512, 1024, 2048, 4}}, /* Ada */
    {8, 9, "*L40", {256, 256, 512, 512, 1024, 1024, 4}},
    {8, 9, "*", {256, 512, 1024, 1024, 2048, 2048, 4}},
    {9, 0, "*H20", {256, 512, 1024, 1024, 2048, 2048}}, /* Hopper */
    {9, 0, "*H20-*", {256, 512, 1024, 1024, 2048, 2048}},
    {9, 0, "*", {256, 2048, 4096, 4096, 8192, 8192, 256}},
    {10, 0, "*", {256, 4096, 8192, 8192, 16384, 16384, 128}}, /* Blackwell, as are the rest */
    {10, 3, "*", {256, 4096, 8192, 8192, 16384}},
    {11, 0, "*", {256}},
    {12, 0, "*GeForce*", {256, 256, 512, 512, 1024, 2048, 4}},
    {12, 0, "*", {256, 512, 1024, 1024, 2048, 2048, 4}},
    {12, 1, "*", {256}},
};

static const struct {
    const char *name, *assumption;
} precisions[PRECISION_COUNT] = {
    [PRECISION_FLOAT32] = {"float32", "float32 without tensor cores"},
    [PRECISION_TF32] = {"tf32", "dense TF32 on tensor cores"},
    [PRECISION_FLOAT16] = {"float16", "dense float16 on tensor cores"},
    [PRECISION_BFLOAT16] = {"bfloat16", "dense bfloat16 on tensor cores"},
    [PRECISION_FLOAT8] = {"float8", "dense float8 on tensor cores"},
    [PRECISION_INT8] = {"int8", "dense int8 on tensor cores"},
    [PRECISION_FLOAT64] = {"float64", "float64"},
};

const char *precision_name(enum precision precision)
{
    return precisions[precision].name;
}

/* By its beginning, as in float8_e4m3. */
enum precision dtype_precision(const char *dtype)
{
    for (enum precision precision = 0; dtype && precision < PRECISION_COUNT; precision++)
        if (starts_with(dtype, precisions[precision].name))
            return precision;
    return PRECISION_COUNT;
}

enum precision declared_precision(const struct trace *trace)
{
    const struct peak_options *given = trace->peak_options;
    return given && given->precision < PRECISION_COUNT ? given->precision : PRECISION_FLOAT32;
}

const struct device *busiest_device(const struct trace *trace)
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
            architectures[i].minor == device->compute_minor &&
            glob_matches(architectures[i].product, device->name ? device->name : ""))
            return architectures[i].flops[precision];
    return 0;
}

static bool has_given_flops(const struct trace *trace, enum precision precision)
{
    const struct peak_options *given = trace->peak_options;
    return given && !isnan(given->flops_per_s) &&
           (given->precision == PRECISION_COUNT || given->precision == precision);
}

static bool has_given_bytes(const struct trace *trace)
{
    return trace->peak_options && !isnan(trace->peak_options->bytes_per_s);
}

double peak_flops_per_s(const struct trace *trace, const struct device *device,
                        enum precision precision)
{
    if (has_given_flops(trace, precision))
        return trace->peak_options->flops_per_s;
    int flops = device && precision < PRECISION_COUNT ? flops_per_clock(device, precision) : 0;
    if (flops == 0 || device->multiprocessors <= 0 || device->clock_khz <= 0)
        return NAN;
    return flops * (double)device->multiprocessors * (double)device->clock_khz * 1e3;
}

double peak_bytes_per_s(const struct trace *trace, const struct device *device)
{
    if (has_given_bytes(trace))
        return trace->peak_options->bytes_per_s;
    if (!device || device->memory_clock_khz <= 0 || device->memory_bus_bits <= 0)
        return NAN;
    return 2 * (double)device->memory_clock_khz * 1e3 * (double)device->memory_bus_bits / 8;
}

struct strbuf peak_flops_source(const struct trace *trace, const struct device *device,
                                enum precision precision)
{
    struct strbuf source = {""};
    if (has_given_flops(trace, precision))
        strbuf_join(&source, "as given");
    else if (isnan(peak_flops_per_s(trace, device, precision)))
        strbuf_join(&source, "give it with --peak-tflops");
    else
        strbuf_join(&source, "assuming %s at %" PRId64 " MHz", precisions[precision].assumption,
                    device->clock_khz / 1000);
    return source;
}

const char *peak_bytes_source(const struct trace *trace, const struct device *device)
{
    if (has_given_bytes(trace))
        return "as given";
    return isnan(peak_bytes_per_s(trace, device)) ? "give it with --peak-gbps"
                                                  : "from the memory's clock and bus width";
}
