# tier: interop
"""The pages of real runs: recordings played through the agent, and the fixtures."""

import product
from pages import PageCase, recorded


class SameAsTextTest(PageCase):
    def test_the_page_has_every_line_of_report_headroom_and_check(self):
        paths = [product.fixture(name) for name in ("llama", "train", "llama-sampled-0.1.0")]
        paths += map(
            recorded, ("mistakes", "source", "batch_sizes", "torch_train", "torch_ranks.0")
        )
        for path in paths:
            self.show(path)
            for verb in ("report", "headroom", "check"):
                text = product.graphexport(verb, path, "--top", "100").stdout
                if verb == "check":
                    text = text.partition("\n\n")[2]  # the rest tells of the program's file
                self.assert_has_text(text, f"{path.name}, {verb}")


class LegibilityTest(PageCase):
    def test_no_two_cells_of_a_table_run_together(self):
        self.show(product.fixture("llama"))
        box = "((r) => (r.selectNodeContents(c), r.getBoundingClientRect()))(new Range())"
        for width in (1440, 700):
            self.resize(width, 900)
            script = f"[...e.querySelectorAll('.number')].map((c) => {box}).filter((b) => b.width)"
            rows = self.page.each(".listing tr", f"{script}.map((b) => [b.left, b.right])")
            gaps = [right[0] - left[1] for row in rows for left, right in zip(row, row[1:])]
            self.assertGreater(min(gaps), 11)

    def test_no_line_ends_between_a_figure_and_its_unit(self):
        self.show(product.fixture("llama"))
        script = """[...e.textContent.matchAll(/\\d [num]s\\b/g)].map(({ index }) => {
            const walker = document.createTreeWalker(e, NodeFilter.SHOW_TEXT), range = new Range();
            for (let start = 0, node; (node = walker.nextNode()); start += node.length) {
                if (start <= index) range.setStart(node, Math.min(index - start, node.length));
                if (start < index + 4) range.setEnd(node, Math.min(index + 4 - start, node.length));
            }
            return range.getBoundingClientRect().height;
        })"""
        for width in range(400, 480, 10):
            self.resize(width, 900)
            heights = [own for line in self.page.each("#summary dd", script) for own in line]
            self.assertLess(max(heights), 25)

    def test_a_column_that_only_hidden_rows_have_appears_with_them(self):
        self.show(product.fixture("llama"))
        shown = "[data-key=kernels] th", "e.offsetWidth > 0 && e.textContent"
        self.assertNotIn("bandwidth", self.page.each(*shown))
        self.page.click("[data-key=kernels] .more")
        self.assertIn("bandwidth", self.page.each(*shown))

    def test_a_frame_of_a_call_stack_is_told_from_a_scope_of_its_name(self):
        self.show(product.fixture("train"))
        self.assertIn("_engine_run_backward | a caller on the host", self.boxes())

    def test_an_import_is_named_once(self):
        path = self.folder / "imported.sqlite"
        kineto = product.TESTS / "fixtures" / "decode.kineto.json.gz"
        self.assertEqual(product.graphexport("import", kineto, "-o", path).returncode, 0)
        self.show(path)
        self.assertEqual(self.page.text(".heading").count("imported.sqlite"), 1)


class MistakesTest(PageCase):
    def find(self, text):
        index = [text in entry for entry in self.page.texts("#findings .entries > li")].index(True)
        self.page.click(f"#findings .entries > li:nth-child({index + 1}) button")

    def test_each_finding_shows_all_of_its_nodes(self):
        self.resize(1440, 800)
        self.show(recorded("mistakes"))
        for text, names in [
            ("5 eager runs after a failed capture", 5 * ["scale"]),
            ("host_round_trip:", ["memcpy DtoH", "memcpy HtoD"]),
            ("cast_round_trip:", ["convert_unary<float, __half>", "convert_unary<__half, float>"]),
            ("cast_heavy:", 8 * ["convert_unary<float, __half>"]),
        ]:
            self.find(text)
            self.assertEqual(self.group(), names)
            self.assertIn(True, self.in_sight("#graph .box.selected"))
        for text, path in [("never closed", "never_closed"), ("no open range", "step")]:
            self.find(text)
            self.assertEqual(self.selection(), path)

    def test_all_ten_findings_are_there_without_scrolling_a_box(self):
        self.show(recorded("mistakes"))
        self.assertEqual(
            self.page.each("#findings .entries > li", "e.offsetHeight > 0"), 10 * [True]
        )
        self.assertEqual(
            self.page.each("#findings .entries", "e.scrollHeight - e.clientHeight"), [0]
        )


class RecordingTest(PageCase):
    def test_a_large_eager_graph_opens_on_boxes_that_can_be_read(self):
        for path in (product.fixture("train"), recorded("torch_train"), recorded("hf_generate")):
            self.page.open(self.export(path), "#graph=0")
            self.page.click("header nav button", "Kernels")
            self.assertIn(True, self.in_sight("#graph .box"), path)
            (scale,) = self.page.each("#graph svg", "e.getScreenCTM().a")
            self.assertGreater(11 * scale, 10)

    def test_a_main_kind_that_has_little_of_the_work_is_warned_of(self):
        self.show(recorded("batch_sizes"))
        self.assertRegex(self.page.text("#warnings li"), r"^this kind of step has only 1\.\d% ")

    def test_a_scope_that_was_also_captured_has_the_mean_of_its_kernel(self):
        self.page.open(self.export(recorded("source")), "#graph=0")
        self.page.click("#graph .cluster", "two", across=0.3, down=0.1)
        facts = self.facts()
        self.assertEqual(facts["Mean"], "863 ns")
        self.assertEqual(facts["Runs"], "2, 1 only captured, in no steady step")

    def test_real_pc_samples_give_the_hot_line_its_stalls_and_its_caller(self):
        self.show(product.fixture("pc-samples"))
        self.page.click("#table tr.row", "planted")
        place, stalls = self.page.texts("#details .hot p")[:2]
        self.assertEqual(place, "99.7% /graphagent/helpers.cuh:3")
        self.assertEqual(stalls, "short_scoreboard 41.0% · mio_throttle 37.3% · wait 13.6%")
        marked = [line.split()[:2] for line in self.page.texts("#details .sampled")]
        self.assertEqual(marked, [["99.7%", "14"]])

    def test_the_example_opens_on_its_graph_with_its_two_branches(self):
        self.show(recorded("example"))
        self.assertEqual(self.page.text("#details h2"), "graph 1: decode")
        self.assertEqual((self.facts()["Holds"], self.facts()["Runs"]), ("19 kernels", "20"))
        self.assertEqual(self.page.evaluate("timeline.step.work.length"), 22)

        self.page.click("#graph .box", "layer 0 … layer 1", times=2)
        self.assertEqual(len(self.boxes()), 8)
        self.assertEqual(len(set(self.page.each("#graph .box", "e.getBoundingClientRect().y"))), 5)
