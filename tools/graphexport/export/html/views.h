/* How a graph opens in the page. A view shows what one item holds, as deep as stays readable, and
 * each box of it that holds more has a view of its own. A folded layer uses the view of the layer
 * that it was folded into. */
#ifndef GRAPHEXPORT_EXPORT_HTML_VIEWS_H
#define GRAPHEXPORT_EXPORT_HTML_VIEWS_H

#include "export/html/layouts.h"
#include "model/outline/outline.h"

/* A new object, from the serial of an item of the folded `outline` to its view: `diagrams`, usually
 * one (see diagram.h), and `edges_left_out`, the number of arrows that none of them draws. */
json_t *views_json(const struct outline *outline, struct layouts *layouts);

#endif
