/* Makes ranges of PyTorch's module calls and backward passes, close to those of `record --torch`.
 */
#ifndef GRAPHEXPORT_IMPORT_TORCH_RANGES_H
#define GRAPHEXPORT_IMPORT_TORCH_RANGES_H

#include "import/foreign.h"

/* Replaces every HOST_AUTOGRAD and HOST_MODULE. The process must be sorted, and stays so. */
void torch_ranges_make(struct foreign_file *file, struct foreign_process *process);

#endif
