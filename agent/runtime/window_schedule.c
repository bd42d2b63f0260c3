#include "runtime/window_schedule.h"

#include <sys/param.h>

#define MAX_PERIOD_NS (SECOND_NS * 7 * 24 * 3600)
#define PERIOD_GROWTH_DIVISOR 20

struct window_schedule window_schedule_new(int64_t length_ns, int64_t period_ns,
                                           uint64_t steady_count, bool is_paused, int64_t now_ns)
{
    return (struct window_schedule){.length_ns = length_ns,
                                    .period_ns = period_ns,
                                    .first_period_ns = period_ns,
                                    .steady_count = steady_count,
                                    .is_paused = is_paused,
                                    .is_open = !is_paused,
                                    .opened_ns = now_ns,
                                    .looked_ns = now_ns};
}

void window_schedule_observe(struct window_schedule *schedule, struct program_progress progress,
                             int64_t now_ns)
{
    if (schedule->has_settled)
        return;
    if (progress.structure_count != schedule->structure_count)
        schedule->quiet_ns = 0;
    else if (progress.has_graphs || progress.has_launched)
        schedule->quiet_ns += now_ns - schedule->looked_ns;
    schedule->structure_count = progress.structure_count;
    schedule->looked_ns = now_ns;
    if (schedule->quiet_ns < SETTLING_NS)
        return;
    schedule->has_settled = true;
    if (schedule->opened_ns < now_ns - schedule->length_ns) /* else it is yet to run its length */
        schedule->opened_ns = now_ns - schedule->length_ns;
}

int64_t window_schedule_due_ns(const struct window_schedule *schedule)
{
    if (schedule->is_paused || !schedule->has_settled)
        return INT64_MAX;
    return schedule->opened_ns + (schedule->is_open ? schedule->length_ns : schedule->period_ns);
}

void window_schedule_advance(struct window_schedule *schedule, int64_t now_ns)
{
    if (now_ns < window_schedule_due_ns(schedule))
        return;
    schedule->is_open = !schedule->is_open;
    if (schedule->is_open)
        schedule->opened_ns = now_ns;
}

void window_schedule_note_return(struct window_schedule *schedule, bool can_return, int64_t now_ns)
{
    schedule->is_open = can_return;
    schedule->opened_ns = now_ns;
}

void window_schedule_count_return(struct window_schedule *schedule)
{
    if (schedule->steady_count)
        schedule->steady_count--;
    else if (schedule->period_ns < MAX_PERIOD_NS)
        schedule->period_ns =
            MIN(schedule->period_ns + schedule->period_ns / PERIOD_GROWTH_DIVISOR, MAX_PERIOD_NS);
}

void window_schedule_restore_period(struct window_schedule *schedule)
{
    schedule->period_ns = schedule->first_period_ns;
}

void window_schedule_switch(struct window_schedule *schedule, bool is_on, int64_t now_ns)
{
    schedule->is_paused = !is_on;
    schedule->is_open = is_on;
    schedule->opened_ns = now_ns;
}
