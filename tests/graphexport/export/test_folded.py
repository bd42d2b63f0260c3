# tier: interop
"""--folded, and what flamegraph.pl draws from it."""

import re
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from exports import HOSTILE_NAMES, Case, decoder, named
from product import Trace
from synthetic import Builder, edge

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
REPLAY = "step;replay of decode"


class Stacks(Case):
    def stacks(self, *options):
        lines = self.export(self.db, "--folded", *options).splitlines()
        return [(stack, int(ns)) for stack, ns in (line.rsplit(" ", 1) for line in lines)]

    def test_replayed_work_lies_under_its_launch_and_its_capture_time_scopes(self):
        decoder().write(self.db)
        self.assertEqual(
            self.stacks(),
            [
                ("step;memcpy HtoD", 300),
                (f"{REPLAY};embed", 120),
                (f"{REPLAY};layer_0;mlp;down", 600),
                (f"{REPLAY};layer_0;mlp;up", 2100),
                (f"{REPLAY};layer_0;rms<float>", 300),
                (f"{REPLAY};layer_1;mlp;down", 600),
                (f"{REPLAY};layer_1;mlp;up", 2700),
                (f"{REPLAY};layer_1;rms<float>", 300),
            ],
        )

    def test_the_shared_options_select_and_sum(self):
        decoder().write(self.db)
        self.assertEqual(self.stacks("--graph", "0"), [("step;memcpy HtoD", 300)])
        self.assertEqual(self.stacks("--scope", "step", "--depth", "1"), [("step", 7020)])
        self.assertEqual(self.stacks("--step", "step", "--depth", "1"), [("step", 2340)])
        self.assertEqual(
            self.stacks("--scope", "layer 1/mlp", "--labels", "op"),
            [(f"{REPLAY};layer_1;mlp;Matmul", 3300)],
        )

    def test_a_graph_launched_from_two_places_lies_under_each(self):
        trace = Builder()
        graph, main = trace.graph("g"), trace.eager.scope("main")
        kernel, warm, loop = graph.kernel("k"), main.scope("warm"), main.scope("loop")
        for scope in (warm, loop, loop, loop):
            trace.replay(graph, {kernel: 100}, under=scope)
        trace.write(self.db)
        both = [("main;loop;replay of g;k", 300), ("main;warm;replay of g;k", 100)]
        self.assertEqual((self.stacks(), self.stderr), (both, ""))
        self.assertEqual(self.stacks("--scope", "loop"), [("main;loop;replay of g;k", 300)])

    def test_a_kind_gives_its_mean_step_with_each_nanosecond_charged_once(self):
        trace = Builder()
        graph, prefill, decode = trace.graph("g"), *map(trace.eager.scope, ("prefill", "decode"))
        first, early, long = graph.kernel("first"), graph.kernel("early"), prefill.kernel("long")
        edge(first, early, programmatic=1)
        for scope in [prefill, *[decode] * 9] * 3:
            with trace.running(scope):
                if scope is prefill:
                    trace.execute(long, 700)
                else:
                    trace.replay(graph, {first: (0, 100), early: (20, 130)}, under=scope)
        trace.write(self.db)
        self.assertEqual(self.stacks("--kind", "prefill"), [("prefill;long", 700)])
        self.assertEqual(
            self.stacks("--kind", "1"),
            [("decode;replay of g;early", 50), ("decode;replay of g;first", 100)],
        )

    def test_sampled_work_is_scaled_up_and_whole_replays_count_once(self):
        trace = Builder(mode="sample:4")
        sampled, whole = trace.graph("sampled"), trace.graph("whole")
        trace.replay(sampled, {sampled.kernel("k"): 100})
        for _ in range(3):
            trace.replay(sampled)
        trace.replay(whole, whole_ns=70)
        trace.write(self.db)
        self.assertEqual(self.stacks(), [("replay of sampled;k", 400), ("replay of whole", 70)])
        self.assertIn("estimated", self.stderr)

    def test_a_scope_does_not_repeat_its_parents_name(self):
        trace = Builder()
        scope = trace.eager
        for name in ("net", "net.layers", "net.layers.3", "net.layers.3.mlp", "net.layers.3.mlp2"):
            scope = scope.scope(name)
        trace.execute(scope.kernel("k"), 10)
        trace.write(self.db)
        self.assertEqual(self.stacks(), [("net;layers;net.layers.3;mlp;net.layers.3.mlp2;k", 10)])

    def test_a_kernel_has_its_source_line_unless_operations_are_merged(self):
        trace = Builder()
        trace.execute(trace.eager.kernel("a", op="Norm", file="/src/a;b.cu", line=42), 10)
        trace.execute(trace.eager.kernel("b", op="Norm"), 20)
        trace.write(self.db)
        self.assertEqual(self.stacks(), [("a (a,b.cu:42)", 10), ("b", 20)])
        self.assertEqual(self.stacks("--labels", "op"), [("Norm", 30)])

    def test_a_recording_adds_up_to_its_executions(self):
        self.play("torch_train")
        total_ns = Trace(self.db).value("select sum(duration_ns) from executions")
        self.assertEqual(sum(ns for _, ns in self.stacks()), total_ns)


@unittest.skipUnless(FLAMEGRAPH.exists(), "needs flamegraph.pl, from libdevel-nytprof-perl")
class FlameGraph(Case):
    def boxes(self, *options):
        """The weight of each box, by its name."""
        drawn = subprocess.run(
            ["perl", FLAMEGRAPH, "--countname", "ns"], capture_output=True, check=True,
            input=self.export(self.db, "--folded", *options).encode(),
        )  # fmt: skip
        self.assertEqual(drawn.stderr, b"")
        titles = ElementTree.fromstring(drawn.stdout).findall(".//{*}title")
        found = (re.fullmatch(r"(.*) \(([\d,]+) ns, .*%\)", title.text) for title in titles)
        return {match[1]: int(match[2].replace(",", "")) for match in found}

    def test_a_layers_number_is_not_taken_for_a_weight(self):
        decoder().write(self.db)
        self.assertEqual(
            self.boxes("--graph", "1", "--depth", "1"),
            {
                "all": 6720, "step": 6720, "replay of decode": 6720, "embed": 120,
                "layer_0": 3000, "layer_1": 3600,
            },
        )  # fmt: skip

    def test_hostile_names_are_one_box_each(self):
        named(HOSTILE_NAMES).write(self.db)
        boxes = self.boxes("--depth", "1")
        self.assertEqual(boxes.pop("all"), 70)
        self.assertEqual(list(boxes.values()), [10] * 7)
        self.assertLessEqual({"(/script)", "層 🙂", "back\\slash, semicolon"}, set(boxes))
