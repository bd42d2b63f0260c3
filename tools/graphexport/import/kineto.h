/* Reads the JSON of Kineto, which torch.profiler writes for NVIDIA's and AMD's devices. */
#ifndef GRAPHEXPORT_IMPORT_KINETO_H
#define GRAPHEXPORT_IMPORT_KINETO_H

#include "import/foreign.h"
#include "import/source_file.h"

/* Adds one process to `file`, sorted. */
bool kineto_read(struct foreign_file *file, struct source_file *source, struct error *err);

#endif
