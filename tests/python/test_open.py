"""graphagent.open() and graphagent.diff(), on recordings whose contents are known."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from unittest import mock

import product
from package import graphagent, recorded
from product import player


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = product.temporary_folder(self.addCleanup)


class Open(Case):
    def test_the_example_has_its_steps_layers_and_kernels(self):
        trace = graphagent.open(recorded("example"))
        self.assertEqual([(row["kind"], row["steady"]) for row in trace.steps], [("step", 1)] * 20)
        self.assertEqual([(row["index"], row["kernels"]) for row in trace.layers], [(0, 8), (1, 8)])
        self.assertEqual((trace.kernels[0]["short_name"], trace.kernels[0]["runs"]), ("matvec", 9))
        self.assertEqual(trace.summary["step"]["kernels"], 19)
        self.assertEqual(trace.headroom[0]["kind"], "launch")
        self.assertIn("20 steps", str(trace))

    def test_rows_are_those_of_graphexport(self):
        path = recorded("example")
        report, headroom = (
            json.loads(product.graphexport(verb, path, "--json").stdout)
            for verb in ("report", "headroom")
        )
        trace = graphagent.open(path)
        self.assertEqual(trace.summary, report)
        self.assertEqual((trace.idle, trace.headroom), (report["idle"], headroom["items"]))
        mean_ns = sum(row["wall_ns"] for row in trace.steps) / 20
        self.assertAlmostEqual(mean_ns, report["step"]["wall_ns"], delta=1)

    def test_options_reach_every_report(self):
        trace = graphagent.open(recorded("decode_casts"), step="eager/step")
        self.assertEqual(trace.summary["step"]["timing"], "eager")
        self.assertEqual(trace.report("headroom")["step"]["timing"], "eager")
        self.assertEqual(len(trace.report("report", top=1, sort=None)["kernels"]), 1)
        with self.assertRaisesRegex(graphagent.Error, "ignore step='eager/step'"):
            _ = trace.steps

    def test_a_trace_with_no_stored_steps_is_annotated_in_a_copy_that_goes_with_it(self):
        path, copies = self.folder / "db.sqlite", self.folder / "copies"
        variables = {"CUDA_INJECTION64_PATH": str(product.AGENT), "GRAPHAGENT_DB": str(path)}
        subprocess.run(
            player("example"), env=os.environ | variables, capture_output=True, check=True
        )
        copies.mkdir()
        before = path.read_bytes()
        with mock.patch.object(tempfile, "tempdir", str(copies)):
            self.assertEqual(len(graphagent.open(recorded("example")).steps), 20)
            trace = graphagent.open(path)
            self.assertEqual(len(trace.steps), 20)
        self.assertEqual(len(list(copies.iterdir())), 1)
        del trace
        self.assertEqual(set(self.folder.rglob("*")), {path, copies})
        self.assertEqual(path.read_bytes(), before)

    def test_a_released_trace_has_steps(self):
        trace = graphagent.open(product.fixture("llama-sampled-0.1.0"))
        step = trace.summary["step"]
        steady = [row for row in trace.steps if row["steady"] and row["kind_number"] == 1]
        self.assertEqual(len(steady), step["count"])

    def test_lost_data_is_a_warning_at_the_callers_line(self):
        path = self.folder / "db.sqlite"
        shutil.copy(recorded("example"), path)
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("update meta_rows set value = 0 where key = 'complete'")
        for read in (graphagent.open, lambda path: graphagent.diff(recorded("example"), path)):
            with self.assertWarnsRegex(UserWarning, r"db\.sqlite: .*\[incomplete\]") as caught:
                read(path)
            self.assertEqual(caught.filename, __file__)

    def test_sql_takes_parameters_and_cannot_write(self):
        trace = graphagent.open(recorded("example"))
        rows = trace.sql("select launch_count from graphs where name = ?", "decode")
        self.assertEqual(rows, [{"launch_count": 20}])
        for sql, cause in {
            "select * from absent": "no such",
            "drop view meta": "readonly",
        }.items():
            with self.assertRaisesRegex(graphagent.Error, cause):
                trace.sql(sql)

    def test_a_relative_path_outlives_a_change_of_folder(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        trace = graphagent.open(shutil.copy(recorded("example"), "-x.sqlite"))
        os.chdir("/")
        self.assertEqual((len(trace.steps), trace.headroom[0]["kind"]), (20, "launch"))

    def test_what_cannot_be_read_raises_its_cause(self):
        (self.folder / "cut.sqlite").write_bytes(recorded("example").read_bytes()[:10000])
        (self.folder / "kineto.json").write_text('{"traceEvents": []}')
        causes = {"none": "No such file", "cut.sqlite": "truncated", "kineto.json": "import"}
        for name, cause in causes.items():
            with self.subTest(name), self.assertRaisesRegex(graphagent.Error, cause):
                graphagent.open(self.folder / name)


class Diff(Case):
    def test_a_run_is_the_same_as_itself(self):
        trace = graphagent.open(recorded("example"))
        result = graphagent.diff(trace, trace.path, max_slowdown=0)
        self.assertEqual((result.ok, result.changes), (True, []))
        result.assert_ok()

    def test_planted_casts_fail_with_the_report(self):
        result = graphagent.diff(recorded("decode"), recorded("decode_casts"))
        changes = [(row["kind"], row["op"], row["count"]) for row in result.changes]
        self.assertEqual((result.ok, changes), (False, [("added", "AsType", 6)]))
        with self.assertRaisesRegex(AssertionError, r"added 6 AsType in .*layers\.5"):
            result.assert_ok()

    def test_time_counts_only_with_a_limit(self):
        runs = product.fixture("server-ranges"), product.fixture("server-ranges-slow-host")
        limits = (None, "5%", 5, 10000)
        verdicts = [graphagent.diff(*runs, max_slowdown=limit).ok for limit in limits]
        self.assertEqual(verdicts, [True, False, False, True])

    def test_the_options_of_an_open_trace_count(self):
        path = product.fixture("server-ranges")
        opened = graphagent.open(path, step="bs=8")
        given = graphagent.diff(path, path, step="bs=8").summary
        self.assertNotEqual(given, graphagent.diff(path, path).summary)
        self.assertEqual(graphagent.diff(opened, path).summary, given)
        with self.assertRaisesRegex(graphagent.Error, "one trace has step="):
            graphagent.diff(opened, graphagent.open(path, step="*"))

    def test_a_list_repeats_an_option_and_a_tilde_is_home(self):
        path = recorded("example")
        with mock.patch.dict(os.environ, HOME=str(path.parent)):
            trace = graphagent.open(f"~/{path.name}")
        with self.assertRaisesRegex(graphagent.Error, "not 'second'"):
            trace.report("headroom", what_if=["*=2x", "second"])

    def test_a_test_cannot_pass_by_mistake(self):
        path = recorded("example")
        with self.assertRaisesRegex(TypeError, "assert_ok"):
            bool(graphagent.diff(path, path))
        with self.assertRaisesRegex(graphagent.Error, "--max-slowdon"):
            graphagent.diff(path, path, max_slowdon=5)
        with self.assertRaisesRegex(graphagent.Error, "No such file"):
            graphagent.diff(path, self.folder / "none")
