#include "report/caveats.h"

#include "base/units.h"
#include "report/render.h"

#include <string.h>

enum {
    MAX_LINES_PER_CODE = 3
};

void caveat_list_add(struct section *parent, struct caveats caveats)
{
    struct section *list = list_add(parent, "caveats", NULL);
    for (size_t i = 0; i < caveats.count; i++) {
        struct section *row = row_add(list);
        field_name(row, "code", NULL, caveats.items[i].code);
        field_name(row, "severity", NULL, caveats.items[i].severity);
        field_name(row, "subject", NULL, caveats.items[i].subject);
        field_count(row, "count", NULL, caveats.items[i].count);
        field_name(row, "message", NULL, caveats.items[i].message);
    }
}

/* The agent ends a message with its subject, so that it reads whole in SQL. */
static bool message_names_subject(const struct diagnostic *caveat)
{
    size_t length = strlen(caveat->message);
    size_t subject_length = strlen(caveat->subject);
    if (length <= subject_length)
        return false;
    const char *tail = caveat->message + length - subject_length;
    return tail[-1] == ' ' && strcmp(tail, caveat->subject) == 0;
}

/* Unlike note_add(), it keeps the line out of JSON's `notes`, as `caveats` has it. */
static void text_add(struct section *parent, const struct diagnostic *caveat, const char *subject,
                     const char *text)
{
    bool is_note = strcmp(caveat->severity, "note") == 0;
    struct field *line = sentence_add(parent, is_note ? STYLE_CYAN : STYLE_YELLOW, "%s%s%s",
                                      subject ? subject : "", subject ? ": " : "", text);
    line->element.kind = is_note ? ELEMENT_NOTE : ELEMENT_WARNING;
}

void caveat_line_add(struct section *parent, const struct diagnostic *caveat, const char *subject)
{
    bool has_subject = caveat->subject && !message_names_subject(caveat);
    const char *times = caveat->count > 1
                            ? document_format(parent, ", %s times", count_text(caveat->count).text)
                            : "";
    text_add(parent, caveat, subject,
             document_format(parent, "%s [%s%s%s%s]", caveat->message, caveat->code,
                             has_subject ? ": " : "", has_subject ? caveat->subject : "", times));
}

void caveat_lines_add(struct section *parent, struct caveats caveats, const char *subject)
{
    for (size_t start = 0, end = 0; start < caveats.count; start = end) {
        const struct diagnostic *first = &caveats.items[start];
        for (; end < caveats.count && strcmp(caveats.items[end].code, first->code) == 0; end++)
            if (end - start < MAX_LINES_PER_CODE)
                caveat_line_add(parent, &caveats.items[end], subject);
        if (end - start > MAX_LINES_PER_CODE)
            text_add(parent, first, subject,
                     document_format(parent, "and %zu more like it, in the diagnostics view",
                                     end - start - MAX_LINES_PER_CODE));
    }
}

void caveats_add(struct section *parent, const struct trace *trace)
{
    struct caveats caveats = trace_caveats(trace, &parent->element.document->arena);
    caveat_list_add(parent, caveats);
    caveat_lines_add(parent, caveats, NULL);
}

void stalls_warn(struct section *parent, const struct step_profile *profile, const char *subject)
{
    if (profile && step_profile_is_stalled(profile))
        warning_add(parent,
                    "%s%sat least %s a step went to stalls of 1 ms or more in changing kernels, as "
                    "on a shared GPU. They count as the time of those kernels: record on a GPU of "
                    "your own",
                    subject ? subject : "", subject ? ": " : "",
                    mean_time_text(profile->stalled_ns).text);
}

static struct document *caveats_document(const struct trace *trace)
{
    struct document *document = document_create("caveats", &(struct report_options){0});
    caveats_add(&document->root, trace);
    return document;
}

void caveats_warn(const struct trace *trace)
{
    struct document *document = caveats_document(trace);
    document_warn(document, trace->path);
    document_free(document);
}

json_t *caveats_json(const struct trace *trace)
{
    json_t *object = document_json(caveats_document(trace));
    json_t *list = json_incref(json_object_get(object, "caveats"));
    json_decref(object);
    return list;
}
