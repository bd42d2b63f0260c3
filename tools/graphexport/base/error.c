#include "base/error.h"

#include "base/escape.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *err, const char *format, ...)
{
    if (error_is_set(err))
        return false;
    va_list values;
    va_start(values, format);
    vsnprintf(err->message, sizeof err->message, format, values);
    va_end(values);
    return false;
}

bool error_is_set(const struct error *err)
{
    return err->message[0] != '\0';
}

void message_print(const char *format, ...)
{
    char message[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);

    fputs("graphexport: ", stderr);
    text_write(stderr, message, TEXT_TERMINAL);
    fputc('\n', stderr);
}
