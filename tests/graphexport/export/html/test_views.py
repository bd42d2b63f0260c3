# tier: interop
"""Each view of the page shows the trace's figures, and they share one selection."""

# The page uses real multiplication and minus signs.
# ruff: noqa: RUF001

import product
from pages import PageCase, decoder
from synthetic import Builder, chain

SLOW_GEMM = "layer 2/FFN/gemm"


class GraphTest(PageCase):
    def test_equal_layers_are_one_box(self):
        self.show(decoder())
        self.assertEqual(
            self.boxes(),
            [
                "embed | 15.5 us · 3.2%",
                "layer 0 … layer 3 | ×4 | 105 us · 87.5% | 4 kernels ›",
                "head | 44.5 us · 9.3%",
            ],
        )
        self.assertEqual(len(self.page.texts("#graph .arrow")), 2)

    def test_a_layer_opens_into_bricks_and_kernels_as_they_depend(self):
        self.show(decoder())
        self.page.click("#graph .box", "layer 0", times=2)
        self.assertEqual(self.page.texts("#graph .trail button"), ["top", "layer 0"])
        bricks = [cluster.split(" | ")[0] for cluster in self.boxes(".cluster")]
        self.assertEqual(bricks, ["Norm", "Attention", "FFN"])
        norm, attend, gemm, add = self.page.each("#graph .box", "e.getBoundingClientRect().y")
        self.assertTrue(norm < attend == gemm < add)
        self.assertEqual(len(self.page.texts("#graph .arrow")), 4)

    def test_each_layer_shows_its_own_times_in_the_shared_layout(self):
        self.show(decoder())
        self.page.click("#graph .box", "layer 0", times=2)
        self.assertIn("gemm | 50.0 us · 10.4%", self.boxes())
        self.page.press("]", "]")
        self.assertEqual(self.page.texts("#graph .trail button"), ["top", "layer 2"])
        self.assertIn("gemm | 150 us · 31.2%", self.boxes())

    def test_layers_with_no_ranges_are_marked_as_inferred(self):
        trace = Builder()
        graph = trace.graph("flat")
        ops = ["Norm", "Matmul", "Elementwise", "Matmul"] * 5
        kernels = [graph.kernel(f"k{index % 4}", op=op) for index, op in enumerate(ops)]
        chain(*kernels)
        for _ in range(3):
            trace.replay(graph, dict.fromkeys(kernels, 1000))
        self.show(trace)
        self.assertEqual(self.boxes(), ["layer 0 … layer 4 | ×5 | 4.00 us · 100.0% | inferred ›"])

    def test_one_kernel_that_repeats_is_marked_as_inferred_too(self):
        trace = Builder()
        graph = trace.graph("flat")
        kernels = [graph.kernel("a") for _ in range(5)]
        chain(*kernels)
        trace.replay(graph, dict.fromkeys(kernels, 1000))
        self.show(trace)
        self.assertEqual(self.boxes(), ["a | ×5 | 1.00 us · 100.0% | inferred"])

    def test_eager_boxes_without_edges_stand_in_launch_order(self):
        trace = Builder()
        for size in (1, 2, 3):
            trace.host_call(trace.eager.transfer("alloc", size), 1000)
        trace.execute(trace.eager.kernel("work"), 1000)
        self.show(trace)
        tops = self.page.each("#graph .box", "e.getBoundingClientRect().top")
        self.assertEqual((len(set(tops)), tops), (4, sorted(tops)))

    def test_both_branches_of_an_if_lie_between_its_neighbours(self):
        trace = Builder()
        graph = trace.graph("choice")
        before, choice = graph.kernel("before"), graph.node("conditional", "if")
        taken = graph.kernel("taken", owner=choice, body=0)
        graph.kernel("skipped", owner=choice, body=1)
        after = graph.kernel("after")
        chain(before, choice, after)
        trace.replay(graph, {before: 10, taken: 10, after: 10})
        self.show(trace)
        before, taken, skipped, after = self.page.each("#graph .box", "e.getBoundingClientRect().y")
        self.assertTrue(before < taken == skipped < after)
        self.assertEqual(self.boxes()[2], "skipped | never ran")

    def test_a_replay_opens_into_its_graph(self):
        self.page.open(self.export(decoder()), "#graph=0")
        self.page.click("#graph .box", "replay of", times=2)
        self.assertEqual(self.page.text("#details h2"), "graph 1: decode")

    def test_a_long_scope_comes_in_parts_that_follow_the_selection(self):
        trace = Builder()
        graph = trace.graph("long")
        kernels = [graph.kernel(f"k{index}") for index in range(200)]
        chain(*kernels)
        trace.replay(graph, {kernel: 1000 + kernel.id for kernel in kernels})
        self.show(trace)
        self.assertEqual(len(self.boxes()), 96)
        self.assertIn("2 edges", self.page.text("#graph .notice"))
        self.page.click("#table tr.row")
        self.assertIn("3 of 3", self.page.text("#graph .tools"))
        self.assertRegex(self.boxes(".selected")[0], "^k199 ")

    def test_without_graphviz_the_rest_works_and_names_the_remedy(self):
        self.show(decoder(), env={"PATH": str(self.folder)})
        self.assertIn("install Graphviz", self.done.stderr)
        self.assertIn("install Graphviz", self.page.text("#graph .notice"))
        self.page.click("#table tr.row", "gemm")
        self.assertEqual(self.selection(), SLOW_GEMM)

    def test_scope_keeps_shares_of_the_whole_graph(self):
        self.show(decoder(), "--scope", "layer 2")
        self.assertEqual(
            self.rows()[0], ["gemm", "layer 2/FFN", "10", "150 us", "1.50 ms", "31.2%"]
        )
        self.assertEqual(len(self.rows()), 4)
        self.assertIn("not drawn: 14", self.page.text("#timeline .notice"))


class TableTest(PageCase):
    def test_launches_of_one_kernel_are_one_row(self):
        self.show(decoder())
        self.assertEqual(self.rows()[0], ["gemm", "4× FFN", "40", "75.0 us", "3.00 ms", "62.5%"])
        self.page.click("#table [type=checkbox]")
        self.assertEqual(len(self.rows()), 18)

    def test_a_row_tells_of_launches_outside_any_scope(self):
        trace = Builder()
        graph = trace.graph("g")
        trace.replay(graph, {graph.scope("FFN").kernel("gemm"): 100, graph.kernel("gemm"): 900})
        self.show(trace)
        self.assertEqual(self.rows()[0][:2], ["gemm", "2× (no scope), FFN"])

    def test_a_row_takes_its_mean_from_the_nodes_that_were_timed(self):
        trace = Builder()
        trace.execute(trace.eager.kernel("large"), 100_000_000)
        for duration_ns in (1000, None):
            trace.execute(trace.eager.kernel("small"), duration_ns)
        self.show(trace)
        self.assertEqual(self.rows()[1][2:], ["2", "1.00 us", "1.00 us", "<0.1%"])

    def test_a_heading_sorts_and_then_reverses(self):
        self.show(decoder())
        self.page.click("#table th button", "Name")
        self.assertEqual(self.names(), ["add", "attend", "embed", "gemm", "head", "norm"])
        self.page.click("#table th button", "Mean")
        self.assertEqual(self.names()[:3], ["gemm", "head", "embed"])
        self.page.click("#table th button", "Mean")
        self.assertEqual(self.names()[3:], ["embed", "head", "gemm"])

    def test_search_wants_every_word_in_the_name_the_path_or_the_operation(self):
        self.show(decoder())
        self.page.press("/", *"matMUL 2/")
        self.assertEqual([row[:2] for row in self.rows()], [["gemm", "layer 2/FFN"]])
        self.assertEqual(self.page.text("#table .about"), "1 node, 31.2%")
        self.page.press("Enter")
        self.assertEqual(self.selection(), SLOW_GEMM)


class SearchTest(PageCase):
    def found(self, query):
        self.page.press("/", "Escape", "/", *query)
        return self.page.text("#table .about").split(",")[0]

    def test_a_scope_is_found_by_its_whole_name_and_its_own_number(self):
        trace = Builder()
        model = trace.eager.scope("model")
        for index in range(12):
            name = f"model.layers.{index}"
            attention = model.scope(name).scope(f"{name}.self_attn")
            for part in ("q_proj", "k_proj"):
                trace.execute(attention.scope(f"{name}.self_attn.{part}").kernel("gemm"), 1000)
        self.show(trace)
        for query, count in [
            ("model.layers.1", "2 nodes"),
            ("self_attn.q_proj", "12 nodes"),
            ("layers.5/self_attn", "2 nodes"),
            ("model/model.layers.*/model.layers.*.self_attn", "24 nodes"),
            ("layers.*.self_attn.k_proj", "12 nodes"),
            ("*.mlp", "0 nodes"),
            ("(", "0 nodes"),
        ]:
            self.assertEqual(self.found(query), count, query)

    def test_a_name_in_another_graph_is_offered(self):
        self.show(decoder())
        self.assertEqual(self.found("step"), "0 nodes")
        self.page.click("#table .notice button", "graph 0")
        self.assertEqual(self.names(), ["replay of graph 1: decode"])

    def test_escape_leaves_the_search_so_that_keys_work_again(self):
        self.show(decoder())
        self.page.press("/", *"head", "Escape", "ArrowDown", "]")
        self.assertEqual(len(self.rows()), 6)
        self.assertEqual(self.selection(), "layer 3/FFN/gemm")


class DetailsTest(PageCase):
    def test_a_kernel_has_its_figures_its_shape_and_its_source_line(self):
        self.show(decoder())
        self.page.click("#table tr.row", "gemm")
        facts = self.facts()
        self.assertEqual(facts["GPU time"], "1.50 ms in all · 31.2%")
        self.assertEqual(facts["Own duration"], "160 us to 160 us")
        self.assertEqual(facts["Shape"], "grid 32×4 · block 128")
        self.assertEqual(facts["Timeline"], "on the critical path")
        self.assertEqual(self.page.text("#details .source"), "/src/gemm.cu:41")
        self.assertIn("Means from 50.0 us to 150 us, in layer 2", self.page.text("#details"))

    def test_recorded_lines_and_hot_lines_are_listed(self):
        trace = decoder()
        (gemm,) = [row["id"] for row in trace.rows["function_rows"] if row["name"] == "gemm"]
        trace.add("file_rows", id=1, path="/src/gemm.cu")
        trace.add("function_code_rows", function_id=gemm, code_bytes=32, line_table="ok")
        for index, (text, samples) in enumerate([("load<T>(a);", 1), ("sum += a * b;", 3)]):
            line, start, own = 41 + index, 16 * index, {"function_id": gemm}
            trace.add("line_text_rows", file_id=1, line=line, text=text)
            trace.add("frame_rows", **own, id=index, file_id=1, line=line)
            trace.add(
                "code_range_rows", **own, start_offset=start, end_offset=start + 16, frame_id=index
            )
            trace.add("sample_rows", **own, code_offset=start, reason="wait", samples=samples)
        self.show(trace)
        self.page.click("#table tr.row", "gemm")
        self.assertEqual(
            self.page.texts("#details pre div"),
            [" 25.0%   41 load<T>(a);", " 75.0%   42 sum += a * b;"],
        )
        self.assertEqual(
            self.page.texts("#details .hot p")[:3],
            ["75.0% /src/gemm.cu:42", "sum += a * b;", "wait 100.0%"],
        )

    def test_the_parts_of_the_time_lie_past_a_scope_that_has_all_of_it(self):
        trace = Builder()
        trace.eager.scope("setup")
        step = trace.eager.scope("step")
        trace.execute(step.kernel("large"), 300)
        trace.execute(step.kernel("small"), 100)
        self.show(trace)
        self.assertEqual(self.page.texts("#details .parts li"), ["large75.0%", "small25.0%"])

    def test_host_time_says_what_it_is_of(self):
        trace = Builder()
        scope = trace.eager.scope("load")
        kernel = scope.kernel("work")
        for _ in range(4):
            with trace.running(scope):
                trace.execute(kernel, 3000)
        self.page.open(self.export(trace), f"#node={scope.id}")
        self.assertEqual(self.facts()["Host time"], "3.00 us a run · 12.0 us in all")

    def test_the_histogram_holds_every_run(self):
        self.show(decoder())
        self.page.click("#table tr.row", "embed")
        scale = self.page.texts("#details .scale span")
        self.assertEqual(scale, ["11.0 us", "median 15.5 us", "20.0 us"])
        self.assertEqual(sum(self.page.each(".histogram div", "parseInt(e.title)")), 10)
        self.assertIn("All 10 measured runs.", self.page.text("#details"))

    def test_samples_and_estimates_are_marked(self):
        trace = Builder()
        graph = trace.graph("sampled")
        kernel = graph.kernel("work")
        for run in range(1000):
            trace.replay(graph, {kernel: 1000} if run % 2 else ())
        self.show(trace)
        self.page.click("#table tr.row")
        self.assertEqual(self.facts()["GPU time"], "~1.00 ms in all · 100.0%")
        self.assertEqual(self.facts()["Runs"], "1,000, 500 measured")
        self.assertIn("A sample: 256 of 500 measured runs.", self.page.text("#details"))


class SelectionTest(PageCase):
    def assert_everywhere(self, path):
        self.assertEqual(self.selection(), path)
        layer, _, name = path.split("/")
        self.assertEqual(self.page.texts("#graph .trail button"), ["top", layer])
        self.assertRegex(self.boxes(".selected")[0], f"^{name} ")
        self.assertEqual(self.names("[aria-selected=true]"), [name])
        for chart in ("icicle", "timeline"):
            item = f"{chart}.cursor.bar.item"
            self.assertEqual(self.page.evaluate(f"{item}.path + '/' + {item}.title"), path)

    def test_a_click_in_the_icicle_finds_the_kernel_by_its_share_of_time(self):
        self.show(decoder())
        self.page.click("#icicle canvas", across=280 / 480, down=3.5 / 4)
        self.assert_everywhere(SLOW_GEMM)

    def test_a_click_in_the_timeline_finds_the_kernel_by_its_stream_and_start(self):
        self.show(decoder())
        width = self.page.evaluate("timeline.canvas.clientWidth")
        across = (96 + (width - 96) * 120 / 484.5) / width
        names = self.page.evaluate("timeline.rows.map((row) => row.name)")
        down = (18 + 20 * names.index("stream 8") + 10) / (18 + 20 * len(names))
        self.page.click("#timeline canvas", across=across, down=down)
        self.assert_everywhere("layer 1/Attention/attend")
        self.assertEqual(self.facts()["Timeline"], "40.0 us of slack")

    def test_the_critical_path_takes_the_slower_branch(self):
        self.show(decoder())
        row = "timeline.rows.find((row) => row.name === 'critical path')"
        names = self.page.evaluate(f"{row}.bars.map((bar) => bar.item.title)")
        self.assertEqual(names, ["embed", *4 * ["norm", "gemm", "add"], "head"])

    def test_a_click_in_the_table_or_the_graph_shows_in_the_others(self):
        self.show(decoder())
        self.page.click("#table tr.row", "gemm")
        self.assert_everywhere(SLOW_GEMM)
        self.page.click("#graph .box", "norm")
        self.assert_everywhere("layer 2/Norm/norm")

    def test_the_charts_are_repainted_for_a_selection(self):
        self.show(decoder())
        before = self.page.each("canvas", "e.toDataURL()")
        self.page.click("#table tr.row", "gemm")
        after = self.page.each("canvas", "e.toDataURL()")
        self.assertEqual([old == new for old, new in zip(before, after)], [False, False])

    def test_the_address_brings_the_selection_back(self):
        page = self.export(decoder())
        self.page.open(page)
        self.page.click("#table tr.row", "gemm")
        self.page.open(page, self.page.evaluate("location.hash"))
        self.assert_everywhere(SLOW_GEMM)


class NavigationTest(PageCase):
    def test_a_row_of_many_kernels_stays_in_the_selected_layer(self):
        self.show(decoder())
        self.page.click("[data-key=layers] tr.row", "layer 3")
        for row, path in [("norm", "layer 3/Norm/norm"), ("gemm", "layer 3/FFN/gemm")]:
            self.page.click("#table tr.row", row)
            self.assertEqual(self.selection(), path)

    def test_back_undoes_a_jump_and_not_each_key(self):
        self.show(decoder())
        self.page.click("[data-key=categories] tr.row", "Norm")
        self.page.click("#table tr.row", "head")
        self.page.click("#table tr.row", "gemm")
        self.page.press("]", "]", "ArrowDown")
        self.page.back()
        self.assertEqual(self.selection(), "head")
        self.page.back()
        self.assertEqual(self.group(), 4 * ["norm"])
        self.page.back()
        self.assertEqual(self.page.text("#details h2"), "graph 1: decode")
        self.assertEqual(self.in_sight("[data-key=categories] th")[0], True)

    def test_back_undoes_a_jump_that_selects_nothing_new(self):
        self.resize(1440, 800)
        self.show(product.fixture("llama"))
        for selector, text in [("#wall button", "host"), ("header nav button", "Kernels")]:
            self.page.click(selector, text)
            self.assertEqual(self.in_sight("#wall .stack"), [False])
            self.page.back()
            self.assertEqual(self.in_sight("#wall .stack"), [True])

    def test_idle_time_in_no_scope_is_not_faded_by_an_earlier_selection(self):
        self.show(product.fixture("llama"))
        self.page.click("#table tr.row")
        self.page.click("#wall button", "host")
        self.assertEqual(self.page.text("#details h2"), "graph 1")

    def test_what_the_address_names_in_vain_is_said(self):
        page = self.export(decoder())
        for fragment, what in [
            ("node=999", "node 999"),
            ("graph=7", "graph 7"),
            ("node=x", "node x"),
        ]:
            self.page.open(page, f"#{fragment}")
            self.assertIn(f"has no {what},", self.page.text("#address"))
            self.assertEqual(self.in_sight("#address"), [True])
        self.page.click("#table tr.row")
        self.assertEqual(self.page.each("#address", "e.hidden"), [True])

    def test_a_link_to_a_node_opens_with_that_in_sight(self):
        page = self.export(decoder())
        self.page.open(page)
        self.page.click("#table tr.row", "gemm")
        self.page.open(page, self.page.evaluate("location.hash"))
        self.assertEqual(self.in_sight("#graph .box.selected"), [True])


class NarrowWindowTest(PageCase):
    def test_no_caption_is_cut_and_nothing_widens_the_page(self):
        self.show(product.fixture("llama"))
        for width in (1270, 1010, 700):
            self.resize(width, 900)
            self.page.settle()
            self.assertNotIn(True, self.page.each(".about", "e.scrollWidth > e.clientWidth + 1"))
            self.assertTrue(self.page.evaluate("document.body.scrollWidth <= innerWidth"))

    def test_the_details_leave_the_selected_row_in_sight_and_can_be_closed(self):
        self.resize(700, 800)
        self.show(decoder())
        self.assertEqual(self.page.each("#details", "e.offsetHeight"), [0])
        self.page.click("#table tr.row", "embed")
        self.assertEqual(self.in_sight("#details h2, #table [aria-selected=true]"), [True, True])
        self.page.click("#details button", "Close")
        self.assertEqual(self.page.each("#details", "e.offsetHeight"), [0])
        self.assertEqual(self.selection(), "embed")
        self.page.evaluate("scrollTo(0, scrollY + find('#graph').getBoundingClientRect().y - 560)")
        self.page.press("3", "ArrowDown", "ArrowDown")
        self.assertEqual(self.in_sight("#details h2, #graph .box.selected"), [True, True])


class KeyboardTest(PageCase):
    def test_keys_walk_into_a_layer_and_out_again(self):
        self.show(decoder())
        self.page.press("3", "ArrowDown", "ArrowDown", "Enter", "ArrowDown")
        self.assertEqual(self.selection(), "layer 0/Norm/norm")
        self.page.press("ArrowDown", "ArrowDown", "[")
        self.assertEqual(self.selection(), "layer 3/add")
        self.page.press("Escape", "ArrowDown")
        self.assertEqual(self.selection(), "head")

    def test_keys_walk_and_zoom_the_icicle(self):
        self.show(decoder())
        self.page.press("2", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown", "Enter")
        self.assertEqual(self.selection(), "layer 1/Norm")
        self.assertEqual(self.page.evaluate("icicle.to - icicle.from"), 104_000)
        self.page.press("Escape")
        self.assertEqual(self.page.evaluate("icicle.to - icicle.from"), 4_800_000)

    def test_keys_walk_the_timeline_and_the_table(self):
        self.show(decoder())
        self.page.press("4", "ArrowDown", "1", "ArrowRight")
        self.assertEqual(self.selection(), "layer 2/add")
        self.page.press("4", "End")
        self.assertEqual(self.selection(), "embed")
        self.assertEqual(self.page.text("#spoken"), "embed · 15.5 us")

    def test_the_theme_follows_the_system_until_it_is_switched_and_then_stays(self):
        self.page = self.browser_kind("dark")
        self.addCleanup(self.page.close)
        background = "getComputedStyle(document.body).backgroundColor"
        page = self.export(decoder())
        self.page.open(page)
        self.assertEqual(self.page.evaluate(background), "rgb(13, 17, 23)")
        dark = self.page.each("canvas", "e.toDataURL()")
        self.page.press("t")
        self.assertEqual(self.page.evaluate(background), "rgb(244, 245, 247)")
        self.assertNotEqual(self.page.each("canvas", "e.toDataURL()"), dark)
        self.page.open(page)
        self.assertEqual(self.page.evaluate(background), "rgb(244, 245, 247)")
