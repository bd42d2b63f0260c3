#include "fixture.h"

#include <pthread.h>
#include <stdio.h>

static const struct {
    const char *symbol, *name;
} symbols[] = {
    {"_Z6vecaddPKfPfi", "vecadd(float const*, float*, int)"},
    {"_ZN2ns4copyIfLi4EEEvPT_", "void ns::copy<float, 4>(float*)"},
    {"_ZN7kernels6vecadd17h0123456789abcdefE", "kernels::vecadd"},
    {"_RNvCs1234_7kernels6vecadd", "kernels::vecadd"},
    {"_RINvCs1234_7kernels5scalefEB2_", "kernels::scale::<f32>"},
    {"vecadd", "vecadd"},
    {"f", "f"},
    {"_Z99short", "_Z99short"},
    {"_RNvC", "_RNvC"},
    {"_Z\xff", "_Z\xff"},
    {"", ""},
};

START_TEST(cpp_and_rust_are_demangled_and_the_rest_is_copied)
{
    char *name = naming_demangle(symbols[_i].symbol);
    ck_assert_pstr_eq(name, symbols[_i].name);
    free(name);
}
END_TEST

static void *demangle(void *symbol)
{
    return naming_demangle(symbol);
}

static char *demangled_on_least_stack(char *symbol)
{
    pthread_attr_t attributes;
    pthread_t thread;
    void *name;
    ck_assert_int_eq(pthread_attr_init(&attributes), 0);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, NAMING_STACK_BYTES), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, demangle, symbol), 0);
    ck_assert_int_eq(pthread_join(thread, &name), 0);
    pthread_attr_destroy(&attributes);
    return name;
}

START_TEST(a_symbol_of_several_kilobytes_is_demangled)
{
    char *symbol = repeated("_Z1kI", "10argument_t", 400, "iEvv");
    char *expected = repeated("void k<", "argument_t, ", 400, "int>()");
    char *name = demangled_on_least_stack(symbol);

    ck_assert(name && strcmp(name, expected) == 0);
    free(name);
    free(expected);
    free(symbol);
}
END_TEST

static void assert_copied(char *symbol)
{
    char *name = demangled_on_least_stack(symbol);
    ck_assert(name && strcmp(name, symbol) == 0);
    free(name);
    free(symbol);
}

START_TEST(a_symbol_too_deep_or_too_long_is_copied)
{
    assert_copied(repeated("_Z1k", "P", 32000, "i"));
    assert_copied(repeated("_Z1k", "F", 32000, "i"));
    assert_copied(repeated("_Z1k", "1aI", 10000, "i"));
    assert_copied(repeated("_RINvC1k1f", "R", 32000, "fE"));
    assert_copied(repeated("_Z1k", "i", 256 << 10, ""));
}
END_TEST

START_TEST(a_symbol_that_doubles_at_each_step_is_copied)
{
    char symbol[512] = "_Z1k1aIiiE";
    char *end = symbol + strlen(symbol);

    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *id; id++)
        end += snprintf(end, 16, "S_IS%c_S%c_E", *id, *id);
    assert_copied(strdup(symbol));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, cpp_and_rust_are_demangled_and_the_rest_is_copied, 0,
                        COUNT(symbols));
    tcase_add_test(tests, a_symbol_of_several_kilobytes_is_demangled);
    tcase_add_test(tests, a_symbol_too_deep_or_too_long_is_copied);
    tcase_add_test(tests, a_symbol_that_doubles_at_each_step_is_copied);
}
