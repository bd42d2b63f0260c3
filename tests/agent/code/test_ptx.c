/* tier: interop */
#include "code/ptx.h"
#include "fixture.h"
#include "suite.h"

#include <fatbinary_section.h>
#include <stdlib.h>

static const struct {
    const char *name;
    enum ptx_packing packing;
} fatbins[] = {{"plain.fatbin", PTX_PLAIN}, {"lz4.fatbin", PTX_LZ4}, {"zstd.fatbin", PTX_ZSTD}};

/* NULL if the image has no PTX for the architecture. */
static char *ptx_of(const void *image, unsigned architecture)
{
    struct packed_ptx packed;
    char *text = NULL;
    if (ptx_find(ptx_image_bytes(image), architecture, &packed) != CODE_ABSENT)
        ck_assert_int_eq(ptx_unpack(&packed, &text), CODE_OK);
    return text;
}

static void assert_target(const void *image, unsigned architecture, const char *target)
{
    char *text = ptx_of(image, architecture);
    ck_assert(text && strstr(text, target) && strstr(text, ".entry scale("));
    free(text);
}

START_TEST(the_hash_is_fnv_1a)
{
    ck_assert_uint_eq(ptx_hash(""), 0xcbf29ce484222325);
    ck_assert_uint_eq(ptx_hash("a"), 0xaf63dc4c8601ec8c);
    ck_assert_uint_eq(ptx_hash("foobar"), 0x85944171f73967e8);
}
END_TEST

START_TEST(text_is_its_own_ptx)
{
    char *text = ptx_of("// made by hand\n.version 7.0\n", 90);
    ck_assert_str_eq(text, "// made by hand\n.version 7.0\n");
    ck_assert_ptr_null(ptx_of("", 90));
    ck_assert_ptr_null(ptx_of(NULL, 90));
    ck_assert_ptr_null(ptx_of("other bytecode", 90));
    free(text);
}
END_TEST

START_TEST(a_cubin_is_not_loaded_ptx)
{
    const struct cubin *cubin = fixture_cubin("lines_90.cubin");
    struct packed_ptx packed;
    ck_assert_ptr_null(ptx_of(cubin->file.at, 90));
    ck_assert_int_eq(ptx_find(cubin->file, 90, &packed), CODE_ABSENT);
}
END_TEST

START_TEST(a_fatbin_gives_the_newest_ptx_that_the_gpu_can_run)
{
    size_t size;
    unsigned char *fatbin = fixture_read(fatbins[_i].name, &size);
    ck_assert_uint_eq(ptx_image_bytes(fatbin).left, size);
    assert_target(fatbin, 86, ".target sm_80");
    assert_target(fatbin, 90, ".target sm_90");
    ck_assert_ptr_null(ptx_of(fatbin, 75));
    __fatBinC_Wrapper_t wrapper = {FATBINC_MAGIC, FATBINC_VERSION, (void *)fatbin, NULL};
    assert_target(&wrapper, 100, ".target sm_90");
    free(fatbin);
}
END_TEST

START_TEST(packing_does_not_change_the_text)
{
    size_t size;
    unsigned char *plain = fixture_read("plain.fatbin", &size);
    unsigned char *fatbin = fixture_read(fatbins[_i].name, &size);
    struct packed_ptx packed;
    ck_assert_int_eq(ptx_find(cursor_new(fatbin, size), 90, &packed), CODE_OK);
    ck_assert_int_eq(packed.packing, fatbins[_i].packing);
    char *expected = ptx_of(plain, 90), *text = ptx_of(fatbin, 90);
    ck_assert(strcmp(text, expected) == 0);
    free(text);

    packed.bytes.left /= 2;
    ck_assert_int_eq(ptx_unpack(&packed, &text), CODE_UNREADABLE);
    free(expected);
    free(fatbin);
    free(plain);
}
END_TEST

START_TEST(every_truncation_of_a_fatbin_is_refused)
{
    size_t size, accepted = 0;
    unsigned char *fatbin = fixture_read(fatbins[_i].name, &size);
    struct packed_ptx packed;
    while (size--)
        accepted += ptx_find(cursor_new(fatbin, size), 90, &packed) == CODE_OK;
    ck_assert_uint_eq(accepted, 0);
    free(fatbin);
}
END_TEST

START_TEST(a_linked_cubin_gives_the_ptx_of_the_kernels_own_unit)
{
    const struct cubin *cubin = fixture_cubin("linked_90.cubin");
    char *text;
    ck_assert_int_eq(ptx_from_cubin(cubin, "link", &text), CODE_ABSENT);
    ck_assert_int_eq(ptx_from_cubin(cubin, "linked", &text), CODE_OK);
    ck_assert(strstr(text, "\n.visible .entry linked(\n") && !strstr(text, ".entry scale"));
    free(text);
    fixture_fail_allocation(1);
    enum code_status status = ptx_from_cubin(cubin, "linked", &text);
    ck_assert_int_eq(status, CODE_NO_MEMORY);
}
END_TEST

void add_tests(TCase *tests)
{
    int all = sizeof fatbins / sizeof *fatbins;
    tcase_add_test(tests, the_hash_is_fnv_1a);
    tcase_add_test(tests, text_is_its_own_ptx);
    tcase_add_test(tests, a_cubin_is_not_loaded_ptx);
    tcase_add_loop_test(tests, a_fatbin_gives_the_newest_ptx_that_the_gpu_can_run, 0, all);
    tcase_add_loop_test(tests, packing_does_not_change_the_text, 0, all);
    tcase_add_loop_test(tests, every_truncation_of_a_fatbin_is_refused, 0, all);
    tcase_add_test(tests, a_linked_cubin_gives_the_ptx_of_the_kernels_own_unit);
}
