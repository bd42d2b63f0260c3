#include "base/digits.h"
#include "base/escape.h"
#include "report/renderers.h"

#include <string.h>

struct json_writer {
    FILE *out;
    bool is_indented;
    int depth;
    bool has_members; /* the open object or array has one already */
};

static void element_write(struct json_writer *writer, const struct element *element);

static void line_break(const struct json_writer *writer)
{
    if (!writer->is_indented)
        return;
    putc_unlocked('\n', writer->out);
    for (int i = 0; i < 2 * writer->depth; i++)
        putc_unlocked(' ', writer->out);
}

static void string_write(FILE *out, const char *text)
{
    putc_unlocked('"', out);
    text_write(out, text, TEXT_JSON_REPORT);
    putc_unlocked('"', out);
}

static void field_write(FILE *out, const struct field *field)
{
    if (!field_has_value(field)) {
        fputs_unlocked("null", out);
    } else if (field->type == TYPE_FLAG) {
        fputs_unlocked(field->integer ? "true" : "false", out);
    } else if (field->type < TYPE_ID) {
        string_write(out, field->text);
    } else if (!field->is_real) {
        digits_write(out, field->integer);
    } else {
        char digits[32];
        snprintf(digits, sizeof digits, "%.15g", field->real);
        fputs_unlocked(digits, out);
        fputs_unlocked(strpbrk(digits, ".e") ? "" : ".0", out);
    }
}

static void members_write(struct json_writer *writer, const struct section *section)
{
    bool is_object = section->element.kind == ELEMENT_SECTION;
    for (const struct element *member = section->first; member; member = member->next) {
        if (is_object && !member->key) {
            if (member->kind == ELEMENT_SECTION)
                members_write(writer, element_section(member));
            continue;
        }
        if (writer->has_members)
            putc_unlocked(',', writer->out);
        line_break(writer);
        if (is_object) {
            string_write(writer->out, member->key);
            fputs_unlocked(writer->is_indented ? ": " : ":", writer->out);
        }
        element_write(writer, member);
        writer->has_members = true;
    }
}

static void element_write(struct json_writer *writer, const struct element *element)
{
    if (element_field(element)) {
        field_write(writer->out, element_field(element));
        return;
    }
    const char *brackets = element->kind == ELEMENT_SECTION ? "{}" : "[]";
    putc_unlocked(brackets[0], writer->out);
    writer->has_members = false;
    writer->depth++;
    members_write(writer, element_section(element));
    writer->depth--;
    if (writer->has_members)
        line_break(writer);
    putc_unlocked(brackets[1], writer->out);
}

void render_json(FILE *out, const struct document *document)
{
    struct json_writer writer = {.out = out,
                                 .is_indented = document->options.format == REPORT_JSON};
    element_write(&writer, &document->root.element);
    fputc('\n', out);
}
