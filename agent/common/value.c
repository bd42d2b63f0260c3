#include "common/value.h"

#include "common/text.h"

#include <stdbool.h>
#include <string.h>

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

enum {
    GROUP_DIGITS = 3,
    MAX_EXPONENT_DIGITS = 2
};

const char value_ambiguity[] =
    "unambiguous: a comma or a point could mark decimals or thousands, so write 1.5 or 1500";

const struct unit value_time_units[] = {
    {"ns nsec nanosecond nanoseconds", 1},
    {"us µs μs usec microsecond microseconds", 1e3},
    {"ms msec millisecond milliseconds", 1e6},
    {"s sec secs second seconds", 1e9},
    {"min mins minute minutes", 60e9},
    {"h hour hours", 3600e9},
    {0},
};

static char fold(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '-' ? '_' : c);
}

static bool is_word(const char *text, const char *word, size_t length)
{
    text += strspn(text, SPACES);
    for (size_t i = 0; i < length; i++)
        if (fold(text[i]) != fold(word[i]))
            return false;
    return text[length + strspn(text + length, SPACES)] == '\0';
}

int value_choice(const char *text, const char *choices)
{
    for (int index = 0;; index += *choices++ == '|') {
        size_t length = strcspn(choices, " |");
        if (is_word(text, choices, length))
            return index;
        choices += length;
        if (!*choices)
            return -1;
    }
}

int value_switch(const char *text)
{
    return value_choice(text, "0 false no off|1 true yes on");
}

/* A long double holds every uint64_t exactly. */
struct number {
    long double digits;
    int exponent; /* of 10 */
    int digit_count, fraction_count;
    int comma_count;
    bool has_odd_comma; /* one that does not part groups of three digits */
    const char *unit;
};

static const char *digits_read(struct number *number, const char *text)
{
    for (; is_digit(*text); text += 1 + (text[1] == '_' && is_digit(text[2]))) {
        number->digits = number->digits * 10 + (*text - '0');
        number->digit_count++;
    }
    return text;
}

static const char *exponent_read(struct number *number, const char *text)
{
    if (fold(*text) != 'e')
        return text;
    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    size_t length = strspn(digits, DIGITS);
    if (length == 0 || length > MAX_EXPONENT_DIGITS)
        return text;
    for (size_t i = 0; i < length; i++)
        number->exponent = number->exponent * 10 + (digits[i] - '0');
    number->exponent *= text[1] == '-' ? -1 : 1;
    return digits + length;
}

static struct number number_read(const char *text)
{
    struct number number = {0};
    text += strspn(text, SPACES);
    text = digits_read(&number, text + (*text == '+'));
    while (*text == ',' && is_digit(text[1])) {
        number.has_odd_comma |= strspn(text + 1, DIGITS) != GROUP_DIGITS || number.digits == 0;
        number.comma_count++;
        text = digits_read(&number, text + 1);
    }
    int whole_count = number.digit_count;
    if (*text == '.')
        text = digits_read(&number, text + 1);
    number.fraction_count = number.digit_count - whole_count;
    number.unit = exponent_read(&number, text);
    return number;
}

/* Only where a fraction makes no sense is 1,500 sure to be 1500, and only there is 1.500 in doubt.
 */
static bool is_ambiguous(const struct number *number, bool is_whole)
{
    if (number->has_odd_comma)
        return true;
    if (is_whole && number->exponent == 0 && is_word(number->unit, "", 0))
        return number->fraction_count == GROUP_DIGITS;
    return number->comma_count == 1 && number->fraction_count == 0;
}

static enum value_result number_parse(const char *text, const struct unit *units, bool is_whole,
                                      long double *value)
{
    struct number number = number_read(text);
    bool is_bare_zero = number.digits == 0 && is_word(number.unit, "", 0);
    while (units->names && !is_bare_zero && value_choice(number.unit, units->names) < 0)
        units++;
    if (number.digit_count == 0 || !units->names)
        return VALUE_INVALID;
    if (is_ambiguous(&number, is_whole))
        return VALUE_AMBIGUOUS;

    int exponent = number.exponent - number.fraction_count;
    long double power = 1;
    for (int i = exponent < 0 ? -exponent : exponent; i > 0; i--)
        power *= 10;
    *value = number.digits * units->factor;
    *value = exponent < 0 ? *value / power : *value * power;
    return *value <= UINT64_MAX ? VALUE_OK : VALUE_INVALID;
}

enum value_result value_real(const char *text, const struct unit *units, double *value)
{
    long double number;
    enum value_result result = number_parse(text, units, false, &number);
    if (result == VALUE_OK)
        *value = (double)number;
    return result;
}

enum value_result value_count(const char *text, uint64_t *value)
{
    static const struct unit units[] = {{"", 1}, {"k", 1e3}, {"M", 1e6}, {0}};
    long double number;
    enum value_result result = number_parse(text, units, true, &number);
    if (result == VALUE_OK && number != (long double)(uint64_t)number)
        return VALUE_INVALID;
    if (result == VALUE_OK)
        *value = (uint64_t)number;
    return result;
}

enum value_result value_size(const char *text, uint64_t *value)
{
    static const struct unit units[] = {
        {"", 1},
        {"B", 1},
        {"K KB Ki KiB", 0x1p10},
        {"M MB Mi MiB", 0x1p20},
        {"G GB Gi GiB", 0x1p30},
        {"T TB Ti TiB", 0x1p40},
        {0},
    };
    long double number;
    enum value_result result = number_parse(text, units, true, &number);
    if (result == VALUE_OK)
        *value = (uint64_t)number;
    return result;
}
