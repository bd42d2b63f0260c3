#include "base/rate.h"

#include "base/known.h"

#include <math.h>

static bool is_whole(double rate)
{
    return fabs(rate - round(rate)) < 1e-6;
}

struct quantity rate_text(double rate)
{
    if (is_whole(rate) || !(fabs(rate) < 100))
        return count_text(known_round(rate));
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.2f", rate);
    return quantity;
}

struct quantity signed_text(double amount, struct quantity text)
{
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%s%.38s", amount > 0 ? "+" : "", text.text);
    return quantity;
}

json_t *json_rate(double rate)
{
    return is_whole(rate) ? json_known(known_round(rate)) : json_finite(rate);
}
