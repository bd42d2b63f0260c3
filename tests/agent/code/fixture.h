/* The cubins and fatbins that the build made from kernels/, and allocations that fail on demand. */
#ifndef TESTS_AGENT_CODE_FIXTURE_H
#define TESTS_AGENT_CODE_FIXTURE_H

#include "code/line_table.h"

/* The caller frees the bytes. */
unsigned char *fixture_read(const char *name, size_t *size);

/* The cubin is borrowed until the next call. */
const struct cubin *fixture_cubin(const char *name);
bool fixture_find_function(const struct cubin *cubin, const char *name, struct cubin_symbol *found);
struct cubin_symbol fixture_function(const struct cubin *cubin, const char *symbol);

/* Makes the `nth` allocation from now fail, counting from 1; 0 for none. */
void fixture_fail_allocation(int nth);

#endif
