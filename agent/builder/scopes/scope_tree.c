#include "builder/scopes/scope_tree.h"

#include "common/naming/naming.h"
#include "model/node.h"

enum {
    MAX_DEPTH = 128
};

static const char overflow_name[] = "(overflow)";

struct scope_entry {
    XXH128_hash_t key; /* of the name, seeded with the parent's id */
    struct node *scope;
    UT_hash_handle hh;
};

static XXH128_hash_t key_of(const struct node *parent, const char *name)
{
    return XXH3_128bits_withSeed(name, strlen(name), parent ? (uint64_t)parent->id : 0);
}

static struct node *find(const struct model *model, const struct node *parent, const char *name)
{
    XXH128_hash_t key = key_of(parent, name);
    struct scope_entry *entry;
    TABLE_FIND(model->scope_tree, &key, entry);
    return entry ? entry->scope : NULL;
}

static struct node *add(struct model *model, struct node *parent, const char *name,
                        enum node_kind kind)
{
    struct node *scope =
        node_new(model, model->graphs.items[0], parent, &(struct operation){.kind = kind}, NULL);
    scope->name = alloc_strdup(name);
    scope->inner_path = parent ? alloc_printf("%s/%s", parent->inner_path, name) : scope->name;

    struct scope_entry *entry = alloc_zeroed(sizeof *entry);
    entry->key = key_of(parent, name);
    entry->scope = scope;
    TABLE_ADD(model->scope_tree, entry);
    return scope;
}

struct node *scope_special(struct model *model, struct node *parent, const char *name)
{
    struct node *scope = find(model, parent, name);
    return scope ? scope : add(model, parent, name, NODE_SCOPE);
}

static struct range_meaning meaning_of(struct model *model, const char *domain, const char *name)
{
    struct range_meaning meaning;
    if (!naming_range(model->naming, domain, name, &meaning))
        alloc_fail();
    return meaning;
}

bool scope_is_named(struct model *model, const struct node *scope, const char *domain,
                    const char *name)
{
    return strcmp(scope->name, meaning_of(model, domain, name).name) == 0;
}

static enum node_kind kind_of(const struct node *parent, const struct range_meaning *meaning)
{
    if (meaning->layer >= 0)
        return NODE_LAYER;
    return meaning->is_brick || (parent && parent->layer != UNKNOWN) ? NODE_BRICK : NODE_SCOPE;
}

static struct node *fold(struct model *model, struct node *parent)
{
    model_diagnose(model, DIAGNOSTIC_NODES_FOLDED, 1, "");
    if (parent && strcmp(parent->name, overflow_name) == 0)
        return NULL;
    return scope_special(model, parent, overflow_name);
}

struct node *scope_for_range(struct model *model, struct node *parent, const char *domain,
                             const char *name, enum node_kind kind)
{
    struct range_meaning meaning = meaning_of(model, domain, name);
    if (meaning.is_ignored)
        return NULL;
    struct node *scope = find(model, parent, meaning.name);
    if (scope)
        return scope;

    if (parent && parent->depth >= MAX_DEPTH) {
        model_diagnose(model, DIAGNOSTIC_SCOPES_TOO_DEEP, 1, meaning.name);
        return NULL;
    }
    if (!nodes_fit(model, 1))
        return fold(model, parent);

    scope = add(model, parent, meaning.name, kind == NODE_SCOPE ? kind_of(parent, &meaning) : kind);
    if (scope->operation.kind == NODE_LAYER && meaning.layer >= 0)
        scope->layer = meaning.layer;
    if (meaning.category)
        scope->category = meaning.category;
    else if (!scope->category && scope->operation.kind == NODE_BRICK)
        scope->category = "Other";
    return scope;
}
