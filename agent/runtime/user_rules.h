/* The naming rules in force: the user's, if they can be read, and the built-in ones. For the writer
 * thread. */
#ifndef AGENT_RUNTIME_USER_RULES_H
#define AGENT_RUNTIME_USER_RULES_H

#include "model/model.h"

/* A rules file that cannot be used becomes a diagnostic in `model`. */
struct naming *user_rules_load(struct model *model);

/* Reports, once, a rule of the user's that proved too slow. */
void user_rules_check(struct model *model, const struct naming *naming);

/* Reports the user's rules that never matched, once the trace has all its names. */
void user_rules_finish(struct model *model, const struct naming *naming);

#endif
