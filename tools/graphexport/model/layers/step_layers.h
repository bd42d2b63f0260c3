/* The layers of one step: its launches, with each replay spelled out, and the place of each. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_STEP_LAYERS_H
#define GRAPHEXPORT_MODEL_LAYERS_STEP_LAYERS_H

#include "model/layers/places.h"
#include "model/layers/step_launches.h"

struct placed_node {
    const struct node *node;
    size_t launch; /* the index of its own launch, or of its graph's */
    struct layer_place place;
    const struct node *root; /* the scope that holds all of its stack in its graph; may be NULL */
};

struct step_layers {
    struct placed_node *items; /* in order; only those in a layer */
    size_t count;
    size_t layer_count;
    bool has_attention;
    bool is_whole_network; /* it has an input and an output, and no attention outside its layers */
};

/* `works` is by node index, starts zeroed, and saves work from step to step. A step has no layers
 * to find if the program has named some. The caller frees `items`. */
struct step_layers step_layers_find(const struct step_launches *launches, struct work_item *works);

#endif
