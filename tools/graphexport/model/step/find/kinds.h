/* Sorts turns into kinds by their structure. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_KINDS_H
#define GRAPHEXPORT_MODEL_STEP_FIND_KINDS_H

#include "model/step/find/symbols.h"

/* A kind in the making. */
struct cluster {
    struct turn example;
    const struct node *label;  /* the innermost scope of which one run has most of the example's
                                * work; may be NULL */
    const struct node *launch; /* of the example's largest graph; may be NULL */
    double weight;             /* of the example's different symbols */
    double amount;             /* the mean weight of the turns that are exactly like it */
    double gpu_ns;             /* of the example */
    bool recurs;               /* several turns are exactly like the example */
    size_t first_turn, last_turn, turn_count;
    double least_gpu_ns, most_gpu_ns; /* of the examples of all its variants */
    size_t variant_count;             /* how many different sets of work its turns have */
};

struct clusters {
    enum step_source source;
    struct cluster *items;
    size_t count, capacity;
    uint32_t *of_turn; /* indexes into `items` */
};

/* Free them with clusters_free(). */
struct clusters clusters_find(struct symbols *symbols, const struct turns *turns,
                              enum step_source source);
void clusters_free(struct clusters *clusters);

#endif
