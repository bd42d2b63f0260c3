#include "export/dot/svg_stack.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* An attribute of the <svg> element, in points; 0 if it is missing or absurd. */
static long document_points(const char *document, const char *attribute)
{
    const char *element = strstr(document, "<svg ");
    const char *found = element ? strstr(element, attribute) : NULL;
    long points = found ? strtol(found + strlen(attribute), NULL, 10) : 0;
    return points > 0 && points <= INT_MAX ? points : 0;
}

void svg_stack_write(FILE *out, const struct svg_stack *stack)
{
    if (stack->count == 1) {
        fputs(stack->documents[0], out);
        return;
    }
    long width = 0;
    long height = 0;
    for (size_t i = 0; i < stack->count; i++) {
        long own_width = document_points(stack->documents[i], "width=\"");
        width = own_width > width ? own_width : width;
        height += document_points(stack->documents[i], "height=\"");
    }
    fprintf(out,
            "<svg width=\"%ldpt\" height=\"%ldpt\" xmlns=\"http://www.w3.org/2000/svg\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            width, height);
    long top = 0;
    for (size_t i = 0; i < stack->count; i++) {
        const char *element = strstr(stack->documents[i], "<svg ");
        if (element)
            fprintf(out, "<svg y=\"%ldpt\" %s", top, element + strlen("<svg "));
        top += document_points(stack->documents[i], "height=\"");
    }
    fputs("</svg>\n", out);
}
