/* Amounts in a mean step, which need not be whole, and their differences. */
#ifndef GRAPHEXPORT_BASE_RATE_H
#define GRAPHEXPORT_BASE_RATE_H

#include "base/json.h"
#include "base/units.h"

struct quantity rate_text(double rate); /* 1,046 or 0.33; NaN reads "-" */

/* The text of `amount`, with a plus sign if that is positive. */
struct quantity signed_text(double amount, struct quantity text);

/* An integer if the rate is whole, so that scripts can compare it. */
json_t *json_rate(double rate);

#endif
