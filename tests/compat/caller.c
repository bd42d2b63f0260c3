/* A program written against the released C API. It prints each call that returns a wrong result.
 *
 *   caller          calls every function
 *   caller N        reports N kernels and flushes; then, for each line of stdin, prints whether
 *                   recording is on */
#include <errno.h>
#include <graphagent.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(call, expected) expect(#call, call, expected)

static const struct graphagent_kernel kernel = {
    .size = sizeof kernel,
    .name = "scale",
    .ptx_hash = 0xabcdef,
    .duration_ns = 700,
    .grid = {2, 3, 4},
    .block = {32, 5, 6},
    .shared_bytes = 48,
};

static void expect(const char *call, int result, int expected)
{
    if (result != expected)
        printf("%s gave %d, not %d\n", call, result, expected);
}

static void run_layer(void)
{
    EXPECT(graphagent_push_layer(3), 0);
    EXPECT(graphagent_is_balanced(), 0);
    EXPECT(graphagent_push_brick("UpProjection", 4096), 0);
    EXPECT(graphagent_describe_brick(8192, 16384), 0);
    EXPECT(graphagent_record_kernel(&kernel), 0);
    EXPECT(graphagent_pop(), 0);
    EXPECT(graphagent_record_brick("RmsNorm", 200, 64), 0);
    EXPECT(graphagent_pop(), 0);
    EXPECT(graphagent_is_balanced(), 1);
}

static void call_every_function(void)
{
    EXPECT(graphagent_enable(), 0);
    EXPECT(graphagent_is_enabled(), 1);
    run_layer();
    EXPECT(graphagent_clear(), 0);
    run_layer();
    run_layer();
#ifndef RELEASE_0_1_0
    EXPECT(graphagent_push_scope("load"), 0);
    EXPECT(graphagent_pop(), 0);
#endif
    EXPECT(graphagent_flush(), 0);
    EXPECT(graphagent_export_dot("graph"), 0);
    EXPECT(graphagent_record_kernel(NULL), -EINVAL);
    EXPECT(graphagent_disable(), 0);
    EXPECT(graphagent_is_enabled(), 0);
    run_layer();
    EXPECT(graphagent_pop(), -ENOENT);
}

static void serve(long kernel_count)
{
    for (long i = 1; i <= kernel_count; i++) {
        EXPECT(graphagent_record_kernel(&kernel), 0);
        if (i % 10000 == 0 || i == kernel_count)
            EXPECT(graphagent_flush(), 0);
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    while (getchar() == '\n')
        puts(graphagent_is_enabled() ? "on" : "off");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        serve(strtol(argv[1], NULL, 10));
    else
        call_every_function();
    return 0;
}
