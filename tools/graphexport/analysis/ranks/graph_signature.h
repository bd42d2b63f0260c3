/* What a rank's graphs are made of, whatever their ids and times: the nodes and dependencies of its
 * CUDA graphs, and the kernels, copies and memsets that most of its steps run eagerly. Launch
 * shapes and sizes count only in CUDA graphs, as eager ones follow the data. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_GRAPH_SIGNATURE_H
#define GRAPHEXPORT_ANALYSIS_RANKS_GRAPH_SIGNATURE_H

#include "model/step/profile.h"

/* Equal nodes of one scope, or equal dependencies. */
struct signature_entry {
    uint64_t hash;
    const char *scope, *description;
    bool is_captured, is_dependency;
    int64_t count;
};

struct graph_signature {
    struct signature_entry *entries; /* by hash */
    size_t count;
    struct arena arena;
};

/* Equal for equal signatures, and much cheaper than one. */
uint64_t graph_signature_hash(const struct step_profile *profile);

/* Borrows nothing. */
struct graph_signature graph_signature_create(const struct step_profile *profile);

/* What `signature` has more of than `usual`, and with a negative count less of, by scope.
 * Dependencies are listed only if the nodes are the same. Borrows nothing. */
struct graph_signature graph_signature_subtract(const struct graph_signature *signature,
                                                const struct graph_signature *usual);

void graph_signature_free(struct graph_signature *signature);

#endif
