/* Merges the eager work of scopes that have become one, as the agent would have recorded it: the
 * nth launch of a kernel in each of them is one node. */
#ifndef GRAPHEXPORT_TRACE_NAMING_EQUAL_WORK_H
#define GRAPHEXPORT_TRACE_NAMING_EQUAL_WORK_H

#include "base/key_table.h"
#include "trace/edit.h"

/* Takes the nodes in order, each still under its stored parent, which has become `scope`. True if
 * it has merged `node` into an earlier one. */
bool equal_work_merge(struct trace_edit *edit, struct key_table *seen, const struct node *node,
                      const struct node *scope);

#endif
