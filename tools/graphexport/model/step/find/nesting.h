/* Loops nest: layers lie in a token, and tokens in a request. This tells which level is the step.
 * The sequence alone cannot, as 32 layers of 8 tokens look like 32 tokens of 8 requests, so it goes
 * by what is true of programs. ../README.md lists those facts; anchor.h defines "word". */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_NESTING_H
#define GRAPHEXPORT_MODEL_STEP_FIND_NESTING_H

#include "model/step/find/anchor.h"
#include "model/step/scope_roles.h"

enum nesting {
    NESTING_NONE,        /* the inner words are unlike each other, or a minor part of the outer */
    NESTING_PARTS,       /* they make up the outer words, which are the turns */
    NESTING_TURNS,       /* they are turns, and the outer words are series of them */
    NESTING_SHORT_TURNS, /* they are the outer words, and some far shorter turns between those */
};

/* Both anchors cover the same events, and `outer` has two occurrences or more. `roles` is
 * scope_roles_create()'s. */
enum nesting nesting_judge(struct symbols *symbols, const enum scope_role *roles,
                           struct anchor inner, struct anchor outer);

#endif
