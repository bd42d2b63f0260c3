/* The fields that all recorded kinds of activity record have, wherever each kind keeps them. */
#ifndef TESTS_REPLAY_PLAYER_ACTIVITY_H
#define TESTS_REPLAY_PLAYER_ACTIVITY_H

#include "format/entry.h"

struct activity {
    uint64_t start_ns, end_ns;
    uint32_t correlation_id, graph_id, device, context, stream;
};

struct activity activity_read(const struct entry *record);

/* 0 for eager work, and for a replay as a whole. */
uint64_t activity_node_id(const struct entry *record);

/* Whether it is the record of a copy within a GPU. */
bool activity_is_device_copy(const struct entry *record);

/* Stores the times and the correlation id. */
void activity_write(struct entry *record, const struct activity *activity);

#endif
