#include "cmd/peaks.h"

static const struct measure_type flops_type = {
    (const struct unit[]){{"", 1e12},
                          {"G GFLOPS GFLOP/s", 1e9},
                          {"T TFLOPS TFLOP/s", 1e12},
                          {"P PFLOPS PFLOP/s", 1e15},
                          {0}},
    1e6, 1e21, "a positive number of TFLOP/s, such as 67 or 1.2PFLOPS"};
static const struct measure_type bandwidth_type = {
    (const struct unit[]){{"", 1e9}, {"G GB GB/s GBps", 1e9}, {"T TB TB/s TBps", 1e12}, {0}}, 1e3,
    1e18, "a positive number of GB/s, such as 3350 or 3.35TB/s"};

bool peaks_read(struct peaks *peaks, const struct invocation *invocation, struct error *err)
{
    int precision = PRECISION_FLOAT32;
    double flops_per_s = NAN, bytes_per_s = NAN;
    const struct arguments *arguments = &invocation->arguments;
    if (!argument_choice(arguments, "precision", &precision, err) ||
        !argument_real(arguments, "peak-tflops", &flops_type, &flops_per_s, err) ||
        !argument_real(arguments, "peak-gbps", &bandwidth_type, &bytes_per_s, err))
        return false;
    *peaks = peaks_find(invocation->trace, (enum precision)precision, flops_per_s, bytes_per_s);
    return true;
}
