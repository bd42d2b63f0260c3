"""What all reports share: formats, --top, --sort, the filter, and the width of text."""

import csv
import io
import json
import os
import pty
import subprocess

from product import GRAPHEXPORT, fixture, graphexport
from samples import REPORTS, Case, decoder
from synthetic import Builder

LONG = "nvjet_" + "x" * 70


def kernels(**durations_ns):
    """Each kernel runs twice in an eager step, under a scope of its own name."""
    trace = Builder()
    step = trace.eager.scope("step")
    scopes = [step.scope(name) for name in durations_ns]
    work = [(scope, scope.kernel(name)) for scope, name in zip(scopes, durations_ns)]
    for _ in range(2):
        with trace.running(step):
            for (scope, kernel), ns in zip(work, durations_ns.values()):
                with trace.running(scope):
                    trace.execute(kernel, ns)
    return trace


class DocumentCase(Case):
    def json(self, *words):
        return json.loads(self.output(*words, "--json"))

    def csv(self, *words):
        return list(csv.DictReader(io.StringIO(self.output(*words, "--csv"))))

    def reports(self):
        return [(verb, self.db, self.db) if verb == "diff" else (verb, self.db) for verb in REPORTS]


class Formats(DocumentCase):
    def test_json_names_its_document(self):
        decoder().write(self.db)
        for words in self.reports():
            self.assertEqual(self.json(*words)["format"], {"name": words[0], "version": 1})

    def test_json_has_the_warnings_of_the_text(self):
        trace = kernels(log=250)
        trace.execute(trace.eager.kernel("train"), 4500)
        trace.write(self.db)
        (note,) = self.json("report", self.db)["notes"]
        self.assertEqual(note["severity"], "warning")
        self.assertIn("hold only 10.0% of the GPU time", note["message"])
        self.assertIn(f"\nwarning: {note['message']}\n", self.output("report", self.db))

    def test_csv_has_exact_values_and_a_column_for_each_quantile(self):
        kernels(a=1234567, b=10).write(self.db)
        rows = self.csv("stats", self.db, "--by", "kernel", "--quantiles", "0.5")
        self.assertEqual(
            [(row["name"], row["total_ns"], row["quantiles_ns_p50"]) for row in rows],
            [("a", "2469134", "1234567"), ("b", "20", "10")],
        )

    def test_csv_of_several_tables_says_which_each_row_is_from(self):
        kernels(a=30, b=10).write(self.db)
        rows = self.csv("report", self.db)
        self.assertEqual(
            [(row["table"], row["name"], row["gpu_ns"]) for row in rows],
            [("ops", "kernel", "40"), ("scopes", "a", "30"), ("scopes", "b", "10"),
             ("kernels", "a", "30"), ("kernels", "b", "10")],
        )  # fmt: skip

    def test_csv_of_a_tree_gives_each_row_its_depth_and_path(self):
        kernels(a=30).write(self.db)
        self.assertEqual(
            [(row["depth"], row["path"], row["name"]) for row in self.csv("tree", self.db)],
            [("0", "", "step"), ("1", "step", "a"), ("2", "step/a", "a")],
        )

    def test_csv_with_no_rows_keeps_its_header(self):
        decoder().write(self.db)
        for words, column in (
            (("check", self.db), "code"),
            (("diff", self.db, self.db), "effect_ns"),
            (("stats", self.db, "--skip", "99"), "median_ns"),
        ):
            (header,) = self.output(*words, "--csv").splitlines()
            self.assertIn(column, header.split(","))

    def test_csv_keeps_names_as_text_and_puts_caveats_on_stderr(self):
        trace = kernels(**{'=a,"b"': 10})
        trace.diagnostic("records_lost", "the buffers ran out", "loss")
        trace.write(self.db)
        self.assertEqual(self.csv("source", self.db)[0]["name"], '\'=a,"b"')
        self.assertEqual(
            graphexport("source", self.db, "--csv").stderr,
            "graphexport: warning: the buffers ran out [records_lost]\n",
        )


class TopAndSort(DocumentCase):
    def setUp(self):
        super().setUp()
        kernels(k10=30, k2=10, k1=20).write(self.db)

    def names(self, *options):
        rows = self.json("stats", self.db, "--by", "kernel", *options)["rows"]
        return [row["name"] for row in rows]

    def test_numbers_fall_and_names_rise_unless_a_direction_follows(self):
        self.assertEqual(self.names("--sort", "mean_ns"), ["k10", "k1", "k2"])
        self.assertEqual(self.names("--sort", "mean_ns:asc"), ["k2", "k1", "k10"])
        self.assertEqual(self.names("--sort", "name"), ["k1", "k2", "k10"])
        self.assertEqual(self.names("--sort", "name:DESC"), ["k10", "k2", "k1"])

    def test_a_column_goes_by_its_key_or_its_heading_in_any_case(self):
        for column in "gpu_ns", "gpu", "GPU time", "gpu TIME":
            rows = self.json("report", self.db, "--sort", f"{column}:asc")["kernels"]
            self.assertEqual([row["gpu_ns"] for row in rows], [10, 20, 30], column)

    def test_an_unknown_column_is_refused_with_the_known_ones(self):
        self.assert_refused(["stats", self.db, "--sort", "speed"], "'speed'", "median_ns")

    def test_top_cuts_after_the_sort_and_text_counts_the_rest(self):
        self.assertEqual(self.names("--sort", "total:asc", "--top", "1"), ["k2"])
        text = self.output("stats", self.db, "--by", "kernel", "--top", "1")
        self.assertTrue(text.endswith("  k10\n  … 2 more; --top 0 shows all\n"), text)

    def test_the_whole_step_stays_first_among_the_scopes_of_ranks(self):
        rows = self.csv("ranks", self.db, "--sort", "work_max:asc", "--top", "1")
        self.assertEqual([row["scope"] for row in rows], ["", "step/k2"])

    def test_a_tree_sorts_siblings_and_its_top_rows_come_with_their_parents(self):
        def children(*options):
            (step,) = self.json("tree", self.db, *options)["graphs"][0]["children"]
            return [(child["name"], "children" in child) for child in step["children"]]

        self.assertEqual(children("--sort", "total"), [("k10", True), ("k1", True), ("k2", True)])
        self.assertEqual(children("--top", "4"), [("k10", True), ("k1", False)])


class OneScreen(DocumentCase):
    def test_stats_open_on_the_largest_totals_and_json_has_all(self):
        decoder(layers=30).write(self.db)
        lines = self.output("stats", self.db, "--skip", "0").splitlines()
        self.assertEqual(
            [line.rsplit("  ", 1)[1] for line in lines[3:6]], ["step", "layer 29", "layer 28"]
        )
        self.assertEqual(lines[23:], ["  … 71 more; --top 0 shows all"])
        self.assertEqual(len(self.json("stats", self.db)["rows"]), 91)

    def test_a_large_tree_is_folded_unless_a_part_or_all_is_asked_for(self):
        decoder(layers=30).write(self.db)
        text = self.output("tree", self.db)
        self.assertIn("layer 0 … layer 29  \N{MULTIPLICATION SIGN}30", text)
        self.assertIn("note: what repeats is shown once; --top 0 shows all", text)
        for options in ["--top", "0"], ["--depth", "1"], ["--scope", "layer *"]:
            self.assertIn("  layer 17", self.output("tree", self.db, *options))

    def test_a_tree_of_many_graphs_keeps_the_slowest(self):
        trace = Builder()
        for index in range(50):
            graph = trace.graph(f"batch {index}")
            trace.replay(graph, {graph.kernel(f"k{index}"): 100 + index})
        trace.write(self.db)
        text = self.output("tree", self.db)
        self.assertLessEqual(len(text.splitlines()), 45)
        self.assertIn("  k49  ", text)
        self.assertNotIn("  k0  ", text)
        self.assertRegex(text, r"… \d+ more, of 51 graphs\n")


class Filter(DocumentCase):
    def test_every_report_that_filters_says_so_in_every_format(self):
        decoder().write(self.db)
        for verb in "report", "tree", "stats", "source":
            words = verb, self.db, "--scope", "layer 1"
            with self.subTest(verb):
                self.assertRegex(self.output(*words), r"(?m)^Filter +--scope 'layer 1'$")
                self.assertEqual(self.json(*words)["filter"]["scope"], "layer 1")
                self.assertIn("filtered by --scope 'layer 1'", graphexport(*words, "--csv").stderr)
                self.assertNotIn("Filter", self.output(verb, self.db))

    def test_so_does_every_picture_and_export(self):
        decoder().write(self.db)
        scope = "--scope", "layer 1"
        for words in ["graph"], ["graph", "--one-step"]:
            with self.subTest(words):
                picture = self.output(*words, self.db, *scope, "--depth", "2")
                self.assertIn("--scope 'layer 1' · --depth 2", picture)
                self.assertNotIn("--scope", self.output(*words, self.db))
        self.assertEqual(
            self.json("export", self.db, *scope)["filter"],
            {"graphs": None, "scope": "layer 1", "depth": None, "unique": False},
        )
        for flag in "--csv", "--csr", "--folded", "--perfetto":
            words = "export", self.db, flag, "-o", os.devnull
            with self.subTest(flag):
                self.assertIn("filtered by --scope 'layer 1'", graphexport(*words, *scope).stderr)
                self.assertNotIn("filtered", graphexport(*words).stderr)

    def test_only_the_lines_after_the_filter_are_filtered(self):
        decoder().write(self.db)
        text = self.output("report", self.db, "--scope", "layer 1")
        self.assertRegex(text, r"Busy +4.10 us .*\nIdle .*\nFilter .*\nWork +1.01 us of GPU time")


class Width(DocumentCase):
    def on_terminal(self, columns, *words):
        leader, follower = pty.openpty()
        self.addCleanup(os.close, leader)
        environment = {**os.environ, "COLUMNS": str(columns), "NO_COLOR": "1"}
        process = subprocess.Popen([GRAPHEXPORT, *words], stdout=follower, env=environment)
        os.close(follower)
        text = b""
        try:
            while chunk := os.read(leader, 65536):
                text += chunk
        except OSError:  # how Linux tells that the other end has closed
            pass
        self.assertEqual(process.wait(), 0)
        return text.decode().splitlines()

    def test_a_pipe_gets_names_whole_whatever_columns_says(self):
        kernels(**{LONG + "_TNT": 20, LONG + "_splitK": 10}).write(self.db)
        for verb in "report", "tree", "stats", "critical-path", "source":
            text = self.output(verb, self.db, env={**os.environ, "COLUMNS": "60"})
            self.assertIn(LONG + "_splitK", text, verb)

    def test_a_terminal_gets_lines_that_fit_columns(self):
        kernels(**{LONG: 20}).write(self.db)
        for verb in "report", "tree", "stats", "critical-path", "source":
            lines = self.on_terminal(72, verb, self.db)
            self.assertLessEqual(max(map(len, lines)), 72, lines)
            self.assertIn("x…", "".join(lines), verb)
        self.assertIn(LONG, "".join(self.on_terminal(300, "report", self.db)))

    def test_a_terminal_breaks_a_line_between_its_facts(self):
        lines = self.on_terminal(80, "report", fixture("server"))
        first = next(index for index, line in enumerate(lines) if line.startswith("Wall"))
        self.assertTrue(lines[first].endswith("p95 2.99 ms ·"), lines[first])
        self.assertEqual(lines[first + 1].strip(), "max 3.82 ms")

    def test_names_that_a_terminal_cuts_do_not_look_the_same(self):
        names = [
            f"cutlass_80_tensorop_bf16_s16816gemm_bf16_{tile}_64x3_{layout}_align{align}"
            for tile in ("128x128", "256x128")
            for layout in ("tn", "nn")
            for align in (1, 8)
        ]
        kernels(**dict.fromkeys(names, 20)).write(self.db)
        for width in 60, 80, 100:
            lines = self.on_terminal(width, "report", self.db, "--top", "0")
            shown = [line.split("  ")[1] for line in lines if line.startswith("  cutl")][-8:]
            self.assertEqual(len(set(shown)), 8, shown)
        self.assertEqual(sum("align1" in name for name in shown), 4, shown)

    def test_a_huge_message_takes_only_a_few_lines_of_a_terminal(self):
        trace = kernels(a=10)
        trace.diagnostic("odd", "word 层 " * 20_000)
        trace.write(self.db)
        lines = self.on_terminal(80, "source", self.db)
        self.assertEqual(len(lines), 3 + 8)
        self.assertTrue(lines[-1].endswith("…"), lines[-1])
