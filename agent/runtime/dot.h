/* The agent holds no exporter: it runs the graphexport installed beside it. */
#ifndef AGENT_RUNTIME_DOT_H
#define AGENT_RUNTIME_DOT_H

#include <limits.h>
#include <stdbool.h>

/* GRAPHAGENT_DOT as an absolute path. The pid is added if the trace's name needed it too. */
bool dot_prefix_for(const char *trace_path, char prefix[PATH_MAX]);

/* Writes <prefix>_<graph id>.dot. 0, or a negative errno value after a warning. */
int dot_export(const char *trace_path, const char *prefix);

#endif
