/* NumPy's archive of named arrays: an uncompressed ZIP file of .npy members. It is written front to
 * back, so a pipe will do, and holds nothing that needs unpickling. */
#ifndef GRAPHEXPORT_EXPORT_NPZ_NPZ_H
#define GRAPHEXPORT_EXPORT_NPZ_NPZ_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

enum {
    NPZ_MAX_TEXT_LENGTH = 128 /* in characters: every item takes the room of the longest */
};

/* Set `out`, and zero the rest. Names are short, and borrowed until npz_end(). */
struct npz {
    FILE *out;
    uint64_t written_bytes;
    struct npz_member *members;
    size_t member_count, member_capacity;
};

void npz_add_integers(struct npz *npz, const char *name, const int64_t *values, size_t count);
void npz_add_reals(struct npz *npz, const char *name, const double *values, size_t count);

/* A longer text ends in an ellipsis. */
void npz_add_texts(struct npz *npz, const char *name, const char *const *texts, size_t count);

/* One ASCII word, as an array of no dimensions. */
void npz_add_word(struct npz *npz, const char *name, const char *word);

/* Writes the directory and frees the rest. Fails if the archive has passed 4 GiB. */
bool npz_end(struct npz *npz, struct error *err);

#endif
