/* The fonts, colours and labels that all pictures share. */
#ifndef GRAPHEXPORT_EXPORT_DOT_STYLE_H
#define GRAPHEXPORT_EXPORT_DOT_STYLE_H

#include "trace/names.h"

#define COLOUR_TEXT "#1f2328"
#define COLOUR_DETAIL "#57606a"
#define COLOUR_LINE "#8c959f"
#define COLOUR_FAINT "#c4cbd3"
#define COLOUR_ALERT "#cf222e"
#define COLOUR_FOLD "#0969da"
#define COLOUR_OWNER "#8250df"

struct colour {
    char text[8];
};

/* From white at 0 to orange at 1. */
struct colour heat_colour(double heat);

/* Opens a digraph, up to the first lines of its title. label_end() and ";" finish the title. */
void digraph_begin(FILE *out, const char *name, bool left_to_right, const char *title);

/* An HTML-like label: label_begin(), any label_line(), label_end(). */
void label_begin(FILE *out, const char *title, int points);
void frame_label_begin(FILE *out, const char *title, const char *aside); /* both on one line */
void label_line(FILE *out, const char *text, const char *colour); /* nothing if `text` is empty */
void label_end(FILE *out);

/* The label that `grep -c 'label ="AsType"'` counts. No other attribute has that space. */
void operation_label_write(FILE *out, const struct node *node);

/* The tooltip attribute: a node's whole name, path and figures. */
void tooltip_write(FILE *out, const struct node *node);

/* The `shape` and `style` attributes of a node's box. */
void box_form_write(FILE *out, const struct node *node, bool dashed);

/* The attributes that tell an edge's kind. */
void edge_form_write(FILE *out, enum edge_kind kind, bool programmatic);

/* A line for the title that says why the figures may fall short; empty if they do not. */
struct strbuf trace_warning(const struct trace *trace);

#endif
