"""Stored times equal the kernels' own stamps: in every mode, for every shape, around any pause."""

import functools
import statistics
import subprocess
import unittest
from collections import defaultdict

import gpu
import product
from stamps import MATCH_NS, Oracle, is_close

EXCLUSIVE = True  # another process on the GPU would stretch the kernels
REPLAYS = "110" if gpu.LIVE else "8"
CONDITIONAL_SHAPES = {"with_if", "with_while"}
SHAPES = CONDITIONAL_SHAPES | {
    "plain_chain", "several_graphs", "eager_between", "fork_and_join", "with_transfers",
    "with_child", "programmatic", "updated", "rebuilt", "thread_north", "thread_east",
    "thread_south",
}  # fmt: skip
EVENT_SLACK_NS = 20_000  # the events also time the way into the graph and out of it
# CUPTI has the GPU write its times to the host's memory, and a write can be held up on its way.
LATE_SHARE, LATEST_NS = 0.005, 15_000


def slack_ns(kernel):
    """The GPU stamps an end a few microseconds late if another stream's kernel has just ended."""
    return 5_000 if kernel.path.startswith("thread_") else 2_000


class TrueTimes:
    shapes = SHAPES
    rim_ns = 2_000  # by which a replay may outlast its kernels' stamps
    maxDiff = None

    @classmethod
    @functools.cache
    def oracle(cls):
        return Oracle(cls.traced())

    def assert_none(self, wrong):
        self.assertEqual(wrong[:5], [], f"{len(wrong)} are wrong")

    def assert_only_late_ends(self, off, count):
        """`off` has each of `count` runs that is not close to its stamp, with that stamp."""
        self.assert_none(
            [
                (run, true)
                for run, true in off
                if not 0 < run.duration_ns - true.duration_ns < LATEST_NS
            ]
        )
        self.assertLessEqual(len(off), LATE_SHARE * count, off[:5])

    def test_every_shape_has_a_timed_replay(self):
        self.assertEqual({launch.path for launch in self.oracle().timed_launches}, self.shapes)

    def test_kernels_last_as_long_as_they_stamped(self):
        kernels = self.oracle().kernels
        off = [k for k in kernels if not is_close(k.duration_ns, k.stamp.duration_ns, slack_ns(k))]
        self.assert_only_late_ends([(k, k.stamp) for k in off], len(kernels))

    def test_kernels_start_when_they_stamped(self):
        self.assert_none([k for k in self.oracle().kernels if abs(k.start_error_ns) > MATCH_NS])

    def test_a_replay_holds_the_kernels_that_ran_in_it(self):
        oracle, stored = self.oracle(), defaultdict(list)
        for kernel in oracle.kernels:
            stored[kernel.launch_id].append((kernel.path, kernel.stamp))
        for launch in oracle.launches:
            expected = oracle.stamps_within(launch) if launch.detail == "nodes" else []
            self.assertCountEqual(stored[launch.id], expected, launch)

    def test_replays_last_from_their_first_stamp_to_their_last(self):
        oracle = self.oracle()
        spans = [(launch, oracle.span_of(launch)) for launch in oracle.timed_launches]
        off = [
            (run, true)
            for run, true in spans
            if not is_close(run.duration_ns, true.duration_ns, self.rim_ns)
        ]
        self.assert_only_late_ends(off, len(spans))

    def test_replays_last_as_long_as_cuda_events_say(self):
        """The host may be late with a launch, which only lengthens the time between the events."""
        oracle, excess = self.oracle(), []
        for launch in oracle.timed_launches:
            if event_ns := oracle.event_ns(launch):
                excess.append(event_ns - launch.duration_ns)
        self.assertGreater(min(excess), -2_000)
        self.assertLess(statistics.median(excess), EVENT_SLACK_NS)


class WithoutPauses(TrueTimes):
    def test_nothing_is_lost(self):
        self.assertEqual(self.traced().trace.diagnostics("loss"), {})

    def test_every_replay_is_counted_and_every_eager_kernel_timed(self):
        oracle = self.oracle()
        self.assertEqual(len(oracle.launches), 2 * int(REPLAYS) * len(SHAPES))
        self.assertEqual(
            sum(kernel.path.endswith("/lead") for kernel in oracle.kernels),
            int(REPLAYS) * len(SHAPES),
        )


class Full(WithoutPauses, unittest.TestCase):
    @staticmethod
    def traced():
        return gpu.traced("stamps", ["stamps", REPLAYS])


class WholeGraphs(WithoutPauses, unittest.TestCase):
    rim_ns = 10_000  # these records are taken outside the graph's first and last kernels

    @staticmethod
    def traced():
        return gpu.traced("stamps_whole", ["stamps", REPLAYS], env={"GRAPHAGENT_MODE": "graph"})


class Sampled(WithoutPauses):
    @classmethod
    def traced(cls):
        options = ["--mode", f"sample:{cls.period}"]
        name = f"stamps_{cls.period}"
        return gpu.traced(name, ["stamps", REPLAYS], options=options, recorded="stamps")

    def test_every_nth_replay_of_an_executable_is_timed(self):
        timed = defaultdict(list)
        for launch in self.oracle().timed_launches:
            timed[launch.path].append(launch.index)
        for shape in SHAPES - {"several_graphs", "rebuilt"}:
            step = 1 if shape in CONDITIONAL_SHAPES else self.period
            self.assertEqual(timed[shape], list(range(0, 2 * int(REPLAYS), step)), shape)


class OneInTwo(Sampled, unittest.TestCase):
    period = 2


class OneInSeven(Sampled, unittest.TestCase):
    period = 7


class OneInAHundred(Sampled, unittest.TestCase):
    period = 100


class Paused(TrueTimes):
    def test_the_replays_outside_the_pauses_are_stored(self):
        oracle = self.oracle()
        for shape in SHAPES - {"thread_east", "thread_south"}:  # those race with the pauses
            recorded = oracle.replay_facts[shape]["recorded"]
            launches = [launch for launch in oracle.launches if launch.path == shape]
            self.assertEqual(len(launches), sum(recorded), shape)
            self.assertTrue(all(recorded[each.index] for each in launches if each.start_ns), shape)


class PausedByTheProfilerCalls(Paused, unittest.TestCase):
    @staticmethod
    def traced():
        options = ["--paused"]
        return gpu.traced("stamps_paused", ["stamps", REPLAYS], options=options, recorded="stamps")


class PausedAndSampled(Paused, unittest.TestCase):
    @staticmethod
    def traced():
        options = ["--paused", "--mode", "sample:7"]
        return gpu.traced("stamps_both", ["stamps", REPLAYS], options=options, recorded="stamps")


@gpu.live_only
class PausedByTheApi(Paused, unittest.TestCase):
    @staticmethod
    def traced():
        return gpu.traced("stamps_api", ["stamps", REPLAYS, "api"], recorded=False)


@gpu.live_only
class PausedFromOutside(TrueTimes, unittest.TestCase):
    @staticmethod
    @functools.cache
    def traced():
        folder = gpu.folder("stamps_control")
        path = folder / "db.sqlite"
        record = [product.GRAPHEXPORT, "record", "-o", path, "--"]
        command = [*record, *gpu.command(["stamps", "1000", "outside"])]
        with (
            open(folder / "stdout.txt", "wb") as out,
            subprocess.Popen(command, stdout=out, stderr=subprocess.PIPE, text=True) as program,
        ):
            if "running\n" in program.stderr:
                while program.poll() is None:
                    for verb in ("stop", "start"):
                        product.graphexport("control", path, verb, "--timeout", "1")
            stderr = program.communicate(timeout=gpu.TIMEOUT_S)[1]
        return gpu.Run(folder, (folder / "stdout.txt").read_text(), stderr, program.returncode)

    def test_every_shape_has_a_timed_replay(self):
        """A pause may swallow a whole shape, so this asks only for pauses within most."""
        counts = defaultdict(int)
        for launch in self.oracle().timed_launches:
            counts[launch.path] += 1
        self.assertGreater(sum(count < 2000 for count in counts.values()), len(SHAPES) / 2)


@gpu.live_only
class SampledAmongManyEagerKernels(TrueTimes, unittest.TestCase):
    """CUPTI may hand the slots that a counted replay writes to on to other kernels."""

    shapes = frozenset({"crowded_out"})

    @staticmethod
    def traced():
        program, options = ["stamps", "55", "crowded_out"], ["--mode", "sample:100"]
        return gpu.traced("stamps_crowded", program, options=options, recorded=False)
