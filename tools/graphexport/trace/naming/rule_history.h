/* The rules that have named a trace, and those that name it now.
 *
 * A trace does not say who gave each kind, category or op. What differs from the answer of the
 * built-in rules of its time came from a user's rules, the C API or inference, so it stands, unless
 * a rule of --rules says otherwise. The rest follows the present rules. */
#ifndef GRAPHEXPORT_TRACE_NAMING_RULE_HISTORY_H
#define GRAPHEXPORT_TRACE_NAMING_RULE_HISTORY_H

#include "common/naming/naming.h"
#include "trace/trace.h"

struct rule_history {
    struct rule_file past_built_in;
    struct rule_file
        *files; /* in force now: --rules, the user's earlier files, the built-in ones */
    size_t file_count;
    bool is_current; /* those have all named the trace already */

    struct naming *past, *present; /* after rule_history_compile() */
};

/* The texts lie in the trace's arena. rule_history_free() must follow, also on failure. */
bool rule_history_read(struct rule_history *history, struct trace *trace, struct error *err);

bool rule_history_compile(struct rule_history *history, const struct trace *trace,
                          struct error *err);

void rule_history_free(struct rule_history *history);

#endif
