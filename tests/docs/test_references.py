"""The manual and the folders' READMEs name no page, file or option that does not exist."""

import fnmatch
import re
import unittest

import manual
import product
from manual import CHECKOUT, VERBS

SOURCE_FOLDERS = ("agent", "include", "schema", "tests", "tools")
FILES = [path for top in SOURCE_FOLDERS for path in (CHECKOUT / top).rglob("*") if path.is_file()]
SOURCE_PATH = re.compile(rf"({'|'.join(SOURCE_FOLDERS)})/[\w./*-]*|[\w/*]+\.(c|h|cu|cuh|py)")
PAGES = manual.pages()
READMES = [path for path in FILES if path.name == "README.md"]


def commands(page):
    """The verb, if any, and the options of each graphexport command that is shown."""
    text = page.read_text("utf-8").replace("\\\n", "")
    for line in re.findall(r"^(?:    |\$ )?graphexport ([^:\n].*)", text, re.MULTILINE):
        words = re.split(r" (?:--|\||&&?|#)(?: |$)", line)[0].split()
        yield words[0] if words[0] in VERBS else None, {w for w in words if w.startswith("--")}


def short_for(flags):
    """The verb that a line with these flags and no verb runs."""
    for flag in sorted(flags, key=lambda flag: flag in ("--json", "--csv")):
        usage = product.graphexport("help", flag).stdout.split()
        if usage[2] in VERBS:
            return usage[2]
    return "report"


class References(unittest.TestCase):
    maxDiff = None

    def test_every_link_leads_to_a_file_and_a_heading(self):
        self.assertEqual(manual.dead_links(PAGES + READMES), [])

    def test_the_readme_links_to_every_page(self):
        linked = {target for target, _ in manual.links(PAGES[0])}
        self.assertEqual(set(PAGES[1:]) - linked, set())

    def test_every_source_file_and_folder_that_is_named_exists(self):
        known = {str(path) for file in FILES for path in (file, *file.parents)}
        missing = [
            f"{page}: {span}"
            for page in PAGES + READMES
            for span in manual.code_spans(page)
            if SOURCE_PATH.fullmatch(span)
            and not fnmatch.filter(known, "*/" + span.replace("NAME", "*").rstrip("/"))
        ]
        self.assertEqual(missing, [])

    def test_every_page_that_a_comment_names_exists(self):
        named = {
            (str(path), page.decode())
            for path in FILES
            if path.suffix in (".c", ".h", ".cu", ".py", ".js", ".sql", ".rules")
            for page in re.findall(rb"\bdocs/[\w/-]+\.md", path.read_bytes())
        }
        self.assertTrue(named)
        self.assertEqual([pair for pair in named if not (CHECKOUT / pair[1]).exists()], [])

    def test_every_option_that_a_command_shows_exists(self):
        shown = [command for page in PAGES + READMES for command in commands(page)]
        self.assertGreater(len(shown), 20)
        for verb, given in shown:
            with self.subTest(verb=verb, options=given):
                known = manual.options(verb or short_for(given))
                self.assertLessEqual(given, {*known, *([] if verb else ["--summary", "--tree"])})

    def test_every_option_on_a_verbs_page_is_that_verbs(self):
        for verb in VERBS:
            with self.subTest(verb):
                spans = manual.code_spans(CHECKOUT / "docs" / "commands" / f"{verb}.md")
                named = {span.split()[0] for span in spans if re.match(r"--\w", span)}
                self.assertLessEqual(named, set(manual.options(verb)))

    def test_every_finding_of_check_is_explained(self):
        listing = re.search(
            r"The codes are (.*?)\.", product.graphexport("help", "check").stdout, re.S
        )
        codes = set(re.findall(r"\w+_\w+", listing[1]))
        self.assertIn("failed_capture", codes)
        self.assertLessEqual(codes, set(manual.code_spans(CHECKOUT / "docs/commands/check.md")))

    def test_every_diagnostic_of_the_agent_is_explained(self):
        table = (CHECKOUT / "agent/event/diagnostic.c").read_text("utf-8")
        codes = set(re.findall(r'{"(\w+)", (?:LOSS|WARNING|NOTE)', table))
        self.assertIn("work_untimed", codes)
        self.assertLessEqual(codes, set(manual.code_spans(CHECKOUT / "docs/troubleshooting.md")))
