#include "base/row.h"

#include "base/digits.h"
#include "base/escape.h"
#include "base/known.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Writes all that comes before the value. False if no value is to follow. */
static bool field_begin(struct row *row, const char *name, bool has_value)
{
    FILE *out = row->out;
    if (row->started || row->syntax == ROW_JSON)
        putc_unlocked(row->started ? ',' : '{', out);
    row->started = true;
    if (row->syntax == ROW_CSV_HEADER) {
        fputs_unlocked(name, out);
        return false;
    }
    if (row->syntax == ROW_JSON) {
        putc_unlocked('"', out);
        fputs_unlocked(name, out);
        fputs_unlocked(has_value ? "\":" : "\":null", out);
    }
    return has_value;
}

/* A spreadsheet runs such a field even if it is quoted. */
static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first && strchr("=+-@", first);
}

static void csv_text_write(FILE *out, const char *text)
{
    if (looks_like_formula(text))
        putc_unlocked('\'', out);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        char *part = memory_array((size_t)(quote - text) + 1, 1);
        text_write(out, memcpy(part, text, (size_t)(quote - text)), TEXT_TERMINAL);
        free(part);
        fputs_unlocked("\"\"", out);
    }
    text_write(out, text, TEXT_TERMINAL);
}

void row_text(struct row *row, const char *name, const char *text)
{
    if (!field_begin(row, name, text != NULL))
        return;
    putc_unlocked('"', row->out);
    if (row->syntax == ROW_JSON)
        text_write(row->out, text, TEXT_JSON);
    else
        csv_text_write(row->out, text);
    putc_unlocked('"', row->out);
}

void row_integer(struct row *row, const char *name, int64_t value)
{
    if (field_begin(row, name, is_known(value)))
        digits_write(row->out, value);
}

void row_real(struct row *row, const char *name, double value)
{
    if (field_begin(row, name, isfinite(value)))
        fprintf(row->out, "%.15g", value);
}

void row_end(struct row *row)
{
    putc_unlocked(row->syntax == ROW_JSON ? '}' : '\n', row->out);
    row->started = false;
}
