"""What the page's tests share: one browser, and a synthetic decoder."""

import atexit
import functools
import re
import tempfile
import unittest
from pathlib import Path

import product
from browser import Chromium
from product import graphexport
from synthetic import Builder, chain, edge


def decoder(slow_layer=2, extra_cast=False, gemm_ns=60_000):
    """Ten replays of: embed, four layers and head.

    In a layer, norm (10 us) forks into attend (20 us, stream 8) and gemm (60 us), which join in
    add (10 us). The slow layer's gemm takes 100 us more. embed takes 11 to 20 us and head 44.5, so
    a mean replay holds 560 us of work. It is busy for 480 us, as attend and gemm share 20 us.
    """
    trace = Builder(command="serve --batch 1")
    graph = trace.graph("decode")
    embed = last = graph.kernel("embed")
    timings, now_ns = {}, 20_000
    for index in range(4):
        layer = graph.scope(f"layer {index}")
        norm = layer.scope("Norm", category="Norm").kernel("norm")
        attend = layer.scope("Attention", category="Attention").kernel("attend")
        ffn = layer.scope("FFN", category="FFN")
        gemm = ffn.kernel("gemm", grid=(32, 4, 1), file="/src/gemm.cu", line=41, op="Matmul")
        cast = [ffn.kernel("cast", op="AsType")] if extra_cast else []
        add = layer.kernel("add")
        chain(last, norm, gemm, *cast, add)
        edge(norm, attend)
        edge(attend, add)
        own_ns = gemm_ns + (100_000 if index == slow_layer else 0)
        timings[norm] = (now_ns, 10_000)
        timings[attend] = (now_ns + 10_000, 20_000, 8)
        now_ns += 10_000
        for node, duration_ns in [(gemm, own_ns), *((each, 5_000) for each in cast), (add, 10_000)]:
            timings[node] = (now_ns, duration_ns)
            now_ns += duration_ns
        last = add
    head = graph.kernel("head")
    edge(last, head)
    timings[head] = (now_ns, 44_500)
    step = trace.eager.scope("step")
    for run in range(10):
        with trace.running(step):
            trace.replay(graph, {embed: (0, 11_000 + 1000 * run), **timings}, under=step)
    return trace


def words(text):
    return re.sub(r"\s+", " ", text).strip()


class ExportCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)

    def export(self, trace, *arguments, **options):
        """The path of the page of a Builder, or of a trace's path."""
        path = trace.write(self.folder / "db.sqlite") if isinstance(trace, Builder) else trace
        page = self.folder / "page.html"
        self.done = graphexport(path, "--html", "-o", page, *arguments, **options)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        return page


@functools.cache
def shared_browser(kind):
    browser = kind()
    atexit.register(browser.close)
    return browser


@functools.cache
def recorded(name):
    """The trace of a recording, played through the agent."""
    if not (product.PROGRAMS / "play").exists():
        raise unittest.SkipTest("the player was not built")
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name) / f"{name}.sqlite"
    recording = product.TESTS / "recordings" / f"{name}.rec.zst"
    done = graphexport("record", "-o", path, "--", product.PROGRAMS / "play", recording)
    assert done.returncode == 0, done.stderr
    return path


class PageCase(ExportCase):
    """A test fails if the page raises an error, or asks for anything but itself."""

    browser_kind = Chromium  # test_firefox.py runs the same cases in the other

    @classmethod
    def setUpClass(cls):
        name = cls.browser_kind.__name__
        if not cls.browser_kind.program():
            raise unittest.SkipTest(f"no {name}: put it on PATH, or set GRAPHAGENT_{name.upper()}")
        super().setUpClass()
        cls.page = shared_browser(cls.browser_kind)

    def resize(self, width, height):
        self.page.resize(width, height)
        self.addCleanup(self.page.resize, 1440, 1300)

    def in_sight(self, selector):
        """For each match, whether its middle is in the window and nothing hides it."""
        middle = "(({x, y, width, height}) => [x + width / 2, y + height / 2])"
        top = f"document.elementFromPoint(...{middle}(e.getBoundingClientRect()))"
        return self.page.each(selector, f"e.contains({top})")

    def lines(self, panel="#summary"):
        return dict(zip(self.page.texts(f"{panel} dt"), self.page.texts(f"{panel} dd")))

    def table(self, key):
        """The rows of one of the report's tables."""
        return self.page.each(f"[data-key={key}] tr", "[...e.cells].map((c) => c.textContent)")[1:]

    def assert_has_text(self, text, what):
        """Each line of a report's text is in the head of the page, but for labels and bars."""
        parts = "#report :is(h2, tr, dt, dd, p, li), #changes li > *, h1, #subtitle"
        script = "e.cells ? [...e.cells].map((c) => c.textContent).join(' ') : e.textContent"
        shown = words(" ".join(self.page.each(parts, script)))
        for line in text.splitlines():
            line = re.sub(
                r"^(note:|warning:|Program|Run|Wall) (?!time)|[█▉▊▋▌▍▎▏]|^ *… .*", "", line
            )
            self.assertTrue(words(line) in shown, f"{what}: {line}")

    def group(self):
        """The names of the selected group's nodes."""
        return self.page.evaluate("state.group.items.map((item) => item.title)")

    def tearDown(self):
        self.page.settle()
        self.assertEqual(self.page.problems, [])
        self.assertEqual([url for url in self.page.requests if "/page.html" not in url], [])

    def show(self, trace, *arguments, **options):
        self.page.open(self.export(trace, *arguments, **options))

    def selection(self):
        """The path of the selected item, as the details give it."""
        return "/".join(self.page.texts("#details .trail button, #details h2")[1:])

    def facts(self):
        return self.lines("#details")

    def boxes(self, selector=".box"):
        script = "[...e.querySelectorAll('text')].map((t) => t.textContent).filter(Boolean)"
        return [" | ".join(texts) for texts in self.page.each(f"#graph {selector}", script)]

    def rows(self, selector="tr.row"):
        return self.page.each(f"#table {selector}", "[...e.cells].map((c) => c.textContent)")

    def names(self, selector="tr.row"):
        return [row[0] for row in self.rows(selector)]
