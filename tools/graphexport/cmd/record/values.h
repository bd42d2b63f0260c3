/* Checks the agent's settings before the program starts: the agent can only warn and go on. */
#ifndef GRAPHEXPORT_CMD_RECORD_VALUES_H
#define GRAPHEXPORT_CMD_RECORD_VALUES_H

#include "base/error.h"

/* Returns the value for the agent, which the caller frees, or NULL with the cause in `fault`. */
typedef char *value_checker(const char *text, struct error *fault);

value_checker value_check_trace;  /* a path that may hold %p, %h and %r */
value_checker value_check_prefix; /* likewise */
value_checker value_check_rules;
value_checker value_check_library;
value_checker value_check_mode;
value_checker value_check_journal;
value_checker value_check_count;
value_checker value_check_size;
value_checker value_check_flag;

/* Whether %p, %h or %r starts here. */
bool is_placeholder(const char *text);

#endif
