/* Timing a program's parts with the host's clock. */
#pragma once

#include "scenario.cuh"

#include <chrono>

inline long long host_time_ns()
{
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/* Spins, as a sleep may last much longer than it was asked to. */
inline void work_on_host(long long duration_ns)
{
    long long start_ns = host_time_ns();
    while (host_time_ns() - start_ns < duration_ns) {
    }
}

class Stopwatch
{
  public:
    /* Charges the time since the last lap, or since the start, to `part`. */
    void lap(const char *part)
    {
        long long now_ns = host_time_ns();
        totals_ns[part] += now_ns - std::exchange(lap_ns, now_ns);
    }

    /* Adds the facts PART_ns, wall_ns and steps. */
    void report_means(int steps) const
    {
        for (const auto &[part, total_ns] : totals_ns)
            fact(part + "_ns", total_ns / steps);
        fact("wall_ns", (lap_ns - start_ns) / steps);
        fact("steps", steps);
    }

  private:
    long long start_ns = host_time_ns(), lap_ns = start_ns;
    std::map<std::string, long long> totals_ns;
};
