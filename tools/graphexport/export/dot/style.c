#include "export/dot/style.h"

#include "base/escape.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAX_TITLE_COLUMNS = 64,
    MAX_LINE_COLUMNS = 120,
    /* Graphviz refuses a string of 16 KB, so a long name goes in as a sum of pieces. */
    TOOLTIP_PIECE_BYTES = 1024,
    MAX_TOOLTIP_PIECES = 16,
};

struct colour heat_colour(double heat)
{
    static const double hottest[] = {0xff, 0xb4, 0x78};
    double part = heat > 0 ? fmin(heat, 1) : 0;
    unsigned char channels[3];
    for (int i = 0; i < 3; i++)
        channels[i] = (unsigned char)lround(255 + (hottest[i] - 255) * part);
    struct colour colour;
    snprintf(colour.text, sizeof colour.text, "#%02x%02x%02x", channels[0], channels[1],
             channels[2]);
    return colour;
}

void digraph_begin(FILE *out, const char *name, bool left_to_right, const char *title)
{
    fprintf(out, "digraph %s {\n", name);
    fprintf(
        out,
        "  graph [id=%s, rankdir=%s, ranksep=%s, nodesep=%s, pad=0.2, newrank=true, tooltip=\" \", "
        "fontname=\"Helvetica\", fontsize=9, fontcolor=\"" COLOUR_TEXT
        "\", labelloc=t, labeljust=l];\n",
        name, left_to_right ? "LR" : "TB", left_to_right ? "0.45" : "0.22",
        left_to_right ? "0.08" : "0.25");
    fputs(
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white, color=\"" COLOUR_LINE "\", "
        "height=0.3, margin=\"0.11,0.04\", fontname=\"Helvetica\", fontsize=10, "
        "fontcolor=\"" COLOUR_TEXT "\"];\n"
        "  edge [color=\"" COLOUR_DETAIL "\", arrowsize=0.55, fontname=\"Helvetica\", fontsize=8, "
        "fontcolor=\"" COLOUR_DETAIL "\"];\n  ",
        out);
    label_begin(out, title, 14);
}

static void title_begin(FILE *out, const char *title, int points)
{
    fprintf(out,
            "label=<<table border=\"0\" cellborder=\"0\" cellspacing=\"0\" cellpadding=\"0\">"
            "<tr><td align=\"left\"><font point-size=\"%d\"><b>",
            points);
    text_write_clipped(out, *title ? title : " ", TEXT_DOT_HTML, MAX_TITLE_COLUMNS);
    fputs("</b></font>", out);
}

void label_begin(FILE *out, const char *title, int points)
{
    title_begin(out, title, points);
    fputs("</td></tr>", out);
}

void frame_label_begin(FILE *out, const char *title, const char *aside)
{
    title_begin(out, title, 10);
    if (*aside) {
        fputs("<font point-size=\"10\" color=\"" COLOUR_DETAIL "\">&#160;· ", out);
        text_write_clipped(out, aside, TEXT_DOT_HTML, MAX_LINE_COLUMNS);
        fputs("</font>", out);
    }
    fputs("</td></tr>", out);
}

void label_line(FILE *out, const char *text, const char *colour)
{
    if (!text || !*text)
        return;
    fprintf(out, "<tr><td align=\"left\"><font point-size=\"9\" color=\"%s\">", colour);
    text_write_clipped(out, text, TEXT_DOT_HTML, MAX_LINE_COLUMNS);
    fputs("</font></td></tr>", out);
}

void label_end(FILE *out)
{
    fputs("</table>>", out);
}

void operation_label_write(FILE *out, const struct node *node)
{
    fputs("label =\"", out);
    text_write_clipped(out, node_operation(node), TEXT_DOT, MAX_TITLE_COLUMNS);
    fputc('"', out);
}

static void tooltip_text_write(FILE *out, const char *text)
{
    for (int pieces = 0; *text && pieces < MAX_TOOLTIP_PIECES; pieces++) {
        char piece[TOOLTIP_PIECE_BYTES + 4] = "";
        size_t length = strnlen(text, TOOLTIP_PIECE_BYTES);
        while (length < sizeof piece - 1 && (text[length] & 0xc0) == 0x80)
            length++;
        memcpy(piece, text, length);
        text += length;
        fputs(pieces > 0 ? "\" + \"" : "", out);
        text_write(out, piece, TEXT_DOT_TOOLTIP);
    }
    fputs(*text ? "…" : "", out);
}

static void tooltip_line_write(FILE *out, const char *text)
{
    if (!text || !*text)
        return;
    fputs("&#10;", out);
    tooltip_text_write(out, text);
}

static struct strbuf node_figures(const struct node *node)
{
    const struct node_stats *stats = &node->stats;
    struct strbuf figures = {""};
    strbuf_join(&figures, "node %" PRId64, node->id);
    if (is_known(stats->count))
        strbuf_join(&figures, "%s run%s", count_text(stats->count).text, plural(stats->count));
    if (is_known(stats->min_ns))
        strbuf_join(&figures, "%s to %s", duration_text(stats->min_ns).text,
                    duration_text(stats->max_ns).text);
    if (node->kernel && is_known(node->kernel->registers))
        strbuf_join(&figures, "%" PRId64 " registers", node->kernel->registers);
    if (node->kernel && node->kernel->shared_bytes > 0)
        strbuf_join(&figures, "%s shared", bytes_text(node->kernel->shared_bytes).text);
    return figures;
}

void tooltip_write(FILE *out, const struct node *node)
{
    fputs("tooltip=\"", out);
    tooltip_text_write(out, node->name);
    tooltip_line_write(out, node->path);
    tooltip_line_write(out, node_source(node).text);
    tooltip_line_write(out, node_shape(node).text);
    tooltip_line_write(out, node_figures(node).text);
    fputc('"', out);
}

void box_form_write(FILE *out, const struct node *node, bool dashed)
{
    const char *shape = "box";
    const char *style = "filled";
    switch (node->kind) {
    case NODE_KERNEL:
    case NODE_OTHER:
        style = "rounded,filled";
        break;
    case NODE_GRAPH_LAUNCH:
        shape = "box3d";
        break;
    case NODE_FUNCTION:
        shape = "note";
        break;
    case NODE_SYNC:
    case NODE_HOST:
    case NODE_EVENT:
    case NODE_EMPTY:
        style = "rounded,filled,dashed";
        break;
    default:
        shape = node_is_scope(node) || node_is_owner(node) ? "folder" : "box";
    }
    fprintf(out, "shape=%s, style=\"%s%s\"", shape, style, dashed ? ",dashed" : "");
}

void edge_form_write(FILE *out, enum edge_kind kind, bool programmatic)
{
    static const char *const forms[EDGE_KIND_COUNT] = {
        [EDGE_DEPENDS] = "",
        [EDGE_SEQUENCE] = ", style=dashed, color=\"" COLOUR_LINE "\"",
        [EDGE_CALLS] = ", style=dotted, arrowhead=vee, color=\"" COLOUR_OWNER "\"",
    };
    fprintf(out, "class=%s%s%s", edge_kind_name(kind), forms[kind],
            programmatic ? ", arrowhead=empty" : "");
}

struct strbuf trace_warning(const struct trace *trace)
{
    struct strbuf warning = {""};
    if (!trace->complete)
        strbuf_join(&warning, "incomplete trace");
    const char *previous = "";
    for (size_t i = 0; i < trace->diagnostic_count; i++) {
        const struct diagnostic *diagnostic = &trace->diagnostics[i];
        if (strcmp(diagnostic->severity, "loss") == 0 && strcmp(diagnostic->code, previous) != 0)
            strbuf_join(&warning, "%s%s", i == 0 ? "the trace lacks data: " : "", diagnostic->code);
        previous = diagnostic->code;
    }
    return warning;
}
