/* What a kind's step is, in the words of every report. */
#ifndef GRAPHEXPORT_MODEL_STEP_DESCRIPTION_H
#define GRAPHEXPORT_MODEL_STEP_DESCRIPTION_H

#include "base/strbuf.h"
#include "model/step/step_types.h"

/* Such as "one run of 'step'" or "the whole run". It needs escaping. */
struct strbuf step_description(const struct step_kind *kind);

/* Whether its `scope` is a range of which one run is a step. */
bool step_kind_has_range(const struct step_kind *kind);

#endif
