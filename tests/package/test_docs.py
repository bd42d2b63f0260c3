"""The README and the manual lead nowhere that does not exist."""

import re
import shlex
import unittest

import product
from installed import CHECKOUT
from test_manual import VERBS, options

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```|^    [^\n]*", "", page.read_text("utf-8"))


def links(page):
    text = re.sub(r"`[^`\n]*`", "code", prose(page))
    found = re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r'<img src="([^"]+)"', text)
    return [link for link in found if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page):
    """The words of each graphexport command that is shown, up to a pipe or the traced program."""
    for line in re.findall(r"^(?:    )?(?:\$ )?graphexport (.*)", page.read_text("utf-8"), re.M):
        words = re.split(r" (?:--|\||&&?|#)(?: |$)", line)[0]
        if " --" in words and words.count("'") % 2 == 0:
            yield shlex.split(words)


def short_for(flags):
    """The verb that a line with these flags and no verb runs."""
    for flag in sorted(flags, key=lambda flag: flag in ("--json", "--csv")):
        usage = product.graphexport("help", flag).stdout.split()
        if usage[2] in VERBS:
            return usage[2]
    return "report"


class Manual(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for link in links(page):
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_links_to_every_page(self):
        linked = {CHECKOUT / link.partition("#")[0] for link in links(PAGES[0])}
        self.assertEqual(set(PAGES[1:]) - linked, set())

    def test_every_option_that_a_command_shows_exists(self):
        shown = [words for page in PAGES for words in commands(page)]
        self.assertGreater(len(shown), 20)
        for words in shown:
            with self.subTest(" ".join(words)):
                given = {word for word in words if word.startswith("--")}
                topic = words[0] if words[0] in VERBS else short_for(given)
                given -= {"--summary", "--tree"} if words[0] not in VERBS else set()
                self.assertEqual(given - set(options(topic)), set())
