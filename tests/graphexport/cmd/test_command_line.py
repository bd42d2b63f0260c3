"""Options, help, statuses and where output goes."""

import csv
import json
import os
import pty
import re
import subprocess

from product import GRAPHEXPORT, graphexport
from samples import REPORTS, Case, decoder


class CommandLine(Case):
    def setUp(self):
        super().setUp()
        decoder().write(self.db)

    def on_terminal(self, **environment):
        leader, follower = pty.openpty()
        self.addCleanup(os.close, leader)
        command = [GRAPHEXPORT, self.db, "--tree", "--depth", "1"]
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
        subprocess.run(command, stdout=follower, env=environment, check=True)
        os.close(follower)
        return os.read(leader, 4096)

    def test_every_listed_command_has_help_with_examples(self):
        listing = self.output("--help").split("Examples:")[0]
        commands = re.findall(r"^  ([a-z-]+) ", listing, re.MULTILINE)
        self.assertLessEqual({"record", "control", "report", "graph", "export"}, set(commands))
        for command in commands:
            with self.subTest(command):
                text = self.output(command, "--help")
                self.assertRegex(text, r"(?s)\AUsage: graphexport .*Options:.*Examples:\n  \S")

    def test_version_names_the_release_and_the_format(self):
        self.assertRegex(self.output("--version"), r"^graphexport \d+\.\d+\.\d+ \(trace format 2\)")

    def test_no_arguments_give_the_usage_on_stderr(self):
        result = graphexport()
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn("Usage:", result.stderr)

    def test_options_stand_anywhere_in_either_spelling(self):
        self.assertEqual(
            self.output("--depth=1", "--tree", self.db),
            self.output(self.db, "--tree", "--depth", "1"),
        )

    def test_mistakes_are_named(self):
        for options, phrase in [
            (
                ["--tree", "--hierarchy"],
                "tree does not take --hierarchy, an option of graph, export",
            ),
            (["--dot", "--json"], "graph does not take --json"),
            (["--dot", "--tree"], "tree does not take --dot"),
            (["--tree", "--depth"], "--depth needs a value"),
            (["--tree", "--scope", "--fold"], "--scope needs a value: GLOB; if that is '--fold'"),
            (["--tree", "--scope=--fold"], "matches '--fold'"),
            (["--tree", "-x"], "tree does not take -x"),
            (["--tree", "--dep", "1"], "tree does not take --dep"),
            (["--tree", "--s", "1"], "tree does not take --s"),
            (["--tree", "-o"], "-o needs a value"),
            (["--tree", "--scope="], "--scope needs a value"),
            (["--summary", "--json", "--csv"], "one format at a time"),
            (["--csv", "--last", "3"], "--last goes with --perfetto, and not with --csv"),
            (["--csv", self.db], "only --perfetto takes several traces"),
            (["--top", "3", "--json"], "export does not take --top, an option of report"),
            (["--htm"], "report does not take --htm"),
            (["--tree", "--depth", "0"], "from 1 to 256, not '0'"),
            (["--tree", "--depth", "2x"], "not '2x'"),
            (["--tree", "--fold=2"], "--fold takes no value"),
            (["--tree", "--labels", "o"], "name|op, not 'o'"),
            (["--tree", "extra"], "unexpected argument 'extra'"),
            (["--tree", "--graph", "7"], "has no graph 7"),
            (["--tree", "--graph", "1-0"], "as in 1,4-6"),
            (["--tree", "--graph", "prefill*"], "is named 'prefill*'"),
            (["--tree", "--scope", "attn"], "matches 'attn'"),
            (["--dot", "--labels", "op", "--fold"], "cannot go with --fold"),
        ]:
            with self.subTest(options):
                self.assert_refused([self.db, *options], phrase)

    def test_a_misplaced_verb_or_format_is_given_its_place(self):
        self.assert_refused([self.db, "check"], f"comes first: `graphexport check {self.db}`")
        self.assert_refused(["svg", self.db], "not a verb: write `graphexport graph DB --svg`")
        self.assert_refused(["recrod", "-o", "x", "./a"], "'recrod' is neither a verb nor a file")

    def test_a_line_with_no_verb_is_short_for_one(self):
        for flags, verb in [
            ([], ["report"]),
            (["--json", "--summary"], ["report", "--json"]),
            (["--summary", "--csv"], ["report", "--csv"]),
            (["--tree", "--json", "--tree"], ["tree", "--json"]),
            (["--dot"], ["graph"]),
            *(([f], ["export", f]) for f in ("--json", "--csv", "--folded", "--perfetto")),
        ]:
            with self.subTest(flags):
                self.assertEqual(self.output(self.db, *flags), self.output(*verb, self.db))

    def test_a_trace_may_have_the_name_of_a_flag_after_two_dashes(self):
        self.db.rename(self.folder / "--dot")
        self.assertIn("decode", self.output("--json", "--", "--dot", cwd=self.folder)[:9000])

    def test_every_report_takes_the_same_options(self):
        changed = decoder(casting=(0, 1, 2, 3))
        changed.graph("never launched").kernel("idle")
        changed.write(other := self.folder / "other.sqlite")
        for verb in REPORTS:
            with self.subTest(verb):
                words = [verb, *([self.db] if verb in ("diff", "ranks") else []), other]
                results = [graphexport(*words, "--top", "0", f) for f in ("--json", "--csv")]
                self.assertEqual([result.returncode < 2 for result in results], [True, True])
                self.assertIsInstance(json.loads(results[0].stdout), dict)
                self.assertGreater(len(next(csv.reader(results[1].stdout.splitlines()))), 1)
                self.assertEqual(graphexport(*words, "--json").stdout, results[0].stdout)
                self.assert_refused([*words, "--sort", "absent"], "--sort 'absent'")

    def test_top_and_sort_choose_the_rows(self):
        words = "report", self.db, "--json", "--top", "2", "--sort", "name:desc"
        layers = json.loads(self.output(*words))["layers"]
        self.assertEqual([layer["name"] for layer in layers], ["layer 3", "layer 2"])

    def test_values_are_taken_as_people_type_them(self):
        for verb, option, clean, typed in [
            ("report", "--top", "0", ["all", "ALL", "1k", " 1,000"]),
            ("graph", "--graph", "0,1", ["0, 1", " 0 - 1 "]),
            ("tree", "--labels", "op", ["OP"]),
            ("stats --json", "--by", "kernel", ["Kernels"]),
            ("stats --json", "--precision", "bfloat16", ["bf16", "BF16"]),
            ("stats --json", "--quantiles", "0.5,0.75", ["50%, 75%", "p50,P75", ".5,.75"]),
            ("stats --json", "--peak-gbps", "3350", ["3.35TB/s", "3350 GB/s"]),
            ("stats --json", "--peak-tflops", "1200", ["1.2 PFLOPS"]),
            ("ranks --json", "--threshold", "5", ["5%", "5.0 %"]),
            (f"diff {self.db}", "--max-slowdown", "2.5", ["2.5%"]),
            ("check", "--ignore", "host_sync", ["HOST-SYNC"]),
            ("export --perfetto", "--to", "15us", ["0.015 MS", "15µs"]),
            ("export --perfetto", "--steps", "2-3", ["2 - 3"]),
            ("export --csv", "--rows", "edges", ["Edges"]),
        ]:
            expected = self.output(*verb.split(), self.db, option, clean)
            for value in typed:
                with self.subTest(f"{option} {value}"):
                    self.assertEqual(self.output(*verb.split(), self.db, option, value), expected)
        for switch, clean in ("--fold=true", ["--fold"]), ("--fold=OFF", []):
            self.assertEqual(*(self.output("graph", self.db, *w) for w in ([switch], clean)))

    def test_an_ambiguous_value_names_the_cause(self):
        self.assert_refused(["ranks", self.db, "--threshold", "2,5"], "a comma or a point")
        self.assert_refused(["stats", self.db, "--skip", "1.000"], "a comma or a point")
        self.assert_refused(["stats", self.db, "--quantiles", "50,99"], "or percentiles")
        self.assert_refused([self.db, "--perfetto", "--from", "15"], "in ns, us, ms or s")

    def test_the_summary_goes_to_another_formats_file_only_when_asked_for(self):
        page = self.folder / "report.html"
        self.assert_refused([self.db, "-o", page], "`graphexport export` writes --html")
        self.assertFalse(page.exists())
        self.output(self.db, "--summary", "-o", page)
        self.output(self.db, "-o", self.folder / "report.txt")
        self.assertEqual(page.read_bytes(), (self.folder / "report.txt").read_bytes())

    def test_a_huge_upper_bound_is_named_only_when_it_is_passed(self):
        self.assert_refused([self.db, "--top", "-1"], "of at least 0, not '-1'")
        self.assert_refused([self.db, "--top", "3000000000"], "from 0 to 2147483647")

    def test_a_missing_trace_argument_gives_the_usage(self):
        self.assert_refused(["--tree"], "usage: graphexport tree DB")

    def test_a_mistyped_verb_is_named(self):
        self.assert_refused(["recrod", self.db], "'recrod' is neither a verb nor a file")

    def test_output_goes_to_the_named_file(self):
        self.assertEqual(self.output(self.db, "--tree", "-o", self.folder / "tree.txt"), "")
        self.assertEqual((self.folder / "tree.txt").read_text(), self.output(self.db, "--tree"))

    def test_output_never_replaces_a_trace(self):
        before = self.db.read_bytes()
        for suffix in ("", "-wal", "-shm", "-journal"):
            path = f"{self.db}{suffix}"
            self.assert_refused([self.db, "--tree", "-o", path], "will not overwrite", path)
        self.assertEqual(self.db.read_bytes(), before)

    def test_write_errors_are_reported(self):
        self.assert_refused([self.db, "--tree", "-o", "/dev/full"], "No space left")
        self.assert_refused([self.db, "--dot", "-o", self.folder / "no/g"], "no/g_0.dot")
        with open("/dev/full", "wb") as full:
            command = [GRAPHEXPORT, self.db, "--tree"]
            result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"cannot write to stdout", result.stderr)

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        self.assertIn(b"\033[1m", self.on_terminal())
        self.assertNotIn(b"\033", self.on_terminal(NO_COLOR="1"))
        self.assertNotIn("\033", self.output(self.db, "--tree"))
