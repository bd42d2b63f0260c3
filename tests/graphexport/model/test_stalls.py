"""Stalls in changing kernels get a warning, and a program's own long runs get none."""

import json
import unittest

import product
from reports import Case

STALL_NS = 2_400_000
WARNING = "as on a shared GPU"


class SharedGpu(unittest.TestCase):
    """A decoder that took turns with another on one H200."""

    def setUp(self):
        self.path = product.fixture("shared-gpu")

    def test_the_rest_is_the_time_of_a_replay_that_ran_undisturbed(self):
        step = json.loads(product.graphexport("report", self.path, "--json").stdout)["step"]
        least_ns = product.Trace(self.path).value(
            "select min(ns) from (select sum(duration_ns) as ns from executions "
            "where launch_id is not null group by launch_id)"
        )
        self.assertGreater(step["busy_ns"], 1.9 * least_ns)
        self.assertAlmostEqual(
            step["busy_ns"] - step["stalled_ns"], least_ns, delta=0.02 * least_ns
        )

    def test_every_report_of_a_step_warns(self):
        for verb in ("report", "headroom", "check", "critical-path", "stats", "tree", "source"):
            with self.subTest(verb):
                step = ["--step", "replay/step"] if verb == "source" else []
                result = product.graphexport(verb, self.path, "--json", *step)
                notes = json.loads(result.stdout)["notes"]
                self.assertEqual(json.dumps(notes).count(WARNING), 1)

    def test_ranks_names_the_rank(self):
        lines = product.graphexport("ranks", self.path).stdout.splitlines()
        warnings = [line for line in lines if WARNING in line]
        self.assertEqual([line.split(": ")[1] for line in warnings], [str(self.path)])

    def test_diff_names_the_run(self):
        text = product.graphexport("diff", product.fixture("gpt2"), self.path).stdout
        self.assertEqual(
            [line[:11] for line in text.splitlines() if WARNING in line], ["warning: B:"]
        )

    def test_programs_with_long_kernels_and_a_gpu_of_their_own_have_no_stalls(self):
        for name in ("flax", "gpt2", "train", "faults/float32", "faults/vocabulary"):
            with self.subTest(name):
                result = product.graphexport("report", product.fixture(name), "--json")
                self.assertEqual(json.loads(result.stdout)["step"]["stalled_ns"], 0)


class Synthetic(Case):
    """Twelve steps of six kernels, each usually of 100 us, and then a pause."""

    def stalled_ns(self, extra_ns, **columns):
        """`extra_ns(step, kernel)` is added to a run."""
        step = self.trace.eager.scope("step")
        kernels = [step.kernel(f"kernel{letter}", **columns) for letter in "abcdef"]
        for index in range(12):
            work = [(node, 100_000 + extra_ns(index, place)) for place, node in enumerate(kernels)]
            self.repeat(step, 1, *work)
            self.trace.now_ns += 10**6
        report = self.json("report")
        self.assertEqual(report["step"]["count"], 12)
        self.assertEqual(WARNING in json.dumps(report["notes"]), report["step"]["stalled_ns"] > 0)
        return report["step"]["stalled_ns"]

    @staticmethod
    def roaming(step, kernel):
        return STALL_NS * (kernel == step % 6)

    def test_a_stall_in_every_step_counts_whole(self):
        self.assertEqual(self.stalled_ns(self.roaming), STALL_NS)

    def test_three_stalls_count_with_their_share_of_the_steps(self):
        found_ns = self.stalled_ns(
            lambda step, kernel: STALL_NS * (kernel < 3 and step == kernel + 6)
        )
        self.assertEqual(found_ns, STALL_NS / 4)

    def test_two_kernels_may_depend_on_their_data(self):
        def extra_ns(step, kernel):
            return STALL_NS * ((step, kernel) in {(3, 0), (6, 1), (9, 0)})

        self.assertEqual(self.stalled_ns(extra_ns), 0)

    def test_long_runs_in_a_row_are_the_programs_own_as_those_of_a_popular_expert(self):
        self.assertEqual(
            self.stalled_ns(lambda step, kernel: STALL_NS * (step > 8 and kernel < 3)), 0
        )

    def test_a_larger_batch_slows_the_other_kernels_too(self):
        def extra_ns(step, kernel):
            return (step in (5, 9)) * (STALL_NS if kernel % 2 else 800_000)

        self.assertEqual(self.stalled_ns(extra_ns), 0)

    def test_data_can_make_a_kernel_five_times_as_long(self):
        self.assertEqual(self.stalled_ns(lambda *run: 500_000 + self.roaming(*run)), 0)

    def test_kernels_that_are_long_in_every_other_step_are_not_stalled(self):
        def extra_ns(step, kernel):
            return 600_000 if kernel % 2 else STALL_NS * ((step + kernel // 2) % 2)

        self.assertEqual(self.stalled_ns(extra_ns), 0)

    def test_a_run_that_is_just_over_a_millisecond_is_no_stall(self):
        self.assertEqual(self.stalled_ns(lambda step, kernel: 950_000 * (kernel == step % 6)), 0)

    def test_collectives_wait_for_other_ranks(self):
        self.assertEqual(self.stalled_ns(self.roaming, op="Collective"), 0)

    def test_kernels_whose_grid_varies_are_not_judged(self):
        self.assertEqual(self.stalled_ns(self.roaming, varies=1), 0)
