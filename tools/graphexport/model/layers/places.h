/* Gives each piece of a step's work its layer, from the sequence alone. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_PLACES_H
#define GRAPHEXPORT_MODEL_LAYERS_PLACES_H

#include "model/layers/work.h"

enum layer_part {
    PART_NONE,
    PART_ATTENTION,
    PART_FFN,
};

/* Zeroed, it is outside all layers. */
struct layer_place {
    uint32_t stack; /* from 1: a forward or a backward pass through like layers */
    uint32_t layer;
    enum layer_part part;
};

/* Fills `places`, which is as long as the sequence. Returns how many layers there are; if none,
 * all places are zeroed. */
size_t layer_places_find(const struct work_item *sequence, size_t count,
                         struct layer_place *places);

#endif
