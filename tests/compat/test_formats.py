"""A trace of each released format opens whole, and a released format never changes."""

import csv
import io
import json
import re

import manual
import product
import released

TABLES = """select t.name, t.sql like '%without rowid', c.* from sqlite_master as t
            left join pragma_table_info(t.name) as c where t.type != 'view' order by 1, c.cid"""


class Case(released.FolderCase):
    def setUp(self):
        super().setUp()
        self.traces = {
            path.stem: product.Trace(path) for path in released.unpack_traces(self.folder)
        }

    def output(self, *words):
        result = product.graphexport(*words, cwd=self.folder)
        self.assertIn(result.returncode, (0, 1) if words[0] == "check" else (0,), result.stderr)
        return result.stdout


class EveryFormat(Case):
    def test_todays_tables_are_those_of_each_released_trace_with_their_format_number(self):
        """To change a table, start a new format: tools/graphexport/README.md says how."""
        today = product.Trace(released.RELEASES[0].record("bricks", self.new_folder()))
        for name, trace in self.traces.items():
            if trace.value("pragma user_version") == today.value("pragma user_version"):
                self.assertEqual(today.rows(TABLES), trace.rows(TABLES), name)

    def test_every_verb_that_reads_a_trace_opens_it_and_changes_nothing(self):
        for name in "db", "counters", "operators", "pc_samples", "python", "triton", "windows":
            path = self.traces[name].path
            more = {"annotate": ["-o", f"{name}.copy"], "diff": [path], "export": ["--json"]}
            for verb in sorted(set(manual.VERBS) - {"control", "import", "record"}):
                with self.subTest(f"{verb} {name}"):
                    self.assertTrue(
                        self.output(verb, path, *more.get(verb, [])) or verb == "annotate"
                    )
            self.assertTrue(path.read_bytes() == released.trace_bytes()[name], name)

    def test_the_dump_has_every_graph_node_and_edge(self):
        queries = {
            "graphs": "select id, name, launch_count from graphs",
            "nodes": "select id, kind, name, path, count, total_ns from nodes"
            " left join node_stats on node_id = id",
            "edges": "select src, dst, kind, count from edges"
            " where kind not in ('contains', 'launches')",
        }
        for name, trace in self.traces.items():
            dump = json.loads(self.output(trace.path, "--json"))
            for table, sql in queries.items():
                with self.subTest(f"{table} of {name}"):
                    keys = re.search("select (.*?) from", sql)[1].split(", ")
                    rows = [tuple(row[key] for key in keys) for row in dump[table]]
                    self.assertCountEqual(rows, trace.rows(sql))

    def test_the_table_has_every_execution(self):
        for name, trace in self.traces.items():
            with self.subTest(name):
                text = self.output(trace.path, "--csv", "--rows", "executions")
                rows = csv.DictReader(io.StringIO(text))
                self.assertEqual(
                    [(int(row["id"]), int(row["duration_ns"])) for row in rows],
                    trace.rows("select id, duration_ns from executions order by id"),
                )

    def test_a_reader_of_a_later_format_gives_the_same_reports(self):
        for line in (
            "db.sqlite --summary --json",
            "db.sqlite --json",
            "db.sqlite --csv --rows executions",
            "db.sqlite --dot --one-step",
            "streams.sqlite --perfetto",
            "stats sampled.sqlite --json",
            "critical-path rank1.sqlite --json",
            "check mistakes.sqlite --json",
            "diff db.sqlite whole.sqlite --json",
            "ranks rank0.sqlite rank1.sqlite --json",
            "source hot.sqlite planted --ptx --json",
            "report windows.sqlite --json",
            "headroom operators.sqlite --json",
            "stats counters.sqlite --json",
            "tree mlx.sqlite --json",
        ):
            with self.subTest(line):
                now, later = (
                    released.run([reader, *line.split()], self.folder)
                    for reader in (product.GRAPHEXPORT, product.PROGRAMS / "next_graphexport")
                )
                self.assertTrue(later.stdout, later.stderr)
                self.assertEqual((later.returncode, later.stdout), (now.returncode, now.stdout))

    def test_no_trace_names_a_machine(self):
        for name, trace in self.traces.items():
            self.assertEqual(trace.meta().get("host", "host"), "host")
            paths = re.findall(rb"/(?:home|opt|root|tmp|usr|work)/", trace.path.read_bytes())
            self.assertEqual(paths, [], name)


class Format1(Case):
    def test_every_view_opens(self):
        trace = self.traces["db"]
        self.assertEqual(trace.value("pragma user_version"), 1)
        views = trace.column("select name from sqlite_master where type = 'view'")
        rows = {view: len(trace.rows(f"select * from {view}")) for view in views}
        known = {"graphs": 2, "nodes": 119, "edges": 169, "executions": 463, "launches": 20}
        self.assertEqual({view: rows[view] for view in known}, known)

    def test_the_summary_has_its_gpu_and_graph(self):
        summary = self.output("db.sqlite")
        self.assertIn("H200", summary)
        self.assertIn("decode", summary)


class Format2(Case):
    def report(self, verb, name, *words):
        return json.loads(self.output(verb, f"{name}.sqlite", *words, "--json"))

    def test_the_traces_have_rows_in_every_table_that_a_later_release_reads(self):
        traces = [t for t in self.traces.values() if t.value("pragma user_version") == 2]
        tables = traces[0].column("select name from sqlite_master where type = 'table'")
        empty = [t for t in tables if not any(x.rows(f"select 1 from {t} limit 1") for x in traces)]
        # Only the release that wrote these two trusts their rows.
        self.assertCountEqual(empty, ["step_extent_rows", "step_search_rows"])

    def test_counters_give_the_bytes_that_a_scope_is_named_for(self):
        bricks = self.report("report", "counters")["bricks"]
        (brick,) = (row for row in bricks if row["name"] == "read 32 MiB")
        self.assertEqual(brick["roofline"]["source"], "measured")
        self.assertAlmostEqual(brick["roofline"]["bytes"] / (32 << 20), 1, delta=0.02)

    def test_operators_give_the_flops_of_a_matmul(self):
        ops = {row["name"]: row for row in self.report("report", "operators")["ops"]}
        self.assertEqual(ops["Matmul"]["roofline"]["flops"], 2 * 512 * 2048 * 8192)

    def test_inferred_layers_and_summed_runs(self):
        layers = self.report("report", "mlx")["layers"]
        self.assertEqual([row["source"] for row in layers], ["inferred"] * 16)
        self.assertIn("runs_summed", self.traces["mlx"].diagnostics())

    def test_windows_and_the_steps_in_them(self):
        report = self.report("report", "windows")
        self.assertEqual((len(report["windows"]), report["step"]["kernels"]), (25, 8))

    def test_pc_samples_lead_to_the_hot_line(self):
        self.assertRegex(
            self.output("source", "pc_samples.sqlite", "planted"), r"99.7% +helpers.cuh:3"
        )

    def test_idle_time_has_its_line_of_python(self):
        idle = self.report("report", "python")["idle"]
        lines = {row["line"] for row in idle if row["cause"] == "sync"}
        self.assertEqual(lines, {5, 7})  # of cuda() and item()
