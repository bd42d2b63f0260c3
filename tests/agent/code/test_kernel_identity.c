/* tier: interop */
/* Synthetic events about real cubins, whose kernel `scale` differs and whose `caller` does not. */
#include "builder/builder.h"
#include "builder/symbols/kernel_identity.h"
#include "builder/symbols/line_info.h"
#include "common/naming/naming.h"
#include "fixture.h"
#include "suite.h"

enum {
    FIRST = 100, /* an image, and its module */
    SECOND = 200,
    KERNEL = 1, /* added to an image, its kernel's handle */
    STRAY = 999,
};

static struct oom_guard oom; /* never jumped to: no allocation fails here */
static struct model *model;
static struct builder *builder;
static struct producer producer;

static void start(void)
{
    char error[256];
    model = model_new(&oom, &(struct trace_start){.is_recording = true}, 1000, NULL);
    builder =
        builder_new(model, &(struct builder_options){naming_new(NULL, 0, "", error, sizeof error)});
}

static void send(struct event event)
{
    builder_consume(builder, &producer, &event);
}

static const char *file_of(uint32_t image)
{
    return image == FIRST ? "lines_90.cubin" : "changed_90.cubin";
}

static uint64_t hash_in(uint32_t image, const char *symbol)
{
    const struct cubin *cubin = fixture_cubin(file_of(image));
    struct cubin_symbol function = fixture_function(cubin, symbol);
    return cubin_code_hash(cubin, &function);
}

static void load_library(uint32_t image)
{
    send((struct event){EVENT_IMAGE_LOADED, .code = {.handle = image, .is_library = true}});
    send((struct event){EVENT_HANDLE_FOUND, .code = {.handle = image + KERNEL, .original = image}});
}

static void load_module_as(uint32_t id, uint32_t image, size_t padding_bytes)
{
    size_t size;
    unsigned char *bytes = fixture_read(file_of(image), &size);
    struct blob blob = {calloc(1, size + padding_bytes), size + padding_bytes, free};
    memcpy(blob.bytes, bytes, size);
    free(bytes);
    send((struct event){EVENT_MODULE_LOADED, .code = {blob, .checksum = id, .module = id}});
} /* NOLINT(clang-analyzer-unix.Malloc): the builder has taken the blob */

static void load_module(uint32_t image, size_t padding_bytes)
{
    load_module_as(image, image, padding_bytes);
}

static uint64_t launch(const char *symbol, uint64_t handle)
{
    return kernel_identity_resolve(builder, symbol, handle)->code_hash;
}

static void load_both(void)
{
    load_library(FIRST);
    load_library(SECOND);
    load_module(FIRST, 0);
    load_module(SECOND, 0);
}

START_TEST(a_lazy_module_goes_to_the_library_that_launched)
{
    load_library(FIRST);
    load_library(SECOND);
    load_module(SECOND, 0);
    ck_assert_uint_eq(launch("scale", SECOND + KERNEL), hash_in(SECOND, "scale"));
    load_module(FIRST, 0);
    ck_assert_uint_eq(launch("scale", FIRST + KERNEL), hash_in(FIRST, "scale"));
    ck_assert_uint_eq(launch("scale", SECOND + KERNEL), hash_in(SECOND, "scale"));
}
END_TEST

START_TEST(two_unclaimed_modules_give_a_hash_only_where_they_agree)
{
    load_both();
    ck_assert_uint_eq(launch("scale", FIRST + KERNEL), 0);
    ck_assert_uint_eq(launch("scale", STRAY), 0);
    ck_assert_uint_eq(launch("caller", STRAY), hash_in(FIRST, "caller"));
}
END_TEST

START_TEST(a_module_loaded_during_a_look_up_is_claimed)
{
    load_both();
    send((struct event){EVENT_HANDLE_FOUND, .code = {.handle = STRAY,
                                                     .original = FIRST + KERNEL,
                                                     .module = FIRST,
                                                     .has_module = true}});
    ck_assert_uint_eq(launch("scale", SECOND + KERNEL), hash_in(SECOND, "scale"));
    ck_assert_uint_eq(launch("scale", STRAY), hash_in(FIRST, "scale"));
}
END_TEST

START_TEST(a_reused_handle_gets_the_new_code)
{
    load_module(FIRST, 0);
    ck_assert_uint_eq(launch("scale", STRAY), hash_in(FIRST, "scale"));
    send((struct event){EVENT_MODULE_UNLOADED, .code.module = FIRST});
    load_module(SECOND, 0);
    ck_assert_uint_eq(launch("scale", STRAY), hash_in(SECOND, "scale"));
}
END_TEST

/* As a JIT compiler makes them: each image has a module of its own, with the same kernels' names.
 */
START_TEST(thousands_of_modules_keep_their_own_code)
{
    enum {
        COUNT = 3000
    };
    const uint64_t hashes[] = {hash_in(FIRST, "scale"), hash_in(SECOND, "scale")};
    for (uint32_t i = 0; i < COUNT; i++) { /* together they pass the budget */
        uint32_t image = 2 * (STRAY + i);
        load_library(image);
        load_module_as(image, i % 2 ? SECOND : FIRST, 32 << 10);
        ck_assert_uint_eq(launch("scale", image + KERNEL), hashes[i % 2]);
    }
    ck_assert_uint_eq(launch("scale", STRAY), 0);
    for (uint32_t i = 0; i < COUNT; i += 2)
        send((struct event){EVENT_MODULE_UNLOADED, .code.module = 2 * (STRAY + i)});
    ck_assert_uint_eq(launch("scale", STRAY), hashes[1]);
    for (uint32_t i = 0; i < COUNT; i++)
        ck_assert_uint_eq(launch("caller", 2 * (STRAY + i) + KERNEL) != 0, i % 2);
}
END_TEST

START_TEST(the_only_module_seen_is_not_trusted_if_others_were_missed)
{
    const struct event causes[] = {
        {EVENT_LOSS, .lost = {1, UINT64_C(1) << EVENT_MODULE_LOADED}},
        {EVENT_DIAGNOSTIC, .diagnostic = {DIAGNOSTIC_LATE_START, 1}},
        {EVENT_MODULE_LOADED, .code.module = SECOND},
    };
    send(causes[_i]);
    load_module(FIRST, 0);
    ck_assert_uint_eq(launch("scale", STRAY), 0);
}
END_TEST

START_TEST(a_module_over_the_budget_keeps_its_hashes)
{
    load_module(FIRST, 65 << 20);
    ck_assert_uint_eq(launch("scale", STRAY), hash_in(FIRST, "scale"));
    builder->options.wants_lines = true;
    launch("caller", STRAY);
    ck_assert_str_eq(model->changes.kernel_lines.items[0].state, "not kept");
}
END_TEST

#define SEND_SAMPLES(checksum, symbol) send_samples(checksum, symbol "\0wait", sizeof(symbol) + 5)

static void send_samples(uint64_t checksum, const char *names, uint32_t size)
{
    struct {
        struct event event;
        char tail[64];
    } samples = {{EVENT_PC_SAMPLES, size, .samples = {checksum, 32, 7}}};
    memcpy(samples.tail, names, size);
    builder_consume(builder, &producer, &samples.event);
}

START_TEST(samples_find_their_kernel_after_its_module_is_gone)
{
    builder->options.wants_lines = true;
    load_module(FIRST, 0);
    const struct function *function = kernel_identity_resolve(builder, "caller", STRAY);
    send((struct event){EVENT_MODULE_UNLOADED, .code.module = FIRST});
    SEND_SAMPLES(FIRST, "caller");
    SEND_SAMPLES(FIRST, "$caller$_Z5apartf");
    SEND_SAMPLES(SECOND, "caller");

    const struct sample_row *rows = model->changes.samples.items;
    uint64_t apart = fixture_function(fixture_cubin(file_of(FIRST)), "$caller$_Z5apartf").offset;
    ck_assert_uint_eq(model->changes.samples.count, 2);
    ck_assert(rows[0].function_id == function->id && rows[0].offset == 32 && rows[0].count == 7);
    ck_assert_int_eq(rows[1].offset, (int64_t)apart + 32);
    ck_assert_int_eq(model->diagnostics.items[0].code, DIAGNOSTIC_SAMPLES_UNPLACED);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, a_lazy_module_goes_to_the_library_that_launched);
    tcase_add_test(tests, two_unclaimed_modules_give_a_hash_only_where_they_agree);
    tcase_add_test(tests, a_module_loaded_during_a_look_up_is_claimed);
    tcase_add_test(tests, a_reused_handle_gets_the_new_code);
    tcase_add_test(tests, thousands_of_modules_keep_their_own_code);
    tcase_add_loop_test(tests, the_only_module_seen_is_not_trusted_if_others_were_missed, 0, 3);
    tcase_add_test(tests, a_module_over_the_budget_keeps_its_hashes);
    tcase_add_test(tests, samples_find_their_kernel_after_its_module_is_gone);
}
