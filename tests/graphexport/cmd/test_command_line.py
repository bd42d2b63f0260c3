"""Options, help, statuses and where output goes."""

import os
import pty
import re
import subprocess

from product import GRAPHEXPORT, graphexport
from samples import Case, decoder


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
        self.assertLessEqual({"record", "control", "--dot", "--svg", "--tree"}, set(commands))
        for command in commands:
            with self.subTest(command):
                text = self.output(command, "--help")
                self.assertRegex(text, r"(?s)\AUsage: graphexport .*Options:.*Examples:\n  \S")

    def test_version_names_the_release_and_the_format(self):
        self.assertRegex(self.output("--version"), r"^graphexport \d+\.\d+\.\d+ \(trace format 1\)")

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
            (["--tree", "--hierarchy"], "--tree does not take --hierarchy"),
            (["--dot", "--json"], "--dot does not take --json"),
            (["--dot", "--tree"], "--dot does not take --tree"),
            (["--tree", "--depth"], "--depth needs a value"),
            (["--tree", "--scope", "--fold"], "--scope needs a value: GLOB; if that is '--fold'"),
            (["--tree", "--scope=--fold"], "matches '--fold'"),
            (["--tree", "-o=x"], "--tree does not take -o=x"),
            (["--tree", "--depth", "0"], "from 1 to 256, not '0'"),
            (["--tree", "--depth", "2x"], "not '2x'"),
            (["--tree", "--fold=1"], "--fold takes no value"),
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
        self.assert_refused(["tree", self.db], "not a verb: `graphexport DB --tree`")
        self.assert_refused(["recrod", "-o", "x", "./a"], "'recrod' is neither a verb nor a file")

    def test_an_unknown_format_is_not_blamed_on_the_summary(self):
        self.assert_refused([self.db, "--htm"], "--htm is neither a format nor an option")
        self.assert_refused([self.db, "--htm", "--summary"], "--summary does not take --htm")

    def test_the_summary_goes_to_another_formats_file_only_when_asked_for(self):
        page = self.folder / "report.html"
        self.assert_refused([self.db, "-o", page], "add --html")
        self.assertFalse(page.exists())
        self.output(self.db, "--summary", "-o", page)
        self.output(self.db, "-o", self.folder / "report.txt")
        self.assertEqual(page.read_bytes(), (self.folder / "report.txt").read_bytes())

    def test_a_huge_upper_bound_is_named_only_when_it_is_passed(self):
        self.assert_refused([self.db, "--top=-1"], "of at least 0, not '-1'")
        self.assert_refused([self.db, "--top", "3000000000"], "from 0 to 2147483647")

    def test_a_missing_trace_argument_gives_the_usage(self):
        self.assert_refused(["--tree"], "usage: graphexport DB --tree")

    def test_a_mistyped_verb_is_named(self):
        self.assert_refused(["recrod", self.db], "'recrod' is neither a verb nor a file")

    def test_output_goes_to_the_named_file(self):
        self.assertEqual(self.output(self.db, "--tree", "-o", self.folder / "tree.txt"), "")
        self.assertEqual((self.folder / "tree.txt").read_text(), self.output(self.db, "--tree"))

    def test_output_never_replaces_a_trace(self):
        before = self.db.read_bytes()
        self.assert_refused([self.db, "--tree", "-o", self.db], "will not overwrite", self.db)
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
