/* The critical path, drawn. */
#ifndef GRAPHEXPORT_EXPORT_DOT_CRITICAL_PATH_H
#define GRAPHEXPORT_EXPORT_DOT_CRITICAL_PATH_H

#include "analysis/critical_path.h"

#include <stdio.h>

/* A digraph for each graph that has work in the step, with the path highlighted. */
bool critical_path_draw(FILE *out, const struct critical_path *path, struct error *err);

#endif
