#include "suite.h"

#include "model/occupancy.h"

static const struct device_facts hopper = {
    .compute_major = 9,
    .max_threads = 2048,
    .max_blocks = 32,
    .max_registers = 65536,
    .max_shared_bytes = 228 << 10,
    .reserved_shared_bytes = 1024,
};

static const struct {
    uint32_t threads, registers, shared_bytes;
    int resident_warps;
} cases[] = {
    {256, 32, 0, 64},        /* nothing limits it */
    {32, 16, 0, 32},         /* the number of blocks does */
    {768, 16, 0, 48},        /* a third block does not fit */
    {256, 64, 0, 32},        /* registers */
    {128, 168, 0, 12},       /* registers, each scheduler's apart */
    {128, 32, 57 << 10, 12}, /* four would fit but for the reserved shared memory */
};

START_TEST(occupancy_is_set_by_the_scarcest_resource)
{
    struct launch_shape shape = {{1, 1, 1}, {cases[_i].threads, 1, 1}, cases[_i].shared_bytes};
    struct kernel_usage usage = {.registers = cases[_i].registers};
    ck_assert_double_eq(occupancy_of(&hopper, &shape, &usage), cases[_i].resident_warps / 64.0);
}
END_TEST

START_TEST(occupancy_is_unknown_without_the_devices_limits)
{
    struct launch_shape shape = {{1, 1, 1}, {32, 1, 1}};
    ck_assert_double_lt(occupancy_of(&(struct device_facts){0}, &shape, &(struct kernel_usage){0}),
                        0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, occupancy_is_set_by_the_scarcest_resource, 0,
                        sizeof cases / sizeof *cases);
    tcase_add_test(tests, occupancy_is_unknown_without_the_devices_limits);
}
