"""The counter thread, on recordings and on a CUPTI whose made-up device has a steady traffic."""

import os
import subprocess
import sys
import unittest
from contextlib import closing

import product

sys.path.append(str(product.TESTS / "gpu"))
import gpu

STEADY = ["--counters", "--cupti", str(product.PROGRAMS / "libsteady_cupti.so")]
EXECUTIONS = "select node_id, duration_ns from executions order by id"
PRIVILEGE, BUSY, UNSUPPORTED, MIG, UNKNOWN = 35, 26, 27, 43, 999


def intervals(recording, env=None):
    """Yields each window's interval, of a program that has done its work and does not end."""
    player = gpu.player(recording, [f"stop-at={10**9}", "sleep=20000"])
    with subprocess.Popen(
        [product.GRAPHEXPORT, "record", *STEADY, "--", *player],
        cwd=gpu.folder(recording),
        env={**os.environ, **(env or {})},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield from (
                int(line.split()[2]) for line in process.stderr if line.startswith("window")
            )
        finally:
            process.kill()  # SIGTERM's timeouts never expire while the player holds the clock


class Windows(unittest.TestCase):
    def test_a_graph_is_sampled_from_its_first_replays(self):
        run = gpu.replayed("early_start_serial", options=STEADY)
        trace = run.trace
        self.assertEqual(run.status, 0)
        self.assertEqual(trace.diagnostics("loss"), {})
        rows = trace.rows(
            "select dram_read_bytes, dram_write_bytes, duration_ns from node_counters"
        )
        self.assertEqual(len(rows), 7)
        for read_bytes, write_bytes, duration_ns in rows:  # to within the samples at both ends
            self.assertAlmostEqual(read_bytes, 2 * duration_ns, delta=2 * 2500)
            self.assertAlmostEqual(write_bytes, duration_ns, delta=2500)
        sql = "select distinct l2_bytes, sm_active, tensor_active from node_counters"
        self.assertEqual(trace.rows(sql), [(None, None, None)])

    def test_eager_kernels_that_repeat_get_a_window(self):
        with closing(intervals("torch_eager")) as windows:
            self.assertEqual([next(windows), next(windows)], [1250, 1250])  # after the set-up's

    def test_long_kernels_that_lack_counters_get_a_longer_interval_even_after_an_overflow(self):
        for env in {}, {"OVERFLOW": "2"}:
            with closing(intervals("source", env)) as windows:
                self.assertIn(320_000, windows)  # for kernels of 2.8 ms

    def test_a_new_session_can_be_read(self):
        """Its window is opened at the first replay, after the set-up's has overflowed."""
        run = gpu.replayed("early_start_serial", env={"OVERFLOW": 1}, options=STEADY)
        self.assertEqual(run.trace.value("select count(*) from node_counters"), 7)

    def test_nothing_is_sampled_without_the_option(self):
        run = gpu.replayed("timed_fork", options=STEADY[1:])
        self.assertNotIn("window", run.stderr)


class Refusals(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.whole = gpu.replayed("timed_fork").trace.rows(EXECUTIONS)

    def refused(self, options, remedy, env=None):
        run = gpu.replayed("timed_fork", options=options, env=env)
        (line,) = (line for line in run.stderr.splitlines() if "hardware counters" in line)
        self.assertIn(remedy, line)
        self.assertEqual(run.status, 0)
        self.assertEqual(run.trace.diagnostics()["counters_unavailable"], 1)
        self.assertEqual(run.trace.rows("select * from node_counters"), [])
        return run.trace

    def test_each_cause_has_its_remedy(self):
        remedies = {
            PRIVILEGE: "NVreg_RestrictProfilingToAdminUsers=0",
            BUSY: "dcgmi profile --pause",
            UNKNOWN: "dcgmi profile --pause",
            UNSUPPORTED: "Turing or later",
            MIG: "without MIG",
        }
        for result, remedy in remedies.items():
            trace = self.refused(STEADY, remedy, {"FAIL_CALL": 2, "FAIL_RESULT": result})
            self.assertEqual(trace.rows(EXECUTIONS), self.whole)

    def test_whichever_call_fails_the_trace_is_whole(self):
        for call in range(1, 20):
            with self.subTest(call=call):
                trace = self.refused(STEADY, ";", {"FAIL_CALL": call, "FAIL_RESULT": BUSY})
                self.assertEqual(trace.rows(EXECUTIONS), self.whole)
                self.assertEqual(trace.diagnostics("loss"), {})

    def test_an_older_cupti_is_named(self):
        trace = self.refused(["--counters"], "libcupti of CUDA 12.6 or later")
        self.assertEqual(trace.rows(EXECUTIONS), self.whole)

    def test_pc_sampling_comes_first(self):
        trace = self.refused([*STEADY, "--pc-sampling"], "record once with each")
        self.assertEqual(trace.rows(EXECUTIONS), self.whole)

    def test_a_mode_that_leaves_work_untimed_is_refused(self):
        self.refused([*STEADY, "--mode", "sample:3"], "--mode full")
