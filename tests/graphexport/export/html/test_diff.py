# tier: interop
"""`diff --html` shows both runs, with what changed marked in each."""

# The page uses real multiplication and minus signs.
# ruff: noqa: RUF001

import re

from pages import PageCase, decoder
from product import graphexport
from synthetic import Builder


def two_kinds(small_ns):
    """Steps of two batch sizes. The larger one takes 400 us."""
    trace = Builder()
    step = trace.eager.scope("step")
    kinds = [(step.scope("bs=8"), "large", 400_000), (step.scope("bs=1"), "small", small_ns)]
    kinds = [(scope, scope.kernel(name), ns) for scope, name, ns in kinds]
    for scope, kernel, ns in [kinds[int(index)] for index in 3 * "0001101"]:
        with trace.running(step), trace.running(scope):
            trace.execute(kernel, ns)
    return trace


def two_versions(gemm_ns):
    """One loop, whose graph is built again after a quarter of the steps."""
    trace = Builder()
    step = trace.eager.scope("step")
    first = trace.graph("decode")
    for graph, count in [(first, 5), (trace.graph("decode", same_as=first.id), 15)]:
        gemm = graph.scope("FFN").kernel("gemm")
        for _ in range(count):
            with trace.running(step):
                trace.replay(graph, {gemm: gemm_ns}, under=step)
    return trace


class DiffTest(PageCase):
    def compare(self, before, after, status):
        paths = before.write(self.folder / "a.sqlite"), after.write(self.folder / "b.sqlite")
        page = self.folder / "page.html"
        done = graphexport("diff", *paths, "--html", "-o", page)
        self.assertEqual(done.returncode, status, done.stderr)
        self.page.open(page)

    def test_equal_runs_have_no_marks(self):
        self.compare(decoder(), decoder(), status=0)
        self.assertEqual(self.page.texts("#changes strong"), ["0.0%", "0.0%"])
        self.assertEqual(self.page.texts("#changes li, .worse, .better"), [])

    def test_the_page_has_every_line_of_diff(self):
        """Only the second kind of step is slower, and A has lost records."""
        before, after = two_kinds(100_000), two_kinds(150_000)
        before.diagnostic("records_lost", "CUPTI dropped records", "loss")
        self.compare(before, after, status=0)
        text = graphexport("diff", self.folder / "a.sqlite", self.folder / "b.sqlite").stdout
        self.assertIn("may hide differences", text)
        text = re.sub(r"effect +change", "", text.replace("warning: A: ", "a.sqlite: "))
        self.assert_has_text(text, "diff")
        self.assertEqual(self.table("kinds")[1][3:6], ["100 us", "150 us", "+50.0%"])
        self.assertEqual(len(self.page.texts("#warnings li")), 1)

    def test_each_version_of_a_graph_has_the_marks(self):
        self.compare(two_versions(100_000), two_versions(150_000), status=0)
        for graph in (1, 2):
            self.page.open(self.folder / "page.html", f"#graph={graph}")
            self.page.click("#table tr.row", "gemm")
            facts = self.facts()
            self.assertEqual((facts["Change"], facts["Mean before"]), ("+50.0 us a step", "100 us"))
            self.page.press("r")
            self.assertEqual(self.selection(), "FFN/gemm")

    def test_added_work_is_marked_from_the_summary_down_to_its_box(self):
        self.compare(decoder(), decoder(extra_cast=True), status=1)
        totals = self.page.each("#changes tr", "[...e.cells].map((c) => c.textContent)")
        self.assertIn(["operations", "18", "22", "+4"], [row[:4] for row in totals])
        self.assertEqual(self.page.texts("#changes .effect")[0], "+20.0 us")
        self.assertRegex(self.boxes()[1], r"^layer 0 … layer 3 .* \+20\.0 us$")
        self.page.click("#changes li button")
        self.assertEqual(self.group(), 4 * ["cast"])
        self.assertRegex(self.boxes(".selected")[0], r"new \+5\.00 us$")
        self.assertEqual(self.rows("[aria-selected=true]")[0][4], "new +20.0 us")

    def test_removed_work_is_shown_in_the_run_that_has_it(self):
        self.compare(decoder(extra_cast=True), decoder(), status=1)
        self.assertRegex(self.boxes()[1], r"−20\.0 us$")
        self.page.click("#changes li button")
        self.assertEqual(self.page.text("#runs [aria-pressed=true]"), "A: Before")
        self.assertRegex(self.boxes(".selected")[0], r"^cast .* gone −5\.00 us$")
        self.page.press("r")
        self.assertEqual(self.selection(), "layer 0/FFN")

    def test_switching_twice_returns_to_work_that_one_run_lacks(self):
        self.compare(decoder(), decoder(extra_cast=True), status=1)
        self.page.click("#table tr.row", "cast")
        self.assertEqual(self.facts()["Listed as"], "added")
        self.page.press("r")
        self.assertEqual(self.selection(), "layer 0/FFN")
        self.assertNotIn("Listed as", self.facts())
        self.assertEqual(self.facts()["Inside, after"], "work listed as added")
        self.page.press("r")
        self.assertEqual(self.selection(), "layer 0/FFN/cast")

    def test_the_selection_stays_when_the_run_is_switched(self):
        self.compare(decoder(), decoder(gemm_ns=90_000), status=0)
        self.page.click("#table tr.row", "gemm")
        facts = self.facts()
        # It shares the 20 us that it overlaps with attend.
        self.assertEqual((facts["Mean before"], facts["Mean"]), ("150 us", "180 us"))
        self.assertEqual(facts["Change"], "+30.0 us a step")
        self.page.click("#runs button", "Before")
        self.assertEqual(self.page.text("#run-name"), "A: Before · a.sqlite")
        self.assertEqual(self.selection(), "layer 2/FFN/gemm")
        self.assertEqual(self.facts()["Mean"], "150 us")

    def test_the_header_fits_a_phone(self):
        self.resize(400, 800)
        self.compare(decoder(), decoder(), status=0)
        self.assertTrue(self.page.evaluate("document.body.scrollWidth <= innerWidth"))
        self.assertEqual(self.in_sight("h1, #runs button, #theme"), 4 * [True])

    def test_the_caveats_of_both_runs_are_shown(self):
        before = decoder()
        before.meta["complete"] = 0
        self.compare(before, decoder(), status=0)
        self.assertRegex(self.page.text("#warnings li"), "^a.sqlite: the trace is incomplete")
