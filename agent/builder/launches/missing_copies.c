#include "builder/launches/missing_copies.h"

#include "builder/launches/executions.h"
#include "builder/launches/replay_records.h"

/* The last node comes first, so that records in order are found at the end. */
void missing_copies_await(struct oom_guard *oom, struct replay *replay)
{
    const struct resolved_graph *resolved = replay->exec->resolved;
    for (uint32_t i = resolved->node_count; i-- > 0;) {
        const struct exec_node *node = &resolved->nodes[i];
        if (operation_may_be_peer_copy(&node->operation) && exec_node_is_measured(node) &&
            !node->is_conditional)
            APPEND(oom, replay->awaited_copies) = i;
    }
}

bool launch_lacks_only_copies(const struct builder *builder, const struct pending_launch *pending)
{
    size_t copy_count =
        pending->replay ? pending->replay->awaited_copies.count : pending->may_be_peer_copy;
    return builder->are_peer_records_off && pending->received < pending->expected &&
           pending->expected - pending->received <= copy_count;
}

static void report(struct model *model, const struct node *node)
{
    model_diagnose(model, DIAGNOSTIC_WORK_UNTIMED, 1, scope_path(node->parent));
    model_diagnose(model, DIAGNOSTIC_COPY_RECORD_MISSING, 1, "");
}

void missing_copies_store(struct builder *builder, struct pending_launch *pending)
{
    struct replay *replay = pending->replay;
    if (!replay) {
        report(builder->model, pending->node);
        execution_add_untimed(builder->model, pending);
        return;
    }
    for (size_t i = replay->awaited_copies.count; i-- > 0;) {
        uint32_t index = replay->awaited_copies.items[i];
        report(builder->model, replay->graph ? replay->graph->nodes[index] : pending->node);
        if (replay->graph)
            replay_add_untimed(builder, replay, index);
    }
}
