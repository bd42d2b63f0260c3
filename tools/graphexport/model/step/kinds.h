/* Sorts steps into kinds by their structure, and names the kinds. */
#ifndef GRAPHEXPORT_MODEL_STEP_KINDS_H
#define GRAPHEXPORT_MODEL_STEP_KINDS_H

#include "model/step/symbols.h"

/* A kind in the making. */
struct cluster {
    struct turn example;
    const struct node *label; /* the innermost scope with most of the example's work; may be NULL */
    double weight;            /* of the example */
    bool recurs;              /* several steps are exactly like the example */
};

struct clusters {
    struct cluster *items;
    size_t count, capacity;
    size_t *of_turn; /* indexes into `items` */
};

/* The caller frees both arrays. */
struct clusters clusters_find(struct symbols *symbols, const struct turns *turns,
                              enum step_source source);

/* Sets the name, scope and graph of steps.kinds[index], after those before it. */
void kind_name(struct steps *steps, size_t index, const struct events *events,
               const struct cluster *cluster);

#endif
