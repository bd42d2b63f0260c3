/* Where layers start, given one place in each. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_CUTS_H
#define GRAPHEXPORT_MODEL_LAYERS_CUTS_H

#include "model/layers/work.h"

/* `anchors` are at least two rising positions within `range`, of the same work in successive
 * layers. Returns the start of each layer and the end of the last, which the caller frees. */
size_t *cuts_create(const struct work_item *sequence, struct work_range range,
                    const size_t *anchors, size_t count);

/* Where a layer's attention ends and its FFN starts; layer.end if its ops do not show both. */
size_t ffn_start(const struct work_item *sequence, struct work_range layer);

#endif
