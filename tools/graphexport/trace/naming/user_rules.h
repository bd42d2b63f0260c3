/* The rules of --rules, which hold for every trace that the process opens. */
#ifndef GRAPHEXPORT_TRACE_NAMING_USER_RULES_H
#define GRAPHEXPORT_TRACE_NAMING_USER_RULES_H

#include "base/error.h"
#include "common/naming/naming.h"

/* The text of a rules file, which may be a pipe, as UTF-8 and with every rule checked. Sets
 * `*is_verbatim` if reading `path` again would give those bytes. NULL on failure; the caller frees
 * it. */
char *rules_file_read(const char *path, bool *is_verbatim, struct error *err);

/* Puts the file's rules in force. `path` is borrowed. */
bool user_rules_begin(const char *path, struct error *err);

/* Its text is NULL if none are in force. */
struct rule_file user_rules_file(void);

/* Notes which of them have matched the names of one more trace. */
void user_rules_note(const struct naming *naming);

/* Ends their force. With `warns`, it first tells of those that matched in no trace. */
void user_rules_end(bool warns);

#endif
