/* Text in a trace is valid UTF-8, as many clients of SQLite refuse anything else. */
#ifndef AGENT_COMMON_UTF8_H
#define AGENT_COMMON_UTF8_H

/* NULL if `text` is valid. Else a copy for the caller to free, with each bad byte as \xNN. */
char *utf8_sanitize(const char *text);

#endif
