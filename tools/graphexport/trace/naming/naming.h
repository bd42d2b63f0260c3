/* Names a loaded trace by the present rules: those of --rules, of its recording and built in. */
#ifndef GRAPHEXPORT_TRACE_NAMING_NAMING_H
#define GRAPHEXPORT_TRACE_NAMING_NAMING_H

#include "trace/trace.h"

/* It may move the nodes, as trace/edit.h does. */
bool trace_name(struct trace *trace, struct error *err);

#endif
