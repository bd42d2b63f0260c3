"""With CUPTI missing or in other hands, the program runs on and the user is told."""

import unittest

import cupti_copies
import gpu
import lives
import product

MULTIPLE_SUBSCRIBERS = 39


class ToldCase(unittest.TestCase):
    def assert_told(self, run, code, words):
        """The reason is on stderr, once, and in the trace."""
        lines = [line for line in run.stderr.splitlines() if line.startswith("graphagent: ")]
        self.assertEqual(sum(words in line for line in lines), 1, run.stderr)
        self.assertEqual(list(run.trace.diagnostics("loss")), [code])
        self.assertIn(
            words, run.trace.value("select message from diagnostics where code = ?", code)
        )


@gpu.live_only
class Libraries(ToldCase):
    def test_a_missing_libcupti_is_named_and_scopes_are_still_recorded(self):
        env = {"GRAPHAGENT_CUPTI": gpu.folder("empty") / "libcupti.so.13"}
        run = lives.Life("no_cupti", ["hosts", "simple"], env=env).ended()
        self.assertEqual((run.status, run.stdout), (0, "{}\n"), run.stderr)
        self.assert_told(run, "cupti_unavailable", str(env["GRAPHAGENT_CUPTI"]))
        self.assertEqual(run.trace.column("select name from nodes"), ["simple"])

    def test_launches_that_cupti_does_not_see_are_named_and_counted(self):
        run = gpu.traced("deprecated", ["hosts", "deprecated_launches"], recorded=False)
        self.assert_told(run, "cupti_error", "the deprecated cuLaunchGrid")
        self.assertEqual(run.trace.diagnostics("loss"), {"cupti_error": 10})

    def rival(self, habit):
        run = gpu.traced(habit, ["hosts", habit, cupti_copies.find(13)[0]], recorded=False)
        print(f"\n{run.stdout}{run.stderr}")
        self.assertEqual(run.status, 0)
        return run

    def test_a_tool_that_subscribed_first_keeps_cupti_and_is_named(self):
        run = self.rival("rival_first")
        self.assertEqual((run.facts["result"], run.facts["was_called"]), (0, 1))
        self.assert_told(run, "cupti_busy", "the-rival")

    def test_a_tool_that_subscribes_second_learns_our_name(self):
        run = self.rival("rival_second")
        self.assertEqual(run.facts["result"], MULTIPLE_SUBSCRIBERS)
        self.assertIn("graphagent", run.facts["holder"])
        self.assertEqual(lives.timed_kernels(run.trace), {"before": 2, "after": 3})


@gpu.live_only
class Readers(ToldCase):
    """A program that reads CUPTI's records itself, with no subscription."""

    major = 13

    def reader(self, habit):
        library = cupti_copies.find(self.major)[0]
        name, options = f"{habit}_{self.major}", ["--cupti", library]
        run = gpu.traced(name, ["hosts", habit, library], options=options, recorded=False)
        self.assertEqual(run.status, 0, run.stderr)
        return run

    def test_one_that_came_first_runs_on_and_the_trace_is_whole(self):
        run = self.reader("reader_first")
        self.assertEqual(lives.timed_kernels(run.trace), {"during": 18})
        self.assertEqual(run.trace.diagnostics("loss"), {})

    def test_one_that_shuts_cupti_down_is_unharmed_and_the_user_is_told(self):
        library = cupti_copies.find(self.major)[0]

        def live(index):
            program, env = ["hosts", "finalizing_reader", library], {"GRAPHAGENT_CUPTI": library}
            return lives.Life(f"finalize{self.major}_{index}", program, env=env).ended()

        for run in lives.side_by_side(live, range(12), at_once=4):
            self.assertEqual((run.status, run.stdout), (0, '{"kernels":9}\n'), run.stderr)
            self.assertEqual(run.stderr.count("has shut CUPTI down"), 1, run.stderr)
            self.assertEqual(lives.timed_kernels(run.trace), {"long before": 4})

    def test_one_that_comes_second_takes_them_and_the_user_is_told(self):
        run = self.reader("reader_second")
        self.assertIn(run.facts["kernels"], (18, 20))  # with those of the buffer that was in use
        self.assertEqual(run.stderr.count("another tool in the program has taken"), 1)
        timed = lives.timed_kernels(run.trace)
        self.assertEqual((timed["long before"], timed.get("during")), (4, None))
        self.assertEqual(
            run.trace.diagnostics("loss"),
            {"cupti_error": 1, "work_untimed": 4 + 2 + 18 - sum(timed.values())},
        )


class ReadersWithCupti12(Readers):
    major = 12


def beside(case):
    tool, is_first = case
    if not is_first:
        return gpu.traced(f"{tool}_second", ["other_tool.py", tool], recorded=False)
    return gpu.plain(["other_tool.py", tool, product.AGENT], env={"GRAPHAGENT_DB": "db.sqlite"})


@gpu.live_only
class Profilers(ToldCase):
    @classmethod
    def setUpClass(cls):
        cases = [(tool, is_first) for tool in ("torch", "proton") for is_first in (True, False)]
        cls.runs = dict(zip(cases, lives.side_by_side(beside, cases, at_once=4)))

    def unharmed(self, tool, is_first):
        run = self.runs[tool, is_first]
        print(f"\n{run.stdout}{run.stderr[-2000:]}")
        self.assertEqual((run.status, run.facts["total"]), (0, 240))
        print(lives.timed_kernels(run.trace), run.trace.diagnostics())
        return run

    def assert_first_tool_keeps_cupti(self, tool):
        run = self.unharmed(tool, is_first=True)
        self.assertEqual((run.facts["error"], run.facts["tool_kernels"]), (None, 10))
        self.assert_told(run, "cupti_busy", "torch.profiler")
        self.assertNotIn("<not provided>", run.stderr)

    def assert_second_tool_is_not_silent(self, tool):
        run = self.unharmed(tool, is_first=False)
        timed = lives.timed_kernels(run.trace)
        missing = 30 - sum(timed.get(scope, 0) for scope in ("before", "during", "after"))
        self.assertLessEqual(missing, sum(run.trace.diagnostics("loss").values()))
        if missing:
            self.assertRegex(run.stderr, "graphagent: .*CUPTI")
        if run.facts["tool_kernels"] != 10:
            self.assertRegex(f"{run.facts['error']} {run.stderr}", "(?i)cupti")

    def test_torch_profiler_started_before_us(self):
        self.assert_first_tool_keeps_cupti("torch")

    def test_proton_started_before_us(self):
        self.assert_first_tool_keeps_cupti("proton")

    def test_torch_profiler_started_after_us(self):
        self.assert_second_tool_is_not_silent("torch")

    def test_proton_started_after_us(self):
        self.assert_second_tool_is_not_silent("proton")
