#include "report/line.h"

#include "base/escape.h"

#include <stdarg.h>

enum {
    MAX_LINE_COLUMNS = 400
};

void line_print(const struct output *output, enum style style, const char *format, ...)
{
    char text[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    bool styled = style != STYLE_PLAIN;
    fputs(styled ? output_style(output, style) : "", output->file);
    text_write_clipped(output->file, text, TEXT_TERMINAL, MAX_LINE_COLUMNS);
    fprintf(output->file, "%s\n", styled ? output_style(output, STYLE_PLAIN) : "");
}
