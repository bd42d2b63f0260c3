"""What the manual has to cover, and how its Markdown is read."""

import functools
import re

import product

CHECKOUT = product.TESTS.parent

# From the sources, and so independent of the help.
VERBS = sorted(
    name.replace("_", "-")
    for path in (CHECKOUT / "tools" / "graphexport" / "cmd").glob("*.c")
    for name in re.findall(r"^const struct command verb_(\w+) =", path.read_text("utf-8"), re.M)
)


@functools.cache
def options(verb):
    listing = product.graphexport(verb, "--help").stdout.split("\nOptions:\n")[1].split("\n\n")[0]
    return sorted(re.findall(r"^  (?:-\w, )?(--[\w-]+)", listing, re.MULTILINE))


def pages(root=CHECKOUT):
    """The README, then the pages under docs/, of the checkout or of an installed manual."""
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```|^    [^\n]*", "", page.read_text("utf-8"))


def code_spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def links(page):
    """The file and the anchor of each link that stays in the tree."""
    text = re.sub(r"`[^`]*`", "code", prose(page))
    for link in re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r'<img src="([^"]+)"', text):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path if path else page).resolve(), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links(linking_pages):
    return [
        f"{page}: {target}#{anchor}"
        for page in linking_pages
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
