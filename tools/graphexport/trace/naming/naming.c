#include "trace/naming/naming.h"

#include "trace/naming/graphs.h"
#include "trace/naming/namesakes.h"
#include "trace/naming/ops.h"
#include "trace/naming/scopes.h"
#include "trace/naming/user_rules.h"
#include "trace/redirect.h"

/* The agent leaves `nest` rules to us. */
static bool may_hold_paths(const struct trace *trace)
{
    for (size_t i = 0; i < trace->node_count; i++)
        if (node_is_scope(&trace->nodes[i]) && strchr(trace->nodes[i].name, '/'))
            return true;
    return false;
}

static bool rules_apply(struct trace *trace, struct rule_history *history, struct error *err)
{
    if (!rule_history_compile(history, trace, err))
        return false;
    struct trace_edit edit = {trace};
    bool has_changed = !history->is_current && ops_name(trace, history);
    bool is_named = scopes_name(&edit, history, &has_changed, err);
    bool has_removals = edit.removal_count > 0;
    if (has_changed)
        edit_commit(&edit);
    user_rules_note(history->present);
    return is_named && (!has_removals || redirect_begin(trace, err));
}

bool trace_name(struct trace *trace, struct error *err)
{
    struct rule_history history;
    bool is_named = rule_history_read(&history, trace, err);
    if (is_named && (!history.is_current || may_hold_paths(trace)))
        is_named = rules_apply(trace, &history, err);
    trace->has_new_names = is_named && !history.is_current;
    if (is_named && history.files[0].size > 0)
        trace->new_rules = arena_text(&trace->arena, history.files[0].text);
    if (is_named) {
        namesakes_distinguish(&trace, 1);
        graphs_name(trace);
    }
    rule_history_free(&history);
    return is_named;
}
