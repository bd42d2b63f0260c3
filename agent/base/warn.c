#include "base/warn.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void warn_user(const char *format, ...)
{
    char line[2048] = "graphagent: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);

    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    line[length++] = '\n';
    if (write(STDERR_FILENO, line, length) < 0)
        return; /* there is nobody else to tell */
}
