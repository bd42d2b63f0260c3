/* Runs the agent's builder and store on a process of another profiler's file. */
#ifndef GRAPHEXPORT_IMPORT_BUILDING_H
#define GRAPHEXPORT_IMPORT_BUILDING_H

#include "base/error.h"

struct foreign_process;

/* Creates `draft_path`, which must be absolute and new. Messages name `path`. The builder's memory
 * lasts until our process ends. */
bool building_run(struct foreign_process *process, const char *draft_path, const char *path,
                  struct error *err);

#endif
