"""A trace of the first format opens whole."""

import csv
import io
import json
import re

import product
import released


class Format1(released.FolderCase):
    def setUp(self):
        super().setUp()
        self.traces = {
            path.stem: product.Trace(path) for path in released.unpack_traces(self.folder)
        }

    def output(self, *words):
        result = product.graphexport(*words, cwd=self.folder)
        self.assertIn(result.returncode, (0, 1) if words[0] == "check" else (0,), result.stderr)
        return result.stdout

    def test_every_view_opens(self):
        trace = self.traces["db"]
        self.assertEqual(trace.value("pragma user_version"), 1)
        views = trace.column("select name from sqlite_master where type = 'view'")
        rows = {view: len(trace.rows(f"select * from {view}")) for view in views}
        known = {"graphs": 2, "nodes": 119, "edges": 169, "executions": 463, "launches": 20}
        self.assertEqual({view: rows[view] for view in known}, known)

    def test_every_verb_opens_it_the_newer_ones_too(self):
        listing = self.output("--help").partition("\nVerbs:\n")[2].partition("\n\n")[0]
        verbs = set(re.findall(r"^  (\S+)", listing, re.MULTILINE)) - {"control", "record"}
        verbs.remove("import")  # it reads other tools' files
        verbs.remove("annotate")  # it prints nothing
        self.output("annotate", "db.sqlite", "-o", "annotated.sqlite")
        self.assertIn("stats", verbs)
        for verb in sorted(verbs):
            with self.subTest(verb):
                more = {"diff": ["db.sqlite"], "export": ["--json"]}.get(verb, [])
                self.assertTrue(self.output(verb, "db.sqlite", *more))
        self.assertEqual(self.traces["db"].path.read_bytes(), released.FIXTURE.read_bytes())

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
        ):
            with self.subTest(line):
                now, later = (
                    released.run([reader, *line.split()], self.folder)
                    for reader in (product.GRAPHEXPORT, product.PROGRAMS / "next_graphexport")
                )
                self.assertTrue(later.stdout, later.stderr)
                self.assertEqual((later.returncode, later.stdout), (now.returncode, now.stdout))

    def test_the_summary_has_its_gpu_and_graph(self):
        summary = self.output("db.sqlite")
        self.assertIn("H200", summary)
        self.assertIn("decode", summary)

    def test_no_trace_names_a_machine(self):
        for name, trace in self.traces.items():
            self.assertEqual(trace.meta().get("host", "host"), "host")
            paths = re.findall(rb"/(?:home|opt|root|tmp|usr|work)/", trace.path.read_bytes())
            self.assertEqual(paths, [], name)
