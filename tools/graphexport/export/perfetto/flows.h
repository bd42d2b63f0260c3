/* The arrows between work. Viewers tie an arrow to slices that came before it in the file, so each
 * waits here while a lane holds one of its ends back. */
#ifndef GRAPHEXPORT_EXPORT_PERFETTO_FLOWS_H
#define GRAPHEXPORT_EXPORT_PERFETTO_FLOWS_H

#include "export/perfetto/lane.h"

/* In the order of the words of --flows. */
enum flow_choice {
    FLOWS_ALL,
    FLOWS_ACROSS, /* only those between two tracks */
    FLOWS_NONE,
};

/* Where a piece of work was drawn. Zeroed, it was not. */
struct slice_ref {
    const struct lane *lane;
    int64_t start_ns, end_ns;
};

/* Set the first three, and zero the rest. */
struct flows {
    struct event_writer *events;
    const struct trace *trace;
    enum flow_choice choice;
    struct flow *waiting;
    size_t waiting_count, waiting_capacity, stuck_count;
    struct node_mark *marks; /* by node index */
    int64_t replay;          /* a serial number */
};

/* Does nothing unless both ends were drawn. */
void flows_add(struct flows *flows, enum flow_kind kind, struct slice_ref src,
               struct slice_ref dst);

/* Give a replay's work in order of start; each gets the arrows of its graph's edges. These lead
 * through nodes that take no GPU time, and into and out of child graphs and conditionals. */
void flows_begin_replay(struct flows *flows);
void flows_add_replayed(struct flows *flows, const struct node *node, struct slice_ref slice_ref);

/* Writes the rest and frees all. Call it after the lanes have ended. */
void flows_end(struct flows *flows);

#endif
