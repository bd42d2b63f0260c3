#include "suite.h"

#include "common/utf8.h"

#include <stdbool.h>

START_TEST(every_scalar_value_comes_back_from_its_encoding)
{
    for (uint32_t code = 1; code <= 0x110000; code++) {
        char bytes[5] = "";
        size_t size = (size_t)(utf8_write(bytes, code) - bytes);
        bool is_valid = code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
        uint32_t decoded = 0;
        if (utf8_decode(bytes, &decoded) != size || decoded != (is_valid ? code : UTF8_REPLACEMENT))
            ck_abort_msg("U+%04X came back as U+%04X", code, decoded);
    }
}
END_TEST

static const struct {
    const char *text, *escaped;
} texts[] = {
    {"", ""},
    {"a\xc3\xa9\xe2\x82\xac\xf0\x9f\x99\x82", "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x99\x82"},
    {"\x80z", "\\x80z"},                          /* a lone continuation byte */
    {"z\xe2\x82", "z\\xe2\\x82"},                 /* cut short */
    {"\xc0\xaf", "\\xc0\\xaf"},                   /* overlong */
    {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* a surrogate */
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* past U+10FFFF */
};

START_TEST(only_invalid_bytes_are_escaped)
{
    char escaped[64];
    utf8_escape_invalid(escaped, texts[_i].text);
    ck_assert_str_eq(escaped, texts[_i].escaped);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_scalar_value_comes_back_from_its_encoding);
    tcase_add_loop_test(tests, only_invalid_bytes_are_escaped, 0, sizeof texts / sizeof *texts);
}
