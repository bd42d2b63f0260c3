/* Pictures that go into one SVG file, one below the other. */
#ifndef GRAPHEXPORT_EXPORT_DOT_SVG_STACK_H
#define GRAPHEXPORT_EXPORT_DOT_SVG_STACK_H

#include <stdio.h>

/* Graphviz's SVG documents, which the caller owns. */
struct svg_stack {
    char **documents;
    size_t count, capacity;
};

void svg_stack_write(FILE *out, const struct svg_stack *stack);

#endif
