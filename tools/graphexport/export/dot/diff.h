/* A comparison of two runs, drawn. */
#ifndef GRAPHEXPORT_EXPORT_DOT_DIFF_H
#define GRAPHEXPORT_EXPORT_DOT_DIFF_H

#include "analysis/diff/diff.h"

#include <stdio.h>

void diff_write_dot(FILE *out, const struct diff *diff);

#endif
