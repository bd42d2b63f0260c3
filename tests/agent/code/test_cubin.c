/* tier: interop */
#include "fixture.h"
#include "suite.h"

#include <elf.h>
#include <stdlib.h>

static const char *const originals[] = {"lines_80.cubin", "lines_90.cubin"};
static const char *const changed[] = {"changed_80.cubin", "changed_90.cubin"};

static uint64_t hash_of(const char *file, const char *symbol)
{
    const struct cubin *cubin = fixture_cubin(file);
    struct cubin_symbol function = fixture_function(cubin, symbol);
    return cubin_code_hash(cubin, &function);
}

START_TEST(the_hash_stays_when_neighbours_and_line_tables_change)
{
    ck_assert_uint_eq(hash_of(originals[_i], "caller"), hash_of(changed[_i], "caller"));
    ck_assert_uint_eq(hash_of(originals[_i], "_Z6divideIdEvPT_"),
                      hash_of(changed[_i], "_Z6divideIdEvPT_"));
}
END_TEST

/* On sm_80 the constant lies outside the instructions. */
START_TEST(the_hash_changes_with_one_digit_of_a_constant)
{
    ck_assert_uint_ne(hash_of(originals[_i], "scale"), hash_of(changed[_i], "scale"));
}
END_TEST

START_TEST(kernels_are_told_from_device_functions)
{
    const struct cubin *cubin = fixture_cubin("rdc_90.cubin");
    struct cubin_symbol caller = fixture_function(cubin, "caller");
    struct cubin_symbol apart = fixture_function(cubin, "_Z5apartf");
    ck_assert(caller.is_kernel && !apart.is_kernel);
    ck_assert_uint_ne(apart.section, caller.section);
}
END_TEST

START_TEST(the_architecture_is_read)
{
    ck_assert_uint_eq(fixture_cubin("lines_80.cubin")->architecture, 80);
    ck_assert_uint_eq(fixture_cubin("lines_90.cubin")->architecture, 90);
}
END_TEST

START_TEST(every_truncation_is_refused)
{
    size_t size, accepted = 0;
    unsigned char *bytes = fixture_read(originals[_i], &size);
    struct cubin cubin;
    while (size--)
        accepted += cubin_open(&cubin, bytes, size) != CODE_UNREADABLE;
    ck_assert_uint_eq(accepted, 0);
    free(bytes);
}
END_TEST

START_TEST(a_host_graph_exec_is_refused)
{
    size_t size;
    unsigned char *bytes = fixture_read("lines_90.cubin", &size);
    bytes[offsetof(Elf64_Ehdr, e_machine)] = EM_X86_64;
    struct cubin cubin;
    ck_assert_int_eq(cubin_open(&cubin, bytes, size), CODE_UNREADABLE);
    free(bytes);
}
END_TEST

static bool is_sound(const struct line_table *table, size_t code_size)
{
    bool sound = table->definition < table->frame_count;
    for (size_t i = 0; i < table->frame_count; i++)
        sound &= table->frames[i].file < table->file_count && table->frames[i].caller < (int32_t)i;
    for (size_t i = 0; i < table->range_count; i++)
        sound &= table->ranges[i].start < table->ranges[i].end &&
                 table->ranges[i].end <= code_size && table->ranges[i].frame < table->frame_count;
    return sound;
}

static enum code_status read_damaged(const unsigned char *bytes, size_t size)
{
    struct cubin cubin;
    struct cubin_symbol kernel;
    if (cubin_open(&cubin, bytes, size) != CODE_OK)
        return CODE_UNREADABLE;
    if (!fixture_find_function(&cubin, "_Z6divideIfEvPT_", &kernel))
        return CODE_ABSENT;
    cubin_code_hash(&cubin, &kernel);
    struct line_table table;
    enum code_status status = line_table_read(&table, &cubin, kernel.section);
    if (status == CODE_OK ? !is_sound(&table, cubin_section(&cubin, kernel.section).data.left)
                          : table.ranges != NULL)
        ck_abort_msg("a damaged cubin gave a table that cannot be used");
    line_table_release(&table);
    return status;
}

START_TEST(damage_to_any_byte_is_refused_or_harmless)
{
    size_t size, refused = 0;
    unsigned char *bytes = fixture_read(originals[_i], &size);
    for (size_t i = 0; i < size; i++) {
        bytes[i] ^= UINT8_MAX;
        refused += read_damaged(bytes, size) == CODE_UNREADABLE;
        bytes[i] ^= UINT8_MAX;
    }
    ck_assert_uint_gt(refused, 500);
    ck_assert_int_eq(read_damaged(bytes, size), CODE_OK);
    free(bytes);
}
END_TEST

START_TEST(a_line_program_that_is_cut_short_is_refused)
{
    size_t size;
    unsigned char *bytes = fixture_read("lines_90.cubin", &size);
    struct cubin cubin;
    ck_assert_int_eq(cubin_open(&cubin, bytes, size), CODE_OK);
    struct cursor lines = cubin_section(&cubin, cubin_find_section(&cubin, ".debug_line")).data;
    bytes[(size_t)(lines.at - bytes) + lines.left - 1] = 4; /* was the end of the last sequence */
    ck_assert_int_eq(read_damaged(bytes, size), CODE_UNREADABLE);
    free(bytes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_hash_stays_when_neighbours_and_line_tables_change, 0, 2);
    tcase_add_loop_test(tests, the_hash_changes_with_one_digit_of_a_constant, 0, 2);
    tcase_add_test(tests, kernels_are_told_from_device_functions);
    tcase_add_test(tests, the_architecture_is_read);
    tcase_add_loop_test(tests, every_truncation_is_refused, 0, 2);
    tcase_add_test(tests, a_host_graph_exec_is_refused);
    tcase_add_loop_test(tests, damage_to_any_byte_is_refused_or_harmless, 0, 2);
    tcase_add_test(tests, a_line_program_that_is_cut_short_is_refused);
}
