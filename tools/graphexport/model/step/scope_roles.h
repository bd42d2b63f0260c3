/* What a scope's name says about the time in it. */
#ifndef GRAPHEXPORT_MODEL_STEP_SCOPE_ROLES_H
#define GRAPHEXPORT_MODEL_STEP_SCOPE_ROLES_H

#include "trace/trace.h"

enum scope_role {
    ROLE_NONE,
    ROLE_DATA_LOADER,
    ROLE_COMPILE,
    ROLE_WARM_UP,
    ROLE_FORWARD,
    ROLE_BACKWARD,
    ROLE_OPTIMIZER,
    ROLE_COUNT,
};

/* By node index, the role of the innermost scope at or above the node that has one; but all that
 * lies in a data loader or a compiler is theirs. The caller frees it. */
enum scope_role *scope_roles_create(const struct trace *trace);

/* Whether its name calls it a step or an iteration. */
bool scope_is_called_step(const struct node *scope);

/* Whether its path calls it a part of the work on a prompt. */
bool scope_is_called_prefill(const struct node *scope);

/* Whether its name calls it the work on one token, or on several. */
bool scope_is_called_decode(const struct node *scope);

#endif
