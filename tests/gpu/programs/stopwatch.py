"""Timing a program's parts with the host's clock."""

import time
from collections import Counter


def work_on_host(duration_s):
    """Spins, as a sleep may last much longer than it was asked to."""
    end_s = time.perf_counter() + duration_s
    while time.perf_counter() < end_s:
        pass


class Stopwatch:
    def __init__(self):
        self.lap_ns = time.perf_counter_ns()
        self.totals_ns = Counter()

    def lap(self, part):
        """Charges the time since the last lap to `part`."""
        before_ns, self.lap_ns = self.lap_ns, time.perf_counter_ns()
        self.totals_ns[f"{part}_ns"] += self.lap_ns - before_ns


def time_steps(step, warm_up, steps):
    """Calls step(watch). The facts are the mean of each part and of the step, after the warm-up."""
    for count in (warm_up, steps):
        watch = Stopwatch()
        for _ in range(count):
            step(watch)
    means = {part: total_ns // steps for part, total_ns in watch.totals_ns.items()}
    return {**means, "wall_ns": sum(means.values()), "steps": steps}
