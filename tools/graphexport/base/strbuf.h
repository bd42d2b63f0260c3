/* A short line of text that is built from parts, and passed by value. */
#ifndef GRAPHEXPORT_BASE_STRBUF_H
#define GRAPHEXPORT_BASE_STRBUF_H

#include <stdint.h>

/* Starts zeroed, and may be empty. What does not fit is cut off. */
struct strbuf {
    char text[512];
};

void strbuf_add(struct strbuf *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends a part, after a middle dot if there is one before it. */
void strbuf_join(struct strbuf *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Likewise "1,046 kernels". */
void strbuf_join_count(struct strbuf *buffer, int64_t count, const char *noun);

#endif
