#include "builder/scopes/eager_nodes.h"

#include "builder/symbols/functions.h"
#include "model/node.h"
#include "builder/scopes/scope_tree.h"

enum {
    MAX_OCCURRENCES = 1024
};

struct site_key {
    struct node *parent;
    struct function *function;
    struct graph *target;
    int64_t device;
    struct operation operation;
};

/* Equal work in one scope, with a node for each occurrence. */
struct site {
    struct site_key key;
    ARRAY(struct node *) nodes;
    UT_hash_handle hh;
};

struct sites {
    struct site *table;
};

struct sites *sites_new(void)
{
    return memory_new(sizeof(struct sites));
}

/* NULL if it is new and may not be added. */
static struct site *site_find(struct model *model, const struct site_key *key, bool may_add)
{
    struct site *site;
    TABLE_FIND(model->sites->table, key, site);
    if (!site && may_add) {
        site = memory_new(sizeof *site);
        site->key = *key;
        TABLE_ADD(model->sites->table, site);
    }
    return site;
}

static struct node *site_add_node(struct model *model, struct site *site,
                                  const struct operation *operation)
{
    const struct site_key *key = &site->key;
    struct node *node =
        node_new(model, model->graphs.items[0], key->parent, operation, key->function);
    node->target = key->target;
    node->device = key->device < 0 ? UNKNOWN : key->device;
    APPEND(site->nodes) = node;
    return node;
}

struct node *site_for_overflow(struct model *model, struct node *scope)
{
    struct site_key key = {scope, .device = -1, .operation = {NODE_OTHER, VARIANT_OVERFLOW}};
    struct site *site = site_find(model, &key, true);
    model_diagnose(model, DIAGNOSTIC_NODES_FOLDED, 1, "");
    return site->nodes.count ? site->nodes.items[0] : site_add_node(model, site, &key.operation);
}

static size_t next_occurrence(struct model *model, struct run *run, const struct site *site)
{
    for (size_t i = run->occurrences.count; i-- > 0;) {
        struct occurrence *occurrence = &run->occurrences.items[i];
        if (occurrence->site != site)
            continue;
        if (occurrence->count < MAX_OCCURRENCES)
            return occurrence->count++;
        model_diagnose(model, DIAGNOSTIC_OCCURRENCES_FOLDED, 1, run->scope->inner_path);
        return MAX_OCCURRENCES - 1;
    }
    APPEND(run->occurrences) = (struct occurrence){site, 1};
    return 0;
}

/* With no `run`, the site has one node. */
static struct node *node_of(struct model *model, const struct site_key *key, struct run *run,
                            const struct operation *operation)
{
    bool may_add = nodes_fit(model, 1);
    struct site *site = site_find(model, key, may_add);
    if (!site)
        return site_for_overflow(model, key->parent);
    size_t occurrence = run ? next_occurrence(model, run, site) : 0;
    if (occurrence < site->nodes.count)
        return site->nodes.items[occurrence];
    return may_add ? site_add_node(model, site, operation) : site_for_overflow(model, key->parent);
}

/* After a clear, a node describes what has run since. */
static void start_afresh(struct node *node, const struct operation *seen)
{
    node->operation = *seen;
    node->usage = (struct kernel_usage){0};
    node->varies = node->is_measured = false;
}

static void note_variation(struct model *model, struct node *node, const struct operation *seen)
{
    const struct operation *first = &node->operation;
    if (node->varies || first->kind != seen->kind ||
        (first->bytes == seen->bytes &&
         memcmp(&first->shape, &seen->shape, sizeof seen->shape) == 0))
        return;
    node->varies = true;
    node_touch_row(model, node);
}

struct node *site_for_work(struct model *model, struct run *run, const struct operation *operation,
                           struct function *function, int64_t device)
{
    struct site_key key = {run_scope(run), function, NULL, device, *operation};
    if (run) {
        key.operation.shape = (struct launch_shape){0};
        key.operation.bytes = 0;
    }
    struct node *node = node_of(model, &key, run, operation);
    if (!node->is_visible && node->operation.variant != VARIANT_OVERFLOW)
        start_afresh(node, operation);
    note_variation(model, node, operation);
    return node;
}

struct node *site_for_replay(struct model *model, struct run *run, struct graph *target,
                             int64_t device)
{
    struct site_key key = {run_scope(run), NULL, target, device, {NODE_GRAPH_LAUNCH}};
    return node_of(model, &key, NULL, &key.operation);
}

struct node *site_for_unplaced(struct model *model, const struct record *record)
{
    struct site_key key = {
        .parent = scope_special(model, NULL, "(unplaced)"),
        .function = record->symbol ? function_launched(model, record->symbol, 0) : NULL,
        .device = record->device,
        .operation = record->operation,
    };
    return node_of(model, &key, NULL, &key.operation);
}
