/* The trace files of one `record`: those that it replaces, and those that it leaves. */
#ifndef GRAPHEXPORT_CMD_RECORD_TRACES_H
#define GRAPHEXPORT_CMD_RECORD_TRACES_H

#include "base/error.h"

/* Removes the files that the absolute `pattern` names on this host, with their logs. %r stands for
 * this process's rank or, if it has none, for any. Names with %p are new each time, and stay. */
bool traces_remove(const char *pattern, struct error *err);

/* Creates the file to which each agent adds its trace's path. NULL on failure; the caller removes
 * the file and frees the path. */
char *trace_list_create(struct error *err);

/* Tells the user of each trace in that file, or why there may be none. Then finishes them. */
void trace_list_report(const char *list_path, bool was_killed);

#endif
