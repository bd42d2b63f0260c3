/* The words for an outline's items, shared by trees and pictures. They still need escaping. */
#ifndef GRAPHEXPORT_MODEL_OUTLINE_ITEM_TEXT_H
#define GRAPHEXPORT_MODEL_OUTLINE_ITEM_TEXT_H

#include "base/units.h"
#include "model/outline/outline.h"
#include "trace/names.h"

/* "layer 0 … layer 15", "elementwise<add>", "case 2" */
struct strbuf item_title(const struct item *item);

/* Its shape, or what a closed item holds. */
struct strbuf item_facts(const struct item *item);

/* How often a folded item repeats, and how its time spreads. */
struct strbuf item_repeats(const struct item *item);

/* How its graph was made, its size, its replays and their time. */
struct strbuf outline_facts(const struct outline *outline);

#endif
