/* The items of `headroom`, as the summary shows them too. */
#ifndef GRAPHEXPORT_REPORT_HEADROOM_TABLE_H
#define GRAPHEXPORT_REPORT_HEADROOM_TABLE_H

#include "analysis/headroom/headroom.h"
#include "report/document.h"

/* Of these, text shows only the advice, and only if `advice_label` is not NULL. */
void headroom_item_keys_add(struct section *row, const struct headroom_item *item,
                            const char *advice_label);

/* The first three items, as the JSON list `headroom` and a line of text. `headroom` may be NULL. */
void headroom_top_add(struct section *parent, const struct headroom *headroom);

#endif
