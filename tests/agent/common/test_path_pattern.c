#include "suite.h"

#include "common/path_pattern.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

START_TEST(placeholders_are_expanded_and_other_percent_signs_stay)
{
    char path[PATH_MAX], expected[PATH_MAX];
    snprintf(expected, sizeof expected, "7/%d.%%p.%%x.%%", getpid());
    ck_assert(path_pattern_expand("%r/%p.%%p.%x.%", "7", path));
    ck_assert_str_eq(path, expected);
    ck_assert(path_pattern_expand("%r", "", path));
    ck_assert_str_eq(path, "0");
}
END_TEST

START_TEST(a_path_must_fit_after_its_expansion)
{
    char pattern[PATH_MAX] = "%r", path[PATH_MAX];
    memset(pattern + 2, 'x', PATH_MAX - 3);
    ck_assert(path_pattern_expand(pattern, "12", path));
    ck_assert(!path_pattern_expand(pattern, "123", path));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, placeholders_are_expanded_and_other_percent_signs_stay);
    tcase_add_test(tests, a_path_must_fit_after_its_expansion);
}
