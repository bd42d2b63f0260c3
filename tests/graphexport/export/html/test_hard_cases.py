# tier: interop
"""Hostile names, large graphs and long runs."""

import json
import re
import sqlite3
from contextlib import closing

from pages import ExportCase, PageCase, decoder
from product import graphexport
from synthetic import Builder, chain

MARKUP = "</script><!--<script><b id=injected>x</b><!-- scripts -->"
NAMES = {
    MARKUP: MARKUP,
    "say \"hi\" & 'bye' \\n": "say \"hi\" & 'bye' \\n",
    "two\nlines\u202e": "two\\nlines\\u202e",
    "bad \udcff byte": "bad \ufffd byte",
    "注意力": "注意力",
    "__proto__": "__proto__",
}


def large_graph(layer_count):
    trace = Builder()
    graph = trace.graph("large")
    kernels = []
    for index in range(layer_count):
        layer = graph.scope(f"layer {index}")
        for letter in "abcdefghi":
            brick = layer.scope(letter)
            kernels += [brick.kernel(f"{letter}{place}") for place in range(10)]
    chain(*kernels)
    trace.replay(graph, {kernel: 1000 + kernel.id for kernel in kernels})
    return trace


def data_of(page):
    text = page.read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


class HostileNameTest(PageCase):
    def test_names_stay_text_in_every_view(self):
        for name, shown in NAMES.items():
            with self.subTest(shown):
                trace = Builder(command=name, gpu=name)
                trace.diagnostic(name, name, subject=name)
                graph = trace.graph(name)
                scope = graph.scope(name, category=name)
                kernel = scope.kernel(name, file=name, line=1, op=name)
                trace.replay(graph, {kernel: 1000})
                self.show(trace)
                self.page.click("#table tr.row")
                self.assertEqual(self.page.text("h1"), shown)
                self.assertEqual(self.page.text("#details .name"), shown)
                self.assertEqual(self.page.texts("#details .trail button")[1], shown)
                self.assertEqual(self.page.text("#details .source"), f"{shown}:1")
                self.assertEqual(self.page.texts("#icicle .legend li"), [shown])
                self.assertEqual(self.table("categories")[0][0], shown)
                self.assertIn(shown, self.page.text("#warnings"))
                self.assertEqual(len(self.boxes()), 1)
                self.assertEqual(self.page.texts("#injected") + self.page.problems, [])

    def test_names_stay_text_in_the_headroom_the_kinds_and_a_diff(self):
        def write(name, path, gemm_ns):
            trace = Builder()
            step = trace.eager.scope("step")
            kinds = []
            for size, kernel in [("bs=1", "gemv"), ("bs=8", "gemm")]:
                scope = step.scope(f"{name} {size}")
                kinds.append((scope, scope.scope(name), scope.kernel(kernel)))
            for scope, wait, kernel in [kinds[int(index)] for index in 3 * "0001101"]:
                with trace.running(step), trace.running(scope):
                    with trace.running(wait):
                        trace.now_ns += 300_000
                    trace.execute(kernel, gemm_ns)
            return trace.write(self.folder / path)

        page = self.folder / "page.html"
        for name in (MARKUP, "<i>\"a\" &amp; 'b' 注意力"):
            paths = write(name, "a.sqlite", 100_000), write(name, "b.sqlite", 200_000)
            graphexport("diff", *paths, "--html", "-o", page)
            self.page.open(page)
            for part in ("#changes .entries", "#headroom", "#kinds", "[data-key=idle]", "#table"):
                self.assertIn(name, " ".join(self.page.texts(part)), part)
            self.assertEqual(self.page.texts("#injected, i"), [])

    def test_a_name_of_100_kb_neither_recurs_in_each_layer_nor_widens_the_page(self):
        name = f"void big<{'T, ' * 34_000}int>()"
        trace = Builder()
        graph = trace.graph("g")
        kernels = [graph.scope(f"layer {index}").kernel(name) for index in range(50)]
        trace.replay(graph, dict.fromkeys([*kernels, graph.scope(name).kernel("small")], 1000))
        page = self.export(trace)
        self.assertLess(page.stat().st_size, 1_000_000)
        self.page.open(page)
        self.page.click("#table tr.row", "big")
        self.assertEqual(self.page.text("#details .name"), name)
        self.assertTrue(self.page.evaluate("document.body.scrollWidth <= innerWidth"))


class LargeGraphTest(PageCase):
    def test_ten_thousand_nodes_need_few_layouts_and_few_elements(self):
        page = self.export(large_graph(100))
        self.assertEqual(len(data_of(page)["layouts"]), 3)  # one box, nine bricks, ten kernels
        self.page.open(page)
        self.page.click("#table [type=checkbox]")
        self.page.press("4", "Home")
        self.assertEqual(self.selection(), "layer 99/i/i9")
        self.assertEqual(self.page.texts("#graph .trail button"), ["top", "layer 99", "i"])
        self.page.press("End")
        self.assertEqual(self.rows("[aria-selected=true]")[0][:2], ["a0", "layer 0/a"])
        self.assertLess(self.page.evaluate("document.querySelectorAll('*').length"), 4000)


class FileTest(ExportCase):
    def test_a_long_run_is_sampled_from_end_to_end(self):
        """Its 1,500,000 runs take 1 ns more each, so a duration tells where it was read."""
        trace = Builder()
        kernel = trace.eager.kernel("work")
        trace.execute(kernel, 1)
        kernel.stats.update(count=1_500_000, timed_count=1_500_000)
        path = trace.write(self.folder / "long.sqlite")
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(
                "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 1500000) "
                "INSERT INTO execution_rows (id, node_id, duration_ns) SELECT i, ?, i FROM n",
                [kernel.id],
            )
        page = self.export(path)
        self.assertLess(len(json.dumps(data_of(page))), 20_000)
        (graph,) = data_of(page)["runs"][0]["graphs"]
        samples = graph["items"][1][-1]
        self.assertEqual(len(samples), 256)
        self.assertEqual({ns // 150_001 for ns in samples}, set(range(10)))

    def test_a_step_that_is_too_large_gets_no_timeline(self):
        trace = Builder()
        step = trace.eager.scope("step")
        kernel = step.kernel("work")
        with trace.running(step):
            trace.execute(kernel, 1)
        path = trace.write(self.folder / "large.sqlite")
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(
                "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 150001) "
                "INSERT INTO execution_rows (id, node_id, scope_run_id, duration_ns) "
                "SELECT i, ?, 1, 1 FROM n",
                [kernel.id],
            )
        (timeline,) = data_of(self.export(path, "--step", "step"))["runs"][0]["timelines"]
        self.assertIn("too large", timeline["remark"])

    def test_a_trace_always_gives_the_same_page(self):
        page = self.export(decoder()).read_text(encoding="utf-8")
        self.assertEqual(graphexport(self.folder / "db.sqlite", "--html").stdout, page)

    def test_an_unknown_step_is_refused_and_leaves_no_file(self):
        path, page = decoder().write(self.folder / "db.sqlite"), self.folder / "refused.html"
        done = graphexport(path, "--html", "--step", "absent", "-o", page)
        self.assertEqual(done.returncode, 2)
        self.assertIn("absent", done.stderr)
        self.assertFalse(page.exists())
