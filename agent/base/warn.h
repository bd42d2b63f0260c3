/* Messages to the user. */
#ifndef AGENT_BASE_WARN_H
#define AGENT_BASE_WARN_H

/* Writes one line to stderr, without stdio, whose lock the program may hold. */
__attribute__((format(printf, 1, 2))) void warn_user(const char *format, ...);

#endif
