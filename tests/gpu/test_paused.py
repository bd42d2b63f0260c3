"""With --paused, only the marked part of a run is recorded; earlier graphs keep their scopes."""

import subprocess
import time
import unittest

import gpu
import product
from scenarios import PlacedProgram, assert_brief_kernels

TIMEOUT_S = 60


class PausedServer(PlacedProgram):
    def test_only_the_requests_are_recorded(self):
        scenario = self.scenario("server")
        self.assertEqual(
            [launch.ran for launch in scenario.launches()], [{"head": 1, "tail": 1}] * 5
        )
        self.assertEqual(
            {n.label: n.count for n in scenario.work() if n.kind == "kernel" and n.count},
            {"prepare": 5, "head": 5, "tail": 5},
        )
        self.assertEqual(scenario.trace.value("select count(*) from executions"), 15)

    def test_kernels_take_microseconds(self):
        assert_brief_kernels(self, self.traced().trace)

    def test_a_graph_captured_during_the_pause_is_whole(self):
        scenario = self.scenario("server")
        (graph,) = scenario.graphs
        self.assertEqual((graph.path, graph.launch_count), ("server/startup", 5))
        self.assertEqual(scenario.edges(graph), [("head", "tail")])
        self.assertEqual(scenario.node("head").place, "startup/layer 0/head")

    def test_the_trace_says_that_it_was_paused(self):
        self.assertIn("paused", self.traced().trace.diagnostics("note"))


class StartedByTheProgram(PausedServer, unittest.TestCase):
    def traced(self):
        return gpu.traced("paused", ["paused"], options=["--paused"])


def switch_recording(path, verb):
    """Runs `graphexport control` until the trace shows its effect."""
    wanted = "1" if verb == "start" else "0"
    deadline = time.monotonic() + TIMEOUT_S
    while (result := product.graphexport("control", path, verb)).returncode != 0 or (
        str(product.Trace(path).meta()["recording"]) != wanted
    ):
        if time.monotonic() > deadline:
            raise AssertionError(f"control {verb} had no effect: {result.stderr}")
        time.sleep(0.2)


@gpu.live_only
class StartedFromOutside(PausedServer, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = gpu.folder("paused_control")
        path = folder / "db.sqlite"
        record = [product.GRAPHEXPORT, "record", "-o", path, "--paused", "--"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen([*record, *gpu.command(["paused", "wait"])], text=True, **pipes) as p:
            try:
                for verb in ("start", "stop"):
                    if "waiting\n" not in p.stderr:
                        raise AssertionError(f"the server ended early: {p.stdout.read()}")
                    switch_recording(path, verb)
                    print(file=p.stdin, flush=True)
            finally:
                stdout, stderr = p.communicate(timeout=TIMEOUT_S)
        cls.controlled = gpu.Run(folder, stdout, stderr, p.returncode)

    def traced(self):
        return self.controlled
