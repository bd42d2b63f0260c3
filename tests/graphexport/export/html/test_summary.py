# tier: interop
"""The head of the page: the report's own words, its plots, and where they lead."""

import math

import product
from pages import PageCase, decoder
from synthetic import Builder


def loop(walls_us):
    """Steps of those wall times. Each waits in `load`, and then runs a kernel of 100 us."""
    trace = Builder()
    step = trace.eager.scope("step")
    load, kernel = step.scope("load"), step.scope("model").kernel("work")
    for wall_us in walls_us:
        with trace.running(step):
            with trace.running(load):
                trace.now_ns += 1000 * (wall_us - 100)
            with trace.running(kernel.parent):
                trace.execute(kernel, 100_000)
    return trace


def distance(one, other):
    """Between two boxes of (left, right, top, bottom)."""
    gaps = [max(one[i] - other[i + 1], other[i] - one[i + 1], 0) for i in (0, 2)]
    return math.hypot(*gaps)


class SummaryTest(PageCase):
    def test_it_opens_on_the_wall_time_as_one_bar_and_on_the_headroom(self):
        self.resize(1440, 800)
        self.show(loop(10 * [400]))
        self.assertEqual(self.page.texts("#wall strong"), ["400 us", "25.0%"])
        (whole,) = self.page.each("#wall .stack", "e.offsetWidth")
        widths = self.page.each("#wall .stack > *", "e.offsetWidth")
        self.assertAlmostEqual(sum(widths), whole, delta=2)
        self.assertAlmostEqual(widths[0] / whole, 0.25, places=2)
        self.assertEqual(self.page.texts("#wall .key button")[:2], ["work", "host"])
        self.assertRegex(self.page.texts("#headroom .entries p")[0], "^host: ")
        self.assertNotIn(False, self.in_sight("#wall .stack, #headroom .entries > :first-child"))

    def test_the_key_names_all_busy_time_however_idle_the_step_is(self):
        self.show(loop(10 * [40_000]))
        self.assertEqual(self.page.texts("#wall [aria-label=Busy] li"), ["Busy", "work 100 us"])

    def test_the_lines_and_tables_give_a_mean_step(self):
        self.show(decoder())
        lines = self.lines()
        self.assertRegex(lines["Wall"], "^484 us ")
        self.assertEqual(self.page.texts("#wall strong"), ["484 us", "99.1%"])  # 484.5, both ways
        self.assertRegex(lines["Busy"], r"^480 us \(99\.1%\)")
        self.assertRegex(lines["Work"], "^18 kernels ")
        self.assertEqual(self.table("kernels")[0][:3], ["gemm", "300 us", "62.5%"])
        self.assertEqual(self.table("layers")[0][:2], ["layer 2", "180 us"])
        self.assertEqual(self.table("graphs")[0][:4], ["1 decode", "18", "10", "480 us"])
        self.assertEqual(self.page.text("h1"), "serve --batch 1")
        self.assertEqual(self.page.texts("#warnings li, #findings .entries li"), [])

    def test_a_page_of_a_selection_says_so_and_sums_up_what_is_selected(self):
        trace = decoder()
        other = trace.graph("other")
        kernel = other.scope("setup").kernel("fill")
        trace.replay(other, {kernel: 7000})
        for option, value, figure in [
            ("--scope", "Norm", "40.0 us"),
            ("--scope", "setup", "7.00 us"),
            ("--graph", "2", "7.00 us"),
        ]:
            self.show(trace, option, value)
            self.assertEqual([row[1] for row in self.table("kernels")], [figure])
            self.assertRegex(
                self.page.texts("#warnings li")[0], f"^Exported with {option} '?{value}"
            )

    def test_a_step_that_is_unfinished_or_unmeasured_is_marked(self):
        trace = Builder(complete=0)
        step = trace.eager.scope("step")
        timed, untimed = step.kernel("timed"), step.kernel("untimed")
        for _ in range(3):
            with trace.running(step):
                trace.execute(timed, 500)
                trace.execute(untimed, None)
        trace.rows["scope_run_rows"][-1]["duration_ns"] = None
        self.show(trace)
        self.assertRegex(self.lines()["Busy"], "^at least 500 ns")
        self.assertIn("2 steps · an unfinished one is left out", self.lines()["Step"])
        self.assertRegex(self.page.texts("#wall strong")[1], "^>")
        self.assertIn("some of this work was never measured", self.page.text("#warnings"))

    def test_the_busy_share_of_a_sampled_trace_is_an_estimate(self):
        trace = Builder(mode="sample:2")
        graph = trace.graph("g")
        kernel = graph.kernel("gemm")
        step = trace.eager.scope("step")
        for index in range(6):
            with trace.running(step):
                trace.replay(graph, {} if index % 2 else {kernel: 100}, under=step)
                trace.now_ns += 400 if index % 2 else 300
        self.show(trace)
        self.assertEqual(self.page.texts("#wall strong")[1], "~25.0%")

    def test_work_that_was_not_all_counted_is_marked(self):
        trace = Builder(mode="graph")
        graph = trace.graph("g")
        graph.kernel("enter")
        graph.kernel("turn", owner=graph.node("conditional", "while")).stats["count"] = None
        trace.replay(graph, whole_ns=500)
        self.show(trace)
        self.assertIn("uncounted work in conditionals", self.lines()["Work"])

    def test_a_scope_has_the_time_of_its_own_replays(self):
        trace = Builder()
        graph, step = trace.graph("g"), trace.eager.scope("step")
        gemm, scopes = graph.kernel("gemm"), [step.scope("draft"), step.scope("verify")]
        for _ in range(3):
            with trace.running(step):
                for scope, duration_ns in zip(scopes, (100, 500)):
                    with trace.running(scope):
                        trace.replay(graph, {gemm: duration_ns}, scope)
        self.show(trace, "--scope", "draft")
        self.assertEqual(self.table("kernels")[0][:2], ["gemm", "100 ns"])

    def test_warnings_head_the_page(self):
        trace = decoder()
        trace.meta["complete"] = 0
        trace.diagnostic("records_lost", "CUPTI dropped records", "loss", count=1200)
        self.show(trace)
        incomplete, lost = self.page.texts("#warnings li")
        self.assertIn("the trace is incomplete", incomplete)
        self.assertEqual(lost, "CUPTI dropped records [records_lost, 1,200 times]")
        self.assertEqual(self.in_sight("#warnings li"), [True, True])

    def test_a_step_that_holds_little_of_the_time_is_warned_of(self):
        trace = loop(5 * [400])
        trace.execute(trace.eager.kernel("large"), 49_500_000)
        self.show(trace, "--step", "step")
        self.assertIn("hold only 1.0% of the GPU time", self.page.text("#warnings li"))

    def test_a_trace_with_no_work_says_so(self):
        self.show(Builder())
        self.assertEqual(self.page.text("#graph .notice"), "This graph is empty.")
        self.assertEqual(self.page.text("#icicle .notice"), "No node of this graph was timed.")
        self.page.press("3", "ArrowDown", "4", "ArrowDown", "]")


class LeadsTest(PageCase):
    def test_a_category_selects_all_of_its_kernels(self):
        self.show(decoder())
        self.page.click("[data-key=categories] tr.row", "FFN")
        self.assertEqual(self.group(), 4 * ["gemm"])
        self.assertEqual(self.page.text("#details h2"), "category FFN")
        self.assertEqual(
            self.facts(), {"Selected": "4 nodes", "GPU time": "3.00 ms in the whole run"}
        )
        self.assertEqual(self.in_sight("#graph .box.selected"), [True])

    def test_a_part_of_the_bar_and_a_graph_lead_to_their_nodes(self):
        self.show(decoder())
        self.page.click("#wall .stack > *")
        self.assertEqual(self.group(), 4 * ["gemm"])
        self.page.click("[data-key=graphs] tr.row")
        self.assertEqual(self.page.text("#details h2"), "graph 1: decode")

    def test_idle_time_leads_to_its_scope_in_the_timeline(self):
        self.show(loop(10 * [400]))
        for selector in (
            "#headroom .entries button",
            "[data-key=idle] tr.row",
            "#wall [aria-label=Idle] button",
        ):
            self.page.click("#table tr.row")
            self.page.click(selector)
            self.assertEqual(self.selection(), "step/load")
            self.assertEqual(self.in_sight("#timeline canvas"), [True])

    def test_a_finding_leads_to_its_node(self):
        trace = Builder()
        step = trace.eager.scope("step")
        work, copy = step.kernel("work"), step.copy("HtoD", 4_000_000, "pageable")
        for _ in range(5):
            with trace.running(step):
                trace.execute(copy, 500_000)
                trace.execute(work, 100_000)
        self.show(trace)
        self.assertRegex(self.page.text("#findings .entries p"), "^pageable_copy: ")
        self.page.click("#findings button")
        self.assertEqual(self.selection(), "step/memcpy HtoD")
        self.assertIn("Findings", self.page.texts("#details h3"))


class StepsTest(PageCase):
    def bars(self, name):
        row = f"timeline.rows.find((row) => row.name === '{name}')"
        return self.page.evaluate(f"{row}.bars.map((b) => [b.title, b.item.title, b.start, b.end])")

    def test_the_timeline_has_a_whole_step_with_its_scopes_and_its_gaps(self):
        self.show(loop(10 * [400]))
        self.assertEqual(self.bars("host scopes"), [[None, "step", 0, 400_000]])
        self.assertEqual(self.bars("")[0], [None, "load", 0, 300_000])
        self.assertEqual(self.bars("stream 7"), [[None, "work", 300_000, 400_000]])
        idle = self.bars("GPU idle")
        self.assertEqual((idle[0][:3], idle[-1][3]), (["host", "load", 0], 300_000))

    def test_warm_up_and_slow_steps_are_marked_over_the_run(self):
        self.show(loop([90_000, *14 * [400], 600, *15 * [400]]))
        fills = self.page.each("#history .point", "[e.tagName, e.style.fill]")
        self.assertEqual(fills[0], ["path", "var(--warn)"])
        self.assertEqual([i for i, (_, fill) in enumerate(fills) if "critical" in fill], [15])
        heights = self.page.each("#history circle", "e.cy.baseVal.value")
        self.assertAlmostEqual((194 - heights[14]) / (194 - heights[0]), 1.5, places=3)

    def test_a_slow_step_leads_to_its_own_timeline(self):
        self.show(loop([*15 * [400], 700, *15 * [400]]))
        self.page.click("#history .point[style*=critical]")
        self.assertEqual(self.page.text("#timeline option:checked"), "slow step 16")
        self.assertEqual(self.bars("stream 7"), [[None, "work", 600_000, 700_000]])
        self.assertNotIn("median", self.page.text("#timeline .about"))
        self.page.click("#history .point:not([style*=critical])")
        self.assertEqual(self.bars("stream 7"), [[None, "work", 300_000, 400_000]])

    def test_only_the_slowest_steps_have_timelines(self):
        self.show(loop([ns for more in range(12) for ns in [*24 * [400], 600 + more]]))
        numbers = self.page.evaluate("state.run.timelines.map(({number}) => number ?? 0)")
        self.assertEqual(numbers, [0, *range(300, 100, -25)])

    def test_each_step_has_its_exposed_communication(self):
        trace = Builder()
        step = trace.eager.scope("step")
        gemm, reduce = step.kernel("gemm"), step.kernel("all_reduce", op="Collective")
        exposed_ns = [2000, 2000, 3000, 1000, 2000]
        for ns in exposed_ns:
            with trace.running(step):
                trace.execute(gemm, 100_000)
                trace.execute(reduce, ns)
        self.show(trace)
        history = self.page.evaluate("state.run.history")
        self.assertEqual([point["exposed_ns"] for point in history], exposed_ns)

    def test_a_long_run_has_few_points_and_keeps_its_one_slow_step(self):
        self.show(loop([*2000 * [400], 600, *1999 * [400]]))
        self.assertLess(len(self.page.texts("#history .point")), 410)
        slow = self.page.evaluate("state.run.history.filter(({mark}) => mark === 'slow')")
        self.assertEqual([(point["number"], point["wall_ns"]) for point in slow], [(2001, 600_000)])

    def test_kinds_stand_side_by_side_and_each_has_its_timeline(self):
        trace = Builder()
        step = trace.eager.scope("step")
        kinds = [(step.scope("bs=8"), 200_000), (step.scope("bs=1"), 100_000)]
        kinds = [(scope, scope.kernel(f"gemm{ns}"), ns) for scope, ns in kinds]
        for scope, kernel, ns in [kinds[int(index)] for index in 3 * "0001101"]:
            with trace.running(step), trace.running(scope):
                trace.execute(kernel, ns)
        self.show(trace)
        wide, narrow = self.page.each("#kinds .stack", "e.offsetWidth")
        self.assertAlmostEqual(narrow / wide, 0.5, places=2)
        self.page.click("#kinds li button", "bs=1")
        self.assertEqual(self.bars("stream 7"), [[None, "gemm100000", 0, 100_000]])
        self.assertEqual(self.in_sight("#timeline canvas"), [True])

    def test_a_row_of_another_kind_leads_to_its_timeline_and_its_idle_colours_are_named(self):
        self.show(product.fixture("llama"))
        self.page.click("#kinds tr.row", "eager")
        self.assertEqual(self.page.text("#timeline option:checked"), "eager")
        self.assertEqual(self.in_sight("#timeline canvas"), [True])
        colours = set(self.page.each("#kinds .stack > :not(:first-child)", "e.style.background"))
        self.assertEqual(set(self.page.each("#kinds .swatch", "e.style.background")), colours)


class RooflineTest(PageCase):
    def show_kernels(self, kernels):
        """Each is (name, FLOPs, ns), and moves 100 MB."""
        trace = Builder()
        step = trace.eager.scope("step")
        times = {}
        for name, flops, ns in kernels:
            kernel = step.kernel(name)
            times[kernel] = ns
            own = {"flops": flops, "bytes": 10**8, "compute_dtype": "bfloat16", "is_first": 1}
            trace.add("operator_rows", id=kernel.id, name="aten::mm", **own)
            own = {"operator_id": kernel.id, "default_id": kernel.id, "is_main": 1, "varies": 0}
            trace.add("kernel_operator_rows", node_id=kernel.id, **own)
        for _ in range(5):
            with trace.running(step):
                for kernel, ns in times.items():
                    trace.execute(kernel, ns)
        self.show(trace, "--peak-gbps", "1000", "--peak-tflops", "100")

    def test_a_name_keeps_clear_of_the_points_of_other_kernels(self):
        """The neighbour is moved across the place in which the name would stand."""
        box = "(({left, right, top, bottom}) => [left, right, top, bottom])"
        box += "(e.getBoundingClientRect())"
        for factor in (1.3, 1.4, 1.5, 1.6):
            flops = round(factor * 10**8)
            self.show_kernels([("large", 10**8, 900_000), ("near", flops, round(factor * 500_000))])
            own, other = self.page.each("#roofline .point", box)
            name = self.page.each("#roofline .name", box)[
                self.page.texts("#roofline .name").index("large")
            ]
            self.assertLess(distance(name, own) + 4, distance(name, other), factor)

    def test_a_kernel_lies_under_its_roof_by_its_flops_and_bytes(self):
        """Both do 1 FLOP a byte, where the roof is 1 TFLOP/s: one at it, and one at a tenth."""
        self.show_kernels([("fast", 10**8, 100_000), ("slow", 10**8, 1_000_000)])
        self.assertIn("slope: 1.00 TB/s", self.page.text("#roofline .about"))
        slow, fast = self.page.each("#roofline .point", "[e.cx.baseVal.value, e.cy.baseVal.value]")
        script = "[e.textContent, Number(e.getAttribute('x')), e.getAttribute('y') - 4]"
        ticks = {text: (x, y) for text, x, y in self.page.each("#roofline text", script)}
        for point, tick in [(slow, "100 GFLOP/s"), (fast, "1 TFLOP/s")]:
            self.assertAlmostEqual(point[0], ticks["1"][0], places=1)
            self.assertAlmostEqual(point[1], ticks[tick][1], places=1)
        self.assertIn("bfloat16 100 TFLOP/s", ticks)
        self.page.click("#roofline .point")
        self.assertEqual(self.selection(), "step/slow")
        self.assertIn("10.0% of roof", self.facts()["Roofline"])
