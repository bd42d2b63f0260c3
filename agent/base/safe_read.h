/* Reads memory that other code may have freed meanwhile. */
#ifndef AGENT_BASE_SAFE_READ_H
#define AGENT_BASE_SAFE_READ_H

#include <stdbool.h>
#include <stddef.h>

/* As memcpy(), but false if the source is no longer mapped. */
bool safe_read(void *copy, const void *source, size_t size);

/* The same, but false too in a sandbox that forbids the check, where safe_read() just copies. */
bool safe_read_strictly(void *copy, const void *source, size_t size);

#endif
