/* The HTML report: page.html, with the styles, the scripts and the data, as JSON, put into it.
 * Names reach the page only in that JSON, and the scripts only ever show them as text. */
#ifndef GRAPHEXPORT_EXPORT_HTML_PAGE_H
#define GRAPHEXPORT_EXPORT_HTML_PAGE_H

#include "analysis/diff/diff.h"
#include "export/html/run.h"

/* Without Graphviz both succeed with a warning, and the page says what to install. */
bool page_write(FILE *out, const struct run *run, struct error *err);
bool page_write_diff(FILE *out, const struct diff *diff, struct error *err);

#endif
