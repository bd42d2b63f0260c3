#include "suite.h"

#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const size_t sizes[] = {0, 1, 4096, 4097, 100000};

START_TEST(a_file_is_read_whole_up_to_its_limit)
{
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    for (size_t i = 0; i < sizes[_i]; i++)
        fputc('x', file);
    fflush(file);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));

    char *(*const readers[])(const char *, size_t, size_t *) = {file_read, file_read_regular};
    for (size_t i = 0, size; i < 2; i++) {
        char *bytes = readers[i](path, sizes[_i], &size);
        ck_assert_ptr_nonnull(bytes);
        ck_assert_uint_eq(size, sizes[_i]);
        ck_assert_uint_eq(strlen(bytes), size);
        free(bytes);
        if (sizes[_i])
            ck_assert_ptr_null(readers[i](path, sizes[_i] - 1, &size));
    }
    fclose(file);
}
END_TEST

START_TEST(an_endless_device_is_refused)
{
    size_t size;
    ck_assert_ptr_null(file_read_regular("/dev/zero", 10000, &size));
    ck_assert_ptr_null(file_read("/dev/zero", 10000, &size));
    ck_assert_int_eq(errno, EFBIG);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_file_is_read_whole_up_to_its_limit, 0,
                        sizeof sizes / sizeof *sizes);
    tcase_add_test(tests, an_endless_device_is_refused);
}
