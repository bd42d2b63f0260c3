# tier: interop
"""The manual pages and the shells' completion know every verb and option."""

import os
import re
import shlex
import shutil
import subprocess
import unittest

import product
from installed import CHECKOUT, run
from manual import VERBS, options
from product import temporary_folder

PACKAGE = CHECKOUT / "tools" / "package"
PAGES = product.PREFIX / "tools" / "package" / "man1"


class Help(unittest.TestCase):
    def test_each_command_has_a_summary_in_one_style_and_examples(self):
        for topic in VERBS:
            with self.subTest(topic):
                text = product.graphexport(topic, "--help").stdout
                self.assertRegex(text.split("\n\n")[1], r"\A[A-Z].*[^.]\Z")
                self.assertIn("\nExamples:\n  $ graphexport ", text)

    def test_help_takes_a_verb_or_a_format(self):
        for words, topic in (("ranks", "ranks"), ("--dot", "graph"), ("csv", "export")):
            expected = product.graphexport(topic, "--help").stdout
            self.assertEqual(product.graphexport("help", words).stdout, expected)


class ManualPages(unittest.TestCase):
    def test_each_holds_the_lines_of_its_help_and_renders_without_a_warning(self):
        for verb in [[], *([verb] for verb in VERBS)]:
            with self.subTest(verb):
                page = PAGES / f"{'-'.join(['graphexport', *verb])}.1"
                shown = run(
                    "man", "--warnings", "--local-file", page, MANWIDTH=300, LC_ALL="C.UTF-8"
                )
                self.assertEqual(shown.stderr, "")
                for line in product.graphexport(*verb, "--help").stdout.splitlines():
                    if line.startswith("  $ "):
                        self.assertIn(line.strip() + "\n", shown.stdout)
                    elif not re.match(r"\s*(Usage|or|Options|Examples):", line):
                        self.assertIn(" ".join(line.split()), " ".join(shown.stdout.split()))


class Completion:
    """Cases for a TestCase whose `offers(words)` completes the last of the words."""

    def complete(self, *words):
        self.folder = temporary_folder(self.addCleanup)
        (self.folder / "db.sqlite").touch()
        return sorted(self.offers([product.GRAPHEXPORT, *words]).stdout.split())

    def test_the_first_word_is_a_verb_or_a_file(self):
        self.assertEqual(self.complete(""), sorted([*VERBS, "db.sqlite"]))

    def test_only_the_first_word_may_ask_for_the_version(self):
        self.assertEqual(self.complete("-"), ["--help", "--version"])

    def test_a_trace_is_followed_by_an_option_of_a_verb_that_it_is_short_for(self):
        expected = {*options("report"), *options("graph"), *options("export")}
        self.assertEqual(self.complete("db.sqlite", "-"), sorted(expected))

    def test_each_verb_offers_its_own_options(self):
        for verb in VERBS:
            with self.subTest(verb):
                self.assertIn("--help", options(verb))
                self.assertEqual(self.complete(verb, "-"), options(verb))

    def test_control_offers_its_actions(self):
        self.assertEqual(self.complete("control", "db.sqlite", ""), ["start", "stop"])

    def test_the_traced_program_is_not_offered_our_options(self):
        self.assertEqual(self.complete("record", "--", "python", "--"), [])


class Bash(Completion, unittest.TestCase):
    def offers(self, words):
        script = """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                    _graphexport "$1" "${!#}"; echo "${COMPREPLY[*]}" """
        return run("bash", "-c", script, PACKAGE / "completion.bash", *words, cwd=self.folder)


@unittest.skipUnless(shutil.which("zsh"), "needs zsh")
class Zsh(Completion, unittest.TestCase):
    """An interactive zsh on a pseudo-terminal inserts every match, and prints what that added."""

    ZSHRC = """
        fpath=($ZDOTDIR $fpath)
        autoload -U compinit && compinit -u
        _insert_all() { _main_complete; compstate[insert]=all }
        zle -C insert-all complete-word _insert_all
        zle-line-init() {
            LBUFFER=$LINE
            zle insert-all && print -r -- ${BUFFER#${LINE% *} }
            exit 0
        }
        zle -N zle-line-init
    """

    @classmethod
    def setUpClass(cls):
        cls.home = temporary_folder(cls.addClassCleanup)
        (cls.home / ".zshrc").write_text(cls.ZSHRC)
        (cls.home / "_graphexport").symlink_to(PACKAGE / "completion.zsh")

    def offers(self, words):
        master, terminal = os.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        line = " ".join(shlex.quote(str(word)) if word else "" for word in words)
        result = subprocess.run(
            ["zsh", "--no-globalrcs", "--interactive"],
            cwd=self.folder,
            env={"PATH": os.defpath, "TERM": "vt100", "ZDOTDIR": self.home, "LINE": line},
            stdin=terminal,
            start_new_session=True,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            check=True,
        )
        self.assertEqual(result.stderr, "")
        return result
