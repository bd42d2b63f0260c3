/* The words for graphs and items, shared by trees and pictures. They still need escaping. */
#ifndef GRAPHEXPORT_MODEL_OUTLINE_CAPTION_H
#define GRAPHEXPORT_MODEL_OUTLINE_CAPTION_H

#include "model/outline/outline.h"
#include "base/units.h"

/* Starts zeroed, and may be empty. What does not fit is cut off. */
struct caption {
    char text[512];
};

/* Appends a part, after a middle dot if there is one before it. */
void caption_add(struct caption *caption, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A graph that was built under no scope is named only "graph <id>". */
bool graph_is_nameless(const struct graph *graph);

/* "graph 1: decode" */
struct caption graph_title(const struct graph *graph);

/* How it was made, its size, its replays and their time. */
struct caption graph_facts(const struct graph *graph);

/* The error of a failed capture, and where it happened. */
struct caption graph_failure(const struct graph *graph);

/* "grid 32×4 · block 128", or a transfer's size and memory. */
struct caption node_shape(const struct node *node);

/* "norm.cu:41" */
struct caption node_source(const struct node *node);

/* "layer 0 … layer 15", "elementwise<add>", "case 2" */
struct caption item_title(const struct item *item);

/* "7.4%", "<0.1%" */
struct quantity item_share_text(const struct outline *outline, const struct item *item);

/* Its shape, or what a closed item holds. */
struct caption item_facts(const struct item *item);

/* How often a folded item repeats, and how its time spreads. */
struct caption item_repeats(const struct item *item);

/* The operation of a piece of work; failing that, its kind. */
const char *node_operation(const struct node *node);

#endif
