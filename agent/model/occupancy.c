#include "model/occupancy.h"

enum {
    WARP_THREADS = 32,
    REGISTER_FILES = 4,   /* a multiprocessor's registers are split among its schedulers */
    REGISTER_GRAIN = 256, /* of a warp */
};

static int64_t round_up(int64_t value, int64_t grain)
{
    return (value + grain - 1) / grain * grain;
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

double occupancy_of(const struct device_facts *device, const struct launch_shape *shape,
                    const struct kernel_usage *usage)
{
    int64_t max_warps = device->max_threads / WARP_THREADS;
    double threads = (double)shape->block[0] * shape->block[1] * shape->block[2];
    if (max_warps <= 0 || device->max_blocks <= 0 || threads < 1 || threads > device->max_threads)
        return -1;
    int64_t warps = round_up((int64_t)threads, WARP_THREADS) / WARP_THREADS;
    int64_t blocks = smaller(device->max_blocks, max_warps / warps);

    int64_t warp_registers = round_up((int64_t)usage->registers * WARP_THREADS, REGISTER_GRAIN);
    if (warp_registers)
        blocks = smaller(blocks, device->max_registers / REGISTER_FILES / warp_registers *
                                     REGISTER_FILES / warps);

    int64_t shared_bytes = round_up((int64_t)usage->static_shared_bytes +
                                        shape->dynamic_shared_bytes + device->reserved_shared_bytes,
                                    device->compute_major >= 8 ? 128 : 256);
    if (shared_bytes > 0)
        blocks = smaller(blocks, device->max_shared_bytes / shared_bytes);
    return (double)(blocks * warps) / (double)max_warps;
}
