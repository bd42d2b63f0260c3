"""`annotate` and `record` store the steps for SQL, and reports never trust stale ones."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import product
from case import Case
from product import Trace, graphexport
from synthetic import Builder, repeat_runs

LIST_TRACE = ["sh", "-c", 'printf "%s\\0" "$0" >> "$GRAPHAGENT_LIST"; exit 7']


def loop(steps, kernel_count=2, **meta):
    """Each step waits for 300 ns and then runs kernels of 100 ns."""
    trace = Builder(**meta)
    step = trace.eager.scope("step")
    kernels = [step.kernel(f"k{index}") for index in range(kernel_count)]
    for _ in range(steps):
        with trace.running(step):
            trace.now_ns += 300
            for kernel in kernels:
                trace.execute(kernel, 100)
    return trace


def edit(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


class Stored(Case):
    def annotated(self, path, *options):
        copy = self.folder / f"copy{next(self.serials)}.sqlite"
        self.text(0, "annotate", path, "-o", copy, *options)
        return Trace(copy)

    def record(self, path, *options):
        """Ends `path` as if the recorded program had written it. Returns the messages."""
        result = graphexport("record", "-o", self.folder, *options, "--", *LIST_TRACE, path)
        self.assertEqual(result.returncode, 7, result.stderr)
        return result.stderr


class Annotate(Stored):
    def test_each_step_is_a_row(self):
        sql = "select id, kind, source, steady, start_ns, wall_ns, busy_ns from steps"
        self.assertEqual(
            self.annotated(self.write(loop(3))).rows(sql),
            [(i + 1, "step", "range", 1, 1000 + 500 * i, 500, 200) for i in range(3)],
        )

    def test_a_run_with_no_loop_has_no_rows(self):
        trace = Builder()
        trace.execute(trace.eager.kernel("k"), 100)
        self.assertEqual(self.annotated(self.write(trace)).rows("select * from steps"), [])

    def test_the_view_agrees_with_the_report(self):
        for name in "llama", "server", "train", "flax":
            with self.subTest(name):
                step = self.report("report", product.fixture(name))[1]["step"]
                sql = """select count(*), avg(wall_ns), avg(busy_ns), source from steps
                         where steady and kind = ?"""
                ((count, wall_ns, busy_ns, source),) = self.annotated(product.fixture(name)).rows(
                    sql, step["name"]
                )
                self.assertEqual((count, source), (step["count"], step["source"]))
                self.assertAlmostEqual(wall_ns, step["wall_ns"], delta=1)
                self.assertAlmostEqual(busy_ns, step["busy_ns"], delta=1)

    def test_format_1_is_left_as_it_is_and_its_copy_has_all_its_runs(self):
        original = Trace(shutil.copy(product.TESTS / "fixtures/format-1.sqlite", self.folder))
        before = original.path.read_bytes()
        copy = self.annotated(original.path)
        self.assertEqual(original.path.read_bytes(), before)
        self.assertEqual(copy.value("pragma user_version"), 2)
        for view in "executions", "launches", "scope_runs", "host_calls", "meta", "kernel_lines":
            columns = ", ".join(row[1] for row in original.rows(f"pragma table_info({view})"))
            sql = f"select {columns} from {view}"
            self.assertEqual(copy.rows(sql), original.rows(sql), view)

    def test_a_copy_of_a_copy_has_each_step_once(self):
        copy = self.annotated(self.annotated(self.write(loop(5))).path)
        self.assertEqual(copy.value("select count(*) from steps"), 5)

    def test_the_copy_has_none_of_a_strangers_triggers(self):
        path = self.write(loop(3))
        edit(path, "create trigger t after insert on step_rows begin delete from node_rows; end")
        sql = "select count(*) from sqlite_master where type = 'trigger'"
        self.assertEqual(self.annotated(path).value(sql), 0)

    def test_a_name_of_another_format_gets_a_note(self):
        for name, has_note in ("a.png", True), ("a.json", True), ("a.sqlite", False):
            result = graphexport("annotate", self.write(loop(3)), "-o", self.folder / name)
            self.assertEqual("will hold a SQLite trace" in result.stderr, has_note, name)

    def test_it_replaces_a_file_only_by_force_and_never_the_trace(self):
        path, other, link = self.write(loop(3)), self.write(loop(4)), self.folder / "link"
        link.symlink_to(path)
        self.assert_refused("-o NEW", "annotate", path)
        self.assert_refused("--force replaces it", "annotate", path, "-o", other)
        self.assert_refused("the trace itself", "annotate", path, "-o", link, "--force")
        self.assert_refused("regular file", "annotate", path, "-o", self.folder)
        self.assert_refused("cannot write", "annotate", path, "-o", self.folder / "no/db")
        self.text(0, "annotate", path, "-o", other, "--force")
        self.assertEqual(Trace(other).value("select count(*) from steps"), 3)
        self.assertEqual(set(self.folder.iterdir()), {path, other, link})


class Record(Stored):
    def test_a_trace_that_it_ended_needs_no_annotate(self):
        path = self.write(loop(4))
        self.assertNotIn("steps", self.record(path).replace(str(path), ""))
        self.assertEqual(Trace(path).rows("select wall_ns, busy_ns from steps"), [(500, 200)] * 4)

    def test_the_trace_of_a_process_that_still_runs_is_left_alone(self):
        path = self.write(loop(4, complete=0, pid=os.getpid(), host=os.uname().nodename))
        edit(path, "pragma journal_mode = wal")
        before = path.read_bytes()
        self.record(path)
        self.assertEqual(path.read_bytes(), before)

    def test_a_reader_that_keeps_it_locked_costs_only_the_steps(self):
        path = self.write(loop(4))
        before = path.read_bytes()
        with closing(sqlite3.connect(path, isolation_level=None)) as reader:
            reader.execute("begin")
            reader.execute("select * from nodes").fetchall()
            self.assertIn("the steps are not stored", self.record(path))
        self.assertEqual(path.read_bytes(), before)
        self.assertEqual(list(self.folder.iterdir()), [path])

    def test_the_steps_do_not_take_a_trace_past_its_size_limit(self):
        path = repeat_runs(self.write(loop(1, 20)), 3000)
        size = path.stat().st_size
        self.assertIn("--max-size", self.record(path, "--max-size", size + 4096))
        self.assertEqual(path.stat().st_size, size)


class FullDisk(Stored):
    def run_with_limit(self, size, *arguments):
        return subprocess.run(
            [product.GRAPHEXPORT, *map(str, arguments)],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
            capture_output=True,
            text=True,
        )

    def test_annotate_leaves_no_draft(self):
        path = self.write(loop(4))
        result = self.run_with_limit(8192, "annotate", path, "-o", self.folder / "copy")
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(list(self.folder.iterdir()), [path])

    def test_record_leaves_the_trace_as_it_was(self):
        path = repeat_runs(self.write(loop(1, 20)), 1000)
        before = path.read_bytes()
        command = ["record", "-o", self.folder, "--", *LIST_TRACE, path]
        result = self.run_with_limit(len(before), *command)
        self.assertEqual(result.returncode, 7)
        self.assertIn("the steps are not stored", result.stderr)
        self.assertEqual(path.read_bytes(), before)
        self.assertEqual(list(self.folder.iterdir()), [path])


class Stale(Stored):
    def wall_ns(self, path):
        return json.loads(self.text(0, "report", path, "--json"))["step"]["wall_ns"]

    def test_reports_on_a_short_run_ignore_the_rows(self):
        path = self.annotated(self.write(loop(4))).path
        edit(path, "update step_rows set wall_ns = 1")
        self.assertEqual(self.wall_ns(path), 500)

    def test_a_long_run_is_read_from_the_rows_until_the_file_changes(self):
        path = repeat_runs(self.write(loop(1, 99)), 3100)
        found = self.text(0, "report", path, "--json")
        self.record(path)
        self.assertEqual(self.text(0, "report", path, "--json"), found)

        with path.open("rb") as file:
            header = file.read(100)
        edit(path, "update step_rows set wall_ns = 20000")
        self.assertEqual(self.wall_ns(path), 10200)
        with path.open("r+b") as file:  # hides the change, to show that the rows are read at all
            file.write(header)
        self.assertEqual(self.wall_ns(path), 20000)
