#include "report/caveats.h"

#include "base/escape.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LINES_PER_CODE = 3,
    MAX_SUBJECT_COLUMNS = 80,
    MAX_MESSAGE_COLUMNS = 400
};

static const struct diagnostic incomplete = {
    .code = "incomplete",
    .severity = "loss",
    .message = "the trace is incomplete: the program is still running, or did not end cleanly",
    .count = 1,
};

bool caveats_exist(const struct trace *trace)
{
    return !trace->complete || trace->diagnostic_count > 0;
}

static void line_begin(const struct output *output, const char *path,
                       const struct diagnostic *diagnostic)
{
    if (path) {
        fputs("graphexport: ", output->file);
        text_write(output->file, path, TEXT_TERMINAL);
        fputs(": ", output->file);
    }
    bool is_note = strcmp(diagnostic->severity, "note") == 0;
    fprintf(output->file, "%s%s:%s ", output_style(output, is_note ? STYLE_CYAN : STYLE_YELLOW),
            is_note ? "note" : "warning", output_style(output, STYLE_PLAIN));
}

/* The agent ends a message with its subject, so that it reads whole in SQL. */
static bool message_names_subject(const struct diagnostic *diagnostic)
{
    size_t length = strlen(diagnostic->message);
    size_t subject_length = strlen(diagnostic->subject);
    if (length <= subject_length)
        return false;
    const char *tail = diagnostic->message + length - subject_length;
    return tail[-1] == ' ' && strcmp(tail, diagnostic->subject) == 0;
}

static void line_write(const struct output *output, const char *path,
                       const struct diagnostic *diagnostic)
{
    FILE *out = output->file;
    line_begin(output, path, diagnostic);
    text_write_clipped(out, diagnostic->message, TEXT_TERMINAL, MAX_MESSAGE_COLUMNS);
    fputs(" [", out);
    text_write_clipped(out, diagnostic->code, TEXT_TERMINAL, MAX_SUBJECT_COLUMNS);
    if (diagnostic->subject && !message_names_subject(diagnostic)) {
        fputs(": ", out);
        text_write_clipped(out, diagnostic->subject, TEXT_TERMINAL, MAX_SUBJECT_COLUMNS);
    }
    if (diagnostic->count > 1)
        fprintf(out, ", %s times", count_text(diagnostic->count).text);
    fputs("]\n", out);
}

static void lines_write(const struct output *output, const char *path, const struct trace *trace)
{
    if (!trace->complete)
        line_write(output, path, &incomplete);
    for (size_t start = 0, end = 0; start < trace->diagnostic_count; start = end) {
        const struct diagnostic *first = &trace->diagnostics[start];
        for (; end < trace->diagnostic_count && !strcmp(trace->diagnostics[end].code, first->code);
             end++)
            if (end - start < MAX_LINES_PER_CODE)
                line_write(output, path, &trace->diagnostics[end]);
        if (end - start > MAX_LINES_PER_CODE) {
            line_begin(output, path, first);
            fprintf(output->file, "and %zu more like it, in the diagnostics view\n",
                    end - start - MAX_LINES_PER_CODE);
        }
    }
}

void caveats_write(const struct output *output, const struct trace *trace)
{
    lines_write(output, NULL, trace);
}

void caveats_warn(const struct trace *trace)
{
    lines_write(&(struct output){.file = stderr}, trace->path, trace);
}

static json_t *diagnostic_json(const struct diagnostic *diagnostic)
{
    return json_pack("{so so so so so}", "code", json_text(diagnostic->code), "severity",
                     json_text(diagnostic->severity), "subject", json_text(diagnostic->subject),
                     "count", json_known(diagnostic->count), "message",
                     json_text(diagnostic->message));
}

json_t *caveats_json(const struct trace *trace)
{
    json_t *caveats = json_array();
    if (!trace->complete)
        json_array_append_new(caveats, diagnostic_json(&incomplete));
    for (size_t i = 0; i < trace->diagnostic_count; i++)
        json_array_append_new(caveats, diagnostic_json(&trace->diagnostics[i]));
    return caveats;
}
