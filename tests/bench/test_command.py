# tier: interop
"""The benchmark as a command, and its synthetic graph against the real graphexport."""

import json
import subprocess
import sys
import unittest

import product
from bench_path import BENCH
from benchmark import large_graph


def bench(*arguments):
    command = [sys.executable, BENCH / "run", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = product.temporary_folder(self.addCleanup)

    def assert_refused(self, message, *arguments):
        done = bench(*arguments)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn(message, done.stderr)

    def test_bad_usage_is_refused_before_anything_runs(self):
        self.assert_refused(
            "'nvprof' is none of none, floor, floor+p2p, full", "--tracers", "full,nvprof"
        )
        self.assert_refused("needs --engine", "--sections", "engines")
        self.assert_refused("is not NAME=COMMAND", "--engine", "./decode")
        self.assert_refused("./decode is not a program", "--engine", "toy=./decode 5")
        self.assert_refused("0 is below 1", "--rounds", 0)
        self.assert_refused("libbench_workloads.so is missing", "--quick", "--prefix", self.folder)
        (self.folder / "other.json").write_text("[]")
        self.assert_refused("is not a bench.json", "--render", self.folder / "other.json")

    def test_the_synthetic_graph_has_the_asked_size_and_adds_up(self):
        large_graph.write(self.folder / "graph.sqlite", 300)
        trace = product.Trace(self.folder / "graph.sqlite")
        self.assertEqual(trace.value("select count(*) from nodes where graph_id = 1"), 300)
        self.assertEqual(trace.value("select count(*) from edges where kind = 'depends'"), 537)
        self.assertEqual(trace.value("select count(*) from executions"), 3 * 270)
        self.assertEqual(
            trace.value("select sum(self_ns) from node_stats"),
            trace.value("select sum(duration_ns) from executions"),
        )

    def test_each_long_run_is_read_and_judged(self):
        options = ["--sections", "reading", "--executions", 10_000, "--timeout", 120]
        done = bench("--prefix", product.PREFIX, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("`report` on 10,000 executions, replayed | at most 1 s |", done.stdout)
        self.assertNotIn("not measured", done.stdout)

    def test_each_kineto_file_is_imported_and_judged(self):
        options = ["--sections", "importing", "--effort", 0.01, "--timeout", 120]
        done = bench("--prefix", product.PREFIX, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("`import` of 2 MB, replayed | at most 10 s |", done.stdout)
        self.assertNotIn("not measured", done.stdout)

    def test_the_page_is_timed_in_each_browser(self):
        options = ["--sections", "page", "--nodes", 400, "--rounds", 1, "--effort", 0.01]
        done = bench("--prefix", product.PREFIX, "--timeout", 120, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        for name in ("Chromium", "Firefox"):
            self.assertIn(f"| {name} draws a page of 400 nodes | at most 1 s |", done.stdout)

    def test_every_report_runs_on_the_synthetic_graph_and_can_be_printed_again(self):
        options = ["--sections", "scaling", "--nodes", 400, "--timeout", 120, "-o", self.folder]
        done = bench("--prefix", product.PREFIX, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        results = json.loads((self.folder / "bench.json").read_text())
        for command, seconds in results["sections"]["scaling"]["seconds"].items():
            self.assertEqual(list(seconds), ["100", "200", "400"], command)
        self.assertEqual(bench("--render", self.folder / "bench.json").stdout, done.stdout)
