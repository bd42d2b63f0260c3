/* What the figures of a report are of: its step and its filter, in the same words everywhere. */
#ifndef GRAPHEXPORT_REPORT_HEADER_H
#define GRAPHEXPORT_REPORT_HEADER_H

#include "base/json.h"
#include "model/step/description.h"
#include "model/step/profile.h"
#include "report/document.h"
#include "trace/selection.h"

#define ESTIMATE_NOTE "~ marks an estimate from the runs that were measured"

/* The keys that say what a step is, into `object`. docs/commands/README.md lists them. */
void step_keys_add(struct section *object, const struct step_profile *profile);

/* Appends "one run of 'step' · 100 steps · replayed". */
void step_line_join(struct field *field, const struct step_profile *profile);

/* The JSON object `step` with those keys, and that line for text. */
void step_header_add(struct section *parent, const struct step_profile *profile);

/* The JSON object `filter`. If it leaves anything out, text says "Filter  --scope 'layer 3'", and
 * CSV has a note. */
void filter_add(struct section *parent, const struct selection *selection);

/* That object alone, for an export. The caller owns it. */
json_t *filter_json(const struct selection *selection);

/* The key `timing`: "eager", "replayed" and so on. */
void field_timing(struct section *parent, const char *label, enum timing timing);

#endif
