/* Makes traces of a file of Nsight Systems or Kineto. README.md has the stages. */
#ifndef GRAPHEXPORT_IMPORT_IMPORT_H
#define GRAPHEXPORT_IMPORT_IMPORT_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct import_request {
    const char *input_path;
    const char *draft_folder; /* absolute, and ours alone */
    const char *output_path;  /* for messages */
    size_t first_draft;       /* the number of traces that earlier files gave */
    bool has_other_files;
};

/* The caller frees the result. */
char *import_draft_path(const char *draft_folder, size_t index);

/* Writes a draft for each process that has GPU work, and returns their number, or 0 on failure. It
 * keeps memory until our process ends. */
size_t import_file(const struct import_request *request, struct error *err);

#endif
