"""The benchmark's section on engines, with a script in an engine's place."""

import os
import select
import sys
import tempfile
import unittest
from pathlib import Path

import bench_path  # noqa: F401
from benchmark import engines, tracers
from benchmark.session import Product, Session
from synthetic import Builder


def run(index, tracer, speed, output="a", **more):
    return {"round": index, "tracer": tracer, "tokens_per_second": speed, "output": output, **more}


class Engines(unittest.TestCase):
    def measure(self, script):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "an engine.py"
            path.write_text(script)
            commands = {"toy": f"{sys.executable} '{path}'"}
            session = Session(Product(path), Path(folder), ["none", "proton"], engines=commands)
            data = {}
            engines.measure(session, data)
        return data, [problem["message"] for problem in session.problems]

    def test_the_last_line_of_json_gives_the_figures(self):
        line = '{"tokens_per_second": 250, "output": "a"}'
        data, problems = self.measure(f"print('{{}}'); print('{line}'); print('bye')")
        self.assertEqual((data, problems), ({"toy": [run(i, "none", 250) for i in range(3)]}, []))

    def test_an_engine_that_fails_or_prints_no_figures_is_a_problem(self):
        for script, message in (("exit(3)", "status 3"), ("print('{}')", "no line of JSON")):
            data, problems = self.measure(script)
            self.assertEqual(data, {"toy": []})
            self.assertIn(message, problems[0])

    def test_what_an_engine_leaves_running_is_killed(self):
        with engines.started("sh -c 'sleep 600 &'", tracers.Launch(), Path()) as process:
            process.wait()
            output = os.dup(process.stdout.fileno())
        self.addCleanup(os.close, output)
        self.assertTrue(select.select([output], [], [], 60)[0], "its output is still open")

    def test_cost_is_the_share_of_tokens_lost(self):
        table = engines.render({"toy": [run(0, "none", 800), run(0, "full", 600)]})[-1]
        self.assertIn("| no tracer, tokens a second | 800 |\n| `full` | -25% (-25 to -25) |", table)

    def test_a_tokens_trace_is_held_against_a_size(self):
        for size, verdict in ((12_000, ("12.0 kB", "met")), (16_000, ("16.0 kB", "**missed**"))):
            (found,) = engines.size_verdicts("toy", [run(0, "full", 250, bytes_a_token=size)])
            self.assertEqual((found.measured, found.result), verdict)

    def test_a_sampled_replay_is_compared_with_the_same_one_under_full(self):
        runs = [
            run(0, "full", 1, elapsed=[100, 900, 100]),
            run(0, "sample:100", 1, elapsed=[102, None, None]),
            run(0, "graph", 1, output="b", elapsed=[110, 990, 110]),
        ]
        self.assertEqual(
            [(verdict.measured, verdict.result) for verdict in engines.verdicts({"toy": runs})],
            [("2 in 3 runs", "**missed**"), ("2.0%", "met"), ("10.0%", "**missed**")],
        )

    def test_a_replays_busy_time_leaves_out_its_gaps_and_counts_overlap_once(self):
        trace = Builder()
        graph = trace.graph("token")
        a, b, c = map(graph.kernel, "abc")
        trace.replay(graph, {a: (0, 30), b: (10, 10), c: (100, 50)})
        trace.replay(graph)
        trace.replay(graph, whole_ns=70)
        with tempfile.TemporaryDirectory() as folder:
            times = engines.replay_times(trace.write(Path(folder) / "db.sqlite"))
        self.assertEqual(times, {"elapsed": [150, None, 70], "busy": [80, None, 70]})
