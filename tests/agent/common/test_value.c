#include "common/setting_types.h"
#include "common/value.h"
#include "suite.h"

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

struct example {
    const char *text;
    uint64_t value;
    enum value_result result;
};

static const struct example counts[] = {
    {"0", 0, VALUE_OK},
    {" +12\n", 12, VALUE_OK},
    {"010", 10, VALUE_OK},
    {"5.0", 5, VALUE_OK},
    {"100_000", 100000, VALUE_OK},
    {"100,000", 100000, VALUE_OK},
    {"1,000,000", 1000000, VALUE_OK},
    {"1E5", 100000, VALUE_OK},
    {"1.1k", 1100, VALUE_OK},
    {"1.250 K", 1250, VALUE_OK},
    {"2M", 2000000, VALUE_OK},
    {"18446744073709551615", UINT64_MAX, VALUE_OK},
    {"18446744073709551616", 0, VALUE_INVALID},
    {"1e99", 0, VALUE_INVALID},
    {"1e999", 0, VALUE_INVALID},
    {"", 0, VALUE_INVALID},
    {".", 0, VALUE_INVALID},
    {"-1", 0, VALUE_INVALID},
    {"1.5", 0, VALUE_INVALID},
    {"0x10", 0, VALUE_INVALID},
    {"1 2", 0, VALUE_INVALID},
    {"1_", 0, VALUE_INVALID},
    {"1,5", 0, VALUE_AMBIGUOUS},
    {"0,500", 0, VALUE_AMBIGUOUS},
    {"100.000", 0, VALUE_AMBIGUOUS},
    {"1,500k", 0, VALUE_AMBIGUOUS},
};

START_TEST(a_count_is_read_as_typed)
{
    uint64_t value = 0;
    ck_assert_int_eq(value_count(counts[_i].text, &value), counts[_i].result);
    ck_assert_uint_eq(value, counts[_i].value);
}
END_TEST

static const struct example sizes[] = {
    {"1048576", 1 << 20, VALUE_OK},      {"512 B", 512, VALUE_OK},
    {"500m", 500 << 20, VALUE_OK},       {"1GB", 1 << 30, VALUE_OK},
    {"1 GiB", 1 << 30, VALUE_OK},        {"1.5G", 3 << 29, VALUE_OK},
    {".5g", 1 << 29, VALUE_OK},          {"0.1K", 102, VALUE_OK},
    {"2T", UINT64_C(2) << 40, VALUE_OK}, {"GB", 0, VALUE_INVALID},
    {"1GBs", 0, VALUE_INVALID},          {"99999999999G", 0, VALUE_INVALID},
    {"1,5G", 0, VALUE_AMBIGUOUS},        {"1,024M", 0, VALUE_AMBIGUOUS},
};

START_TEST(a_size_is_read_as_typed)
{
    uint64_t value = 0;
    ck_assert_int_eq(value_size(sizes[_i].text, &value), sizes[_i].result);
    ck_assert_uint_eq(value, sizes[_i].value);
}
END_TEST

START_TEST(a_real_needs_one_of_its_units)
{
    static const struct unit units[] = {{"ms", 1e6}, {"s sec", 1e9}, {0}};
    double value;
    ck_assert_int_eq(value_real("1.5 Sec", units, &value), VALUE_OK);
    ck_assert_double_eq(value, 1.5e9);
    ck_assert_int_eq(value_real("25e-2ms", units, &value), VALUE_OK);
    ck_assert_double_eq(value, 250000);
    ck_assert_int_eq(value_real("0", units, &value), VALUE_OK);
    ck_assert_double_eq(value, 0);
    ck_assert_int_eq(value_real("1.5", units, &value), VALUE_INVALID);
    ck_assert_int_eq(value_real("1,500ms", units, &value), VALUE_AMBIGUOUS);
}
END_TEST

START_TEST(a_choice_is_a_whole_word_in_any_case)
{
    static const char choices[] = "float16 fp16|bfloat16 bf16|host_sync";
    ck_assert_int_eq(value_choice("FP16", choices), 0);
    ck_assert_int_eq(value_choice(" bf16 ", choices), 1);
    ck_assert_int_eq(value_choice("host-sync", choices), 2);
    ck_assert_int_eq(value_choice("bf", choices), -1);
    ck_assert_int_eq(value_choice("bf160", choices), -1);
    ck_assert_int_eq(value_choice("", choices), -1);
    ck_assert_int_eq(value_switch("ON"), 1);
    ck_assert_int_eq(value_switch("False"), 0);
    ck_assert_int_eq(value_switch("2"), -1);
}
END_TEST

START_TEST(only_sampling_has_a_period)
{
    struct replay_sampling sampling;
    ck_assert_ptr_null(setting_mode("Sample=1k", &sampling));
    ck_assert(sampling.mode == MODE_SAMPLE && sampling.period == 1000);
    ck_assert_ptr_null(setting_mode("GRAPH", &sampling));
    ck_assert_ptr_nonnull(setting_mode("sample", &sampling));
    ck_assert_ptr_nonnull(setting_mode("sample:5e9", &sampling));
    ck_assert_ptr_nonnull(setting_mode("full:2", &sampling));
    ck_assert(sampling.mode == MODE_GRAPH && sampling.period == 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_count_is_read_as_typed, 0, COUNT(counts));
    tcase_add_loop_test(tests, a_size_is_read_as_typed, 0, COUNT(sizes));
    tcase_add_test(tests, a_real_needs_one_of_its_units);
    tcase_add_test(tests, a_choice_is_a_whole_word_in_any_case);
    tcase_add_test(tests, only_sampling_has_a_period);
}
