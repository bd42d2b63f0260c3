"""--mode window lets go of CUPTI only where strict_driver.c allows it, and else says why not."""

import os
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import product

PROGRAM = product.PROGRAMS / "gate_program"
DRIVER = product.PROGRAMS / "strict/libcuda.so.1"
RECORD = (product.GRAPHEXPORT, "record", "--mode")
OFTEN = (*RECORD, "window:5ms/20ms")
INJECTED = {"CUDA_INJECTION64_PATH": str(product.AGENT), "GRAPHAGENT_MODE": "window:5ms/20ms"}
GATE_ALONE = {"LD_PRELOAD": str(product.AGENT.parent / "graphagent/gate.so")}
HABITS = ("threads", "late_threads", "sandbox threads", "sandbox", "endless_kernel")
HABITS += ("conditional", "bypass", "another_tool", "child_kernels")
RUNS = {
    **{habit: (OFTEN, habit, {}) for habit in HABITS},
    "limit": (OFTEN, "leave_thrice", {"GRAPHAGENT_MAX_ATTACHES": "4"}),
    "one attach": (OFTEN, "plain", {"GRAPHAGENT_MAX_ATTACHES": "1"}),
    "old": (OFTEN, "plain", {"STRICT_CUPTI_VERSION": "26"}),
    "full": (OFTEN, "leave_once", {"STRICT_GPU_IS_FULL": "1"}),
    "no gate": ((), "plain", INJECTED),
    "on_request": ((*RECORD, "window:1min/1h", "--paused"), "on_request", {}),
    "handler": ((), "call_in_handler", GATE_ALONE),
    "lock": ((), "call_with_lock", GATE_ALONE),
    "race": ((), "race_to_start", {}),
}
KERNELS = """select path, count(*) from executions join nodes on nodes.id = node_id
             where duration_ns = 1000 group by path"""


@unittest.skipUnless(PROGRAM.exists(), "needs x86-64")
class Gate(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)

        def run(name):
            launcher, habit, variables = RUNS[name]
            path = Path(scratch.name, f"{name}.sqlite")
            env = {**os.environ, "GRAPHAGENT_CUPTI": str(DRIVER), "GRAPHAGENT_DB": str(path)}
            env["ASAN_OPTIONS"] = env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
            result = subprocess.run(
                [*launcher, PROGRAM, *habit.split()],
                env={**env, **variables},
                capture_output=True,
                text=True,
                timeout=60,
                check=False,
            )
            return result, product.Trace(path)

        with ThreadPoolExecutor(len(RUNS)) as pool:
            cls.runs = dict(zip(RUNS, pool.map(run, RUNS)))

    def ended(self, name):
        """How often CUPTI was finalized, and the trace."""
        result, trace = self.runs[name]
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(trace.diagnostics("loss") | trace.diagnostics("warning"), {})
        return int(result.stdout), trace

    def assert_told(self, name, code, words):
        result, trace = self.runs[name]
        self.assertEqual(result.stderr.count(words), 1, result.stderr)
        self.assertIn(words, trace.value("select message from diagnostics where code = ?", code))

    def test_threads_are_held_however_they_found_the_driver(self):
        for name in ("threads", "late_threads", "sandbox threads"):
            with self.subTest(name):
                count, trace = self.ended(name)
                self.assertGreaterEqual(count, 40)
                self.assertGreaterEqual(trace.value("select count(stall_ns) from windows"), 40)
                self.assertEqual(set(dict(trace.rows(KERNELS))), {"step", "Layer 0/step"})

    def test_it_waits_out_a_kernel_that_needs_the_program_to_go_on(self):
        self.assertGreaterEqual(self.ended("endless_kernel")[0], 10)

    def test_where_it_is_not_known_to_be_safe_cupti_stays_and_windows_go_on(self):
        for name, words in (
            ("conditional", "conditional node"),
            ("child_kernels", "dynamic parallelism"),
            ("bypass", "unseen: cuLaunchKernel"),
            ("old", "version 130001"),
            ("no gate", "LD_PRELOAD"),
            ("sandbox", "membarrier"),
            ("one attach", "GRAPHAGENT_MAX_ATTACHES"),
        ):
            with self.subTest(name):
                count, trace = self.ended(name)
                self.assertEqual(count, 0)
                self.assert_told(name, "stayed_attached", words)
                self.assertGreater(trace.value("select count(first_work_ns) from windows"), 1)

    def test_at_its_last_attach_cupti_stays_and_windows_go_on(self):
        count, trace = self.ended("limit")
        self.assertEqual(count, 3)
        self.assert_told("limit", "stayed_attached", "GRAPHAGENT_MAX_ATTACHES")
        self.assertGreater(trace.value("select count(first_work_ns) from windows"), 5)

    def test_windows_are_skipped_while_another_tool_holds_cupti(self):
        self.assertGreaterEqual(self.ended("another_tool")[0], 2)
        self.assert_told("another_tool", "windows_skipped", "it is held by")

    def test_windows_are_skipped_on_a_full_gpu(self):
        self.assertEqual(self.ended("full")[0], 1)
        self.assert_told("full", "windows_skipped", "less than 256 MB free")

    def test_a_paused_program_opens_windows_in_the_ranges_that_it_pushed_meanwhile(self):
        count, trace = self.ended("on_request")
        self.assertEqual((count, trace.rows(KERNELS)), (3, [("open", 2)]))

    def test_a_start_waits_for_another_threads_attach(self):
        self.assertEqual(self.ended("race")[1].rows(KERNELS), [("step", 10)])

    def test_a_held_threads_signal_handler_is_held_too(self):
        self.assertEqual(self.runs["handler"][0].stdout, "0\n")

    def test_a_thread_passes_only_while_the_closing_one_waits_for_its_lock(self):
        self.assertEqual(self.runs["lock"][0].stdout, "20\n")

    def test_record_refuses_what_needs_cupti_all_the_time(self):
        result = product.graphexport("record", "--mode", "window", "--counters", "true")
        self.assertEqual(result.returncode, 2)
        self.assertIn("--counters", result.stderr)
