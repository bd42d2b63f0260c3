"""The oracle of times: a trace of programs/stamps.cu, held against what its kernels stamped."""

import bisect
from collections import defaultdict
from typing import NamedTuple

from scenarios import records

MATCH_NS = 20_000  # how far the two clocks may move apart from one stored start to the next


class Stamp(NamedTuple):
    start_ns: int
    duration_ns: int

    @property
    def end_ns(self):
        return self.start_ns + self.duration_ns


def is_close(stored_ns, true_ns, slack_ns):
    return abs(stored_ns - true_ns) <= max(slack_ns, true_ns * 0.05)


def shape_of(path):
    return path.partition("/")[0]


class Oracle:
    """Gives each stored kernel its `stamp`, and each timed replay its `index` among its shape's.

    A pause hides how many runs came before, so runs are matched by their start.
    """

    def __init__(self, run):
        self.replay_facts = run.facts["replays"]
        self.stamps = {
            path: sorted(map(Stamp._make, runs)) for path, runs in run.facts["stamps"].items()
        }
        self.heads, self.tails = self._stamps_of("head"), self._stamps_of("tail")
        self.kernels = records(
            run.trace,
            "select path, launch_id, start_ns, duration_ns from executions"
            " join nodes on nodes.id = node_id where kind = 'kernel' and start_ns is not null",
        )
        self.launches = records(
            run.trace,
            "select l.id, path, detail, start_ns, duration_ns from launches l"
            " join nodes on nodes.id = node_id order by l.id",
        )
        self.timed_launches = [each for each in self.launches if each.start_ns is not None]
        self._match()

    def _stamps_of(self, label):
        by_shape = defaultdict(list)
        for path, stamps in self.stamps.items():
            if path.endswith("/" + label):
                by_shape[shape_of(path)] += stamps
        return {shape: sorted(stamps) for shape, stamps in by_shape.items()}

    def _match(self):
        (origin,) = [kernel for kernel in self.kernels if kernel.path == "origin"]
        offset_ns = origin.start_ns - self.stamps["origin"][0].start_ns
        items = [(kernel, self.stamps[kernel.path]) for kernel in self.kernels]
        items += [(launch, self.heads[launch.path]) for launch in self.timed_launches]
        for item, stamps in sorted(items, key=lambda pair: pair[0].start_ns):
            expected_ns = item.start_ns - offset_ns
            after = bisect.bisect(stamps, (expected_ns,))
            item.index = min(
                (index for index in (after - 1, after) if 0 <= index < len(stamps)),
                key=lambda index: abs(stamps[index].start_ns - expected_ns),
            )
            item.stamp = stamps[item.index]
            item.start_error_ns = expected_ns - item.stamp.start_ns
            if abs(item.start_error_ns) <= MATCH_NS and hasattr(item, "launch_id"):
                offset_ns += item.start_error_ns

    def span_of(self, launch):
        """From the stamped start of its head to the stamped end of its tail."""
        start_ns = self.heads[launch.path][launch.index].start_ns
        return Stamp(start_ns, self.tails[launch.path][launch.index].end_ns - start_ns)

    def stamps_within(self, launch):
        """The path and stamp of each kernel that ran in that replay."""
        span = self.span_of(launch)
        return [
            (path, stamp)
            for path, stamps in self.stamps.items()
            if shape_of(path) == launch.path
            for stamp in stamps[
                bisect.bisect(stamps, (span.start_ns,)) : bisect.bisect(stamps, (span.end_ns,))
            ]
        ]

    def event_ns(self, launch):
        """What CUDA events measured around that replay, or None."""
        return self.replay_facts[launch.path]["event_ns"][launch.index]
