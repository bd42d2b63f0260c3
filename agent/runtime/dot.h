/* The agent holds no exporter: it runs the graphexport installed beside it. */
#ifndef AGENT_RUNTIME_DOT_H
#define AGENT_RUNTIME_DOT_H

#include <limits.h>
#include <stdbool.h>

/* GRAPHAGENT_DOT, made absolute and this process's own if the trace's name had to be. */
bool dot_prefix_for(const char *trace_path, char prefix[PATH_MAX]);

/* Writes <prefix>_<graph id>.dot. 0, or a negative errno value after a warning. */
int dot_export(const char *trace_path, const char *prefix);

#endif
