/* Jansson values from a trace's text and numbers. Each returns a new reference, for "o" in
 * json_pack() or for json_object_set_new(). */
#ifndef GRAPHEXPORT_BASE_JSON_H
#define GRAPHEXPORT_BASE_JSON_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

json_t *json_text(const char *text); /* null for NULL; unlike json_string(), takes bad UTF-8 */
json_t *json_known(int64_t value);   /* null for UNKNOWN */
json_t *json_finite(double value);   /* null for NaN and infinities */

/* As json_dumpf(), but it also escapes the controls that JSON allows and a terminal obeys. Takes
 * over the reference. */
void json_write(FILE *out, json_t *value, size_t flags);

/* The same, indented, and a newline. */
void json_print(FILE *out, json_t *value);

/* A copy with each bad byte replaced by U+FFFD, and all else kept. The caller frees it. */
char *text_valid_utf8(const char *text);

#endif
