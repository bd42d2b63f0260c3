/* Describes each device that is used. The flush thread asks the driver, to spare callbacks that. */
#ifndef AGENT_SOURCE_CUPTI_DEVICES_H
#define AGENT_SOURCE_CUPTI_DEVICES_H

#include <stdbool.h>
#include <stdint.h>

void devices_note_used(uint32_t ordinal);
bool devices_are_used(void);
void devices_describe_new(void);

#endif
