"""Each example in the manual prints what the manual shows.

With GRAPHAGENT_TEST_REFRESH=1, outputs that are out of date are rewritten in the pages instead.
"""

import os
import unittest

import examples
import manual
import product

REFRESH = os.environ.get("GRAPHAGENT_TEST_REFRESH") == "1"


class Case(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.shell = examples.Shell(product.temporary_folder(cls.addClassCleanup))

    def refreshed(self, name, text):
        """A command may fail only if the next one shows its status."""
        commands = [example.command for example in examples.find(text)]
        results = self.shell.run(name, commands)
        for command, result, following in zip(commands, results, [*commands[1:], ""]):
            if not following.startswith("echo $?"):
                self.assertEqual(result.status, 0, f"{command}\n{result.output}")
        return examples.with_outputs(text, results)


class Manual(Case):
    def test_every_example_prints_what_is_shown(self):
        for page in manual.pages():
            name = str(page.relative_to(manual.CHECKOUT))
            with self.subTest(name):
                text = page.read_text("utf-8")
                refreshed = self.refreshed(name.replace("/", "-"), text)
                if REFRESH:
                    page.write_text(refreshed, "utf-8")
                else:
                    self.assertEqual(text, refreshed, "GRAPHAGENT_TEST_REFRESH=1 rewrites it")

    def test_the_first_block_of_each_verbs_page_runs_that_verb(self):
        for verb in manual.VERBS:
            with self.subTest(verb):
                text = (manual.CHECKOUT / "docs" / "commands" / f"{verb}.md").read_text("utf-8")
                first = examples.BLOCK.match(text, text.index("```"))
                self.assertIn(f"$ graphexport {verb} ", first[1])


class Mechanism(Case):
    def test_a_stale_output_is_replaced_and_the_rest_is_kept(self):
        page = "Text\n```sh\n$ false\n```\n```console\n$ a=1\n$ echo $a \\\n    2\n{}```\nText\n"
        self.assertEqual(self.refreshed("stale", page.format("0\n")), page.format("1 2\n"))

    def test_what_differs_between_builds_is_not_stale(self):
        page = "```console\n$ echo SHA-256 abc\nSHA-256 def\n```\n"
        self.assertEqual(self.refreshed("variable", page), page)

    def test_a_failure_must_be_shown(self):
        shown = "```console\n$ (exit 3)\n$ echo $?\n3\n```\n"
        self.assertEqual(self.refreshed("shown", shown), shown)
        with self.assertRaisesRegex(AssertionError, "3 != 0"):
            self.refreshed("hidden", "```console\n$ (exit 3) | cat\n```\n")
