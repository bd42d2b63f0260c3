/* Which files a path with %h and %r names on this host. */
#ifndef GRAPHEXPORT_CMD_RECORD_PATTERN_GLOB_H
#define GRAPHEXPORT_CMD_RECORD_PATTERN_GLOB_H

/* The pattern as a glob, in which an unknown rank has `rank_digits` digits. NULL if it holds %p.
 * The caller frees it. */
char *pattern_glob(const char *pattern, int rank_digits);

#endif
