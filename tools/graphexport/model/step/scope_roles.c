#include "model/step/scope_roles.h"

#include <fnmatch.h>

/* Globs, in any case. The first that matches wins. */
static const struct {
    const char *glob;
    enum scope_role role;
} rules[] = {
    {"*dataloader*", ROLE_DATA_LOADER}, {"data[ _]load*", ROLE_DATA_LOADER},
    {"torch.compile", ROLE_COMPILE},    {"triton.compile", ROLE_COMPILE},
    {"triton.autotune", ROLE_COMPILE},  {"XlaCompile*", ROLE_COMPILE},
    {"XlaAutotun*", ROLE_COMPILE},      {"warmup", ROLE_WARM_UP},
    {"warm[ _-]up", ROLE_WARM_UP},      {"forward", ROLE_FORWARD},
    {"backward", ROLE_BACKWARD},        {"optimizer", ROLE_OPTIMIZER},
    {"optimizer.*", ROLE_OPTIMIZER},
};

static bool name_matches(const struct node *scope, const char *glob)
{
    return fnmatch(glob, scope->name, FNM_CASEFOLD) == 0;
}

static enum scope_role own_role(const struct node *scope)
{
    for (size_t i = 0; i < ARRAY_COUNT(rules); i++)
        if (name_matches(scope, rules[i].glob))
            return rules[i].role;
    /* The PyTorch hook names an optimizer's step after its class. */
    return fnmatch("[A-Z]*.step", scope->name, 0) == 0 ? ROLE_OPTIMIZER : ROLE_NONE;
}

enum scope_role *scope_roles_create(const struct trace *trace)
{
    enum scope_role *roles = memory_array(trace->node_count, sizeof *roles);
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        enum scope_role outer = node->parent ? roles[node->parent->index] : ROLE_NONE;
        bool is_taken = outer == ROLE_DATA_LOADER || outer == ROLE_COMPILE;
        enum scope_role own = node_is_scope(node) && !is_taken ? own_role(node) : ROLE_NONE;
        roles[i] = own != ROLE_NONE ? own : outer;
    }
    return roles;
}

bool scope_is_called_step(const struct node *scope)
{
    return own_role(scope) == ROLE_NONE &&
           (name_matches(scope, "*step*") || name_matches(scope, "iter*"));
}

bool scope_is_called_prefill(const struct node *scope)
{
    return fnmatch("*@(prefill|prompt)*", scope->inner_path, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

bool scope_is_called_decode(const struct node *scope)
{
    return fnmatch("?(*[ _.])@(decode|token)?([ _]*)", scope->name, FNM_CASEFOLD | FNM_EXTMATCH) ==
           0;
}
