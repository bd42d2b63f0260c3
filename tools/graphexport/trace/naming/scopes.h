/* Cleans, nests, merges and classifies a trace's scopes, as the agent would under the present
 * rules. Graphs follow the scopes that they are named after. */
#ifndef GRAPHEXPORT_TRACE_NAMING_SCOPES_H
#define GRAPHEXPORT_TRACE_NAMING_SCOPES_H

#include "trace/edit.h"
#include "trace/naming/rule_history.h"

/* Sets `*has_changed` if the edit must be committed. On failure it has changed nothing. */
bool scopes_name(struct trace_edit *edit, const struct rule_history *history, bool *has_changed,
                 struct error *err);

#endif
