/* A trace's caveats: that it is incomplete, or that something in it was lost, inferred or sampled.
 */
#ifndef GRAPHEXPORT_REPORT_CAVEATS_H
#define GRAPHEXPORT_REPORT_CAVEATS_H

#include "base/json.h"
#include "model/step/profile.h"
#include "report/document.h"
#include "trace/trace.h"

/* The JSON list `caveats`, whose objects have the columns of the view `diagnostics`. */
void caveat_list_add(struct section *parent, struct caveats caveats);

/* For text, a note or a warning about one caveat, after `subject` unless that is NULL. */
void caveat_line_add(struct section *parent, const struct diagnostic *caveat, const char *subject);

/* The same for each, but only for the first few of one code. */
void caveat_lines_add(struct section *parent, struct caveats caveats, const char *subject);

/* Both the list and the lines, which is what most reports end with. */
void caveats_add(struct section *parent, const struct trace *trace);

/* A warning if stalls distort the profile's times, after `subject` unless that is NULL. Takes NULL
 * for `profile`. */
void stalls_warn(struct section *parent, const struct step_profile *profile, const char *subject);

/* For an export with no room for them: the lines on stderr, each with the trace's path. */
void caveats_warn(const struct trace *trace);

/* For an export that has room: the list, as a new array. */
json_t *caveats_json(const struct trace *trace);

#endif
