/* The columns of the tables that --csv and --json share. Each function writes one whole row; for a
 * header, any item will do, and so will a zeroed one. */
#ifndef GRAPHEXPORT_EXPORT_TABLE_COLUMNS_H
#define GRAPHEXPORT_EXPORT_TABLE_COLUMNS_H

#include "base/row.h"
#include "trace/selection.h"

void graph_row_write(struct row *row, const struct graph *graph);
void node_row_write(struct row *row, const struct node *node);
void edge_row_write(struct row *row, const struct edge *edge);
void device_row_write(struct row *row, const struct device *device);

/* Whether the selection shows both of its ends. */
bool edge_is_shown(const struct edge *edge, const struct selection *selection);

#endif
