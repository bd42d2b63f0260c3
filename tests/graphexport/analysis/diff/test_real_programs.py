"""graphexport diff on pairs of real traces, each with a change that was planted in the program."""

import re

from product import fixture
from runs import DiffCase

PAIRS = (
    ("llama-no-overlap", "llama"),
    ("llama", "llama-eager"),
    ("mlx", "mlx-upcast"),
    ("generate", "generate-upcast"),
    ("server", "server-other-mix"),
    ("server-ranges", "server-ranges-slow-host"),
    ("server-ranges", "server-ranges-copy"),
)


class RealPrograms(DiffCase):
    def both_ways(self, before, after):
        """(sign of the effects, report) for the pair and for its reverse, under a limit of 5%."""
        return [
            (sign, self.report("diff", *map(fixture, names), "--max-slowdown", 5)[1])
            for sign, names in ((1, (before, after)), (-1, (after, before)))
        ]

    def assert_near(self, found, truth, part=0.05):
        self.assertAlmostEqual(found, truth, delta=part * abs(truth))

    def first_listed(self, status, *names):
        """The first change in the text, whichever table holds it."""
        text = self.text(status, "diff", *map(fixture, names))
        self.assertRegex(text, r"\AWall time ")
        return re.search(r"effect .*change\n(.*)", text)[1]

    def test_the_ops_that_moved_the_busy_time_have_the_times_of_their_reports(self):
        paths = fixture("gpt2-torch"), fixture("gpt2-torch-bf16")
        rows = re.search(r"GPU busy.*\n((?:    .*\n)*)", self.text(1, "diff", *paths))[1]
        rows = re.findall(r"(\w+) +([\d.]+) ms +([\d.]+) ms", rows)
        self.assertEqual({op for op, *_ in rows}, {"Matmul", "Attention"})
        for side, path in enumerate(paths):
            ops = {row["name"]: row["gpu_ns"] for row in self.report("report", path)[1]["ops"]}
            for op, *times_ms in rows:
                self.assert_near(float(times_ms[side]) * 1e6, ops[op], 0.005)

    def test_programmatic_launch_is_one_change_and_a_speed_up(self):
        for sign, report in self.both_ways("llama-no-overlap", "llama"):
            (change,) = report["changes"]
            words = "now programmatic" if sign > 0 else "no longer programmatic"
            self.assertEqual((change["kind"], change["detail"]), ("edge_changed", words))
            self.assert_near(change["effect_ns"], -sign * 100_000, 0.2)  # 1.17 ms to 1.07 ms
            slow, fast = (report["wall_ns"][side] for side in ("before", "after")[::sign])
            self.assertAlmostEqual(1 - fast / slow, 0.10, delta=0.015)
            self.assertEqual(report["too_slow"], sign < 0)

    def test_graphs_off_is_one_change_that_costs_the_hosts_launches(self):
        for sign, report in self.both_ways("llama", "llama-eager"):
            (change,) = report["changes"]
            modes = ("replayed", "eager")[::sign]
            self.assertEqual(change["text"], "the step is {} in A, but {} in B".format(*modes))
            self.assert_near(change["effect_ns"], sign * 850_000, 0.2)
            self.assertEqual(report["idle"][0]["cause"], "launch")
            self.assertEqual(report["too_slow"], sign > 0)

    def test_mlx_has_five_more_casts_though_its_graphs_are_cut_elsewhere(self):
        for sign, report in self.both_ways("mlx", "mlx-upcast"):
            verb = "added" if sign > 0 else "removed"
            self.assertEqual(report["changes"][0]["text"], f"{verb} 5 AsType")
            self.assertIn("layer 5/", report["changes"][0]["scope"])
            casts = report["operations_by_op"]["AsType"]
            self.assertEqual(casts["after"] - casts["before"], sign * 5)
            token = report["kinds"][0]["name"]
            kinds = {change["kind"] for change in report["changes"] if change["step"] == token}
            self.assertEqual(kinds, {verb, "replaced"})
            self.assertEqual(
                report["widening"] and report["widening"]["dtype"], "float32" if sign > 0 else None
            )

    def test_a_compiled_layer_in_float32_is_found_among_renumbered_kernels(self):
        for sign, report in self.both_ways("generate", "generate-upcast"):
            verb = "added" if sign > 0 else "removed"
            self.assertEqual(report["changes"][0]["text"], f"{verb} 1 AsType")
            self.assertIn("layer 2/", report["changes"][0]["scope"])
            busy = report["busy_ns"]
            self.assert_near(busy["after"] - busy["before"], sign * 26_000, 0.2)
            details = [change["detail"] for change in report["changes"]]
            self.assertEqual([text for text in details if "add_copy_" in text], [])
            if sign > 0:
                self.assertRegex(report["widening"]["scope"], r"layers\.2\.mlp\.down_proj$")

    def test_another_traffic_mix_is_no_change(self):
        for _, report in self.both_ways("server", "server-other-mix"):
            self.assertEqual((report["changes"], report["times"], report["idle"]), ([], [], []))
            self.assertEqual((len(report["kinds"]), report["too_slow"]), (3, False))
            for kind in report["kinds"]:
                self.assert_near(kind["busy_ns"]["after"], kind["busy_ns"]["before"], 0.02)

    def test_more_host_work_fails_the_limit_in_every_kind(self):
        for sign, report in self.both_ways("server-ranges", "server-ranges-slow-host"):
            self.assertEqual((report["changes"], report["idle"][0]["cause"]), ([], "host"))
            self.assert_near(report["idle"][0]["effect_ns"], sign * 600_000, 0.2)
            self.assertEqual([kind["too_slow"] for kind in report["kinds"]], [sign > 0] * 3)
        first = self.first_listed(0, "server-ranges", "server-ranges-slow-host")
        self.assertIn("more idle time for host", first)

    def test_one_more_copy_is_the_long_one(self):
        attention = "layers.2/layers.2.self_attn.attn"
        for sign, report in self.both_ways("server-ranges", "server-ranges-copy"):
            text = "added 1 Copy" if sign > 0 else "removed 1 Copy"
            self.assertEqual(
                [(change["text"], change["scope"]) for change in report["changes"]],
                [(text, f"step/bs={size}/Model/{attention}") for size in (64, 8, 1)],
            )
            self.assert_near(report["changes"][0]["effect_ns"], sign * 182_000, 0.01)
        self.assertRegex(self.first_listed(1, "server-ranges", "server-ranges-copy"), r"\+182 us")

    def test_a_trace_with_impossible_times_gives_no_kernels_change_of_time(self):
        report = self.report("diff", fixture("llama"), fixture("llama-sampled-0.1.0"))[1]
        self.assertEqual((report["changes"], report["times"]), ([], []))

    def test_a_gate_does_not_pass_on_impossible_times(self):
        paths = fixture("llama"), fixture("llama-sampled-0.1.0")
        for pair in paths, paths[::-1]:
            self.assert_refused("times that cannot be true", "diff", *pair, "--max-slowdown", 5)

    def test_no_trace_differs_from_itself_or_from_its_report(self):
        for name in sorted({name for pair in PAIRS for name in pair} | {"train", "flax"}):
            with self.subTest(name):
                status, diff = self.report("diff", *[fixture(name)] * 2, "--max-slowdown", 0)
                self.assertEqual((status, diff["times"], diff["idle"]), (0, [], []))
                self.assertEqual(diff["before"]["unpaired_kinds"], [])
                step = self.report("report", fixture(name))[1]["step"]
                for key in ("wall_ns", "median_wall_ns", "busy_ns"):
                    self.assertEqual((diff[key]["before"], diff[key]["after"]), (step[key],) * 2)
