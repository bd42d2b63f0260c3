"""diff and check on the recordings of real runs. test_same_program.py has diff on live ones."""

import functools
import json
import unittest

import gpu
import product

LAYER = "decode/model/model.layers.5"


@functools.cache
def trace(name, *options):
    return gpu.replayed(name, options=options).trace.path


def report(*arguments):
    result = product.graphexport(*arguments, "--json")
    return result.returncode, json.loads(result.stdout)


class PlantedCasts(unittest.TestCase):
    def test_the_first_finding_names_the_op_the_layer_and_the_count(self):
        result = product.graphexport("diff", trace("decode"), trace("decode_casts"))
        first_finding = result.stdout.split("first\n")[1].splitlines()[1]
        self.assertEqual(result.returncode, 1)
        self.assertTrue(first_finding.endswith(f"  added 6 AsType in {LAYER}"), result.stdout)

    def test_nothing_else_differs_though_one_run_is_five_times_as_long(self):
        diff = report("diff", trace("decode"), trace("decode_casts"))[1]
        for side, replays in (("before", 100), ("after", 20)):
            self.assertIn(diff[side]["step"]["count"], (replays - 1, replays))  # one may warm up
        self.assertEqual([change["text"] for change in diff["changes"]], ["added 6 AsType"])
        self.assertEqual(diff["edges"], {"added": 7, "removed": 1})

    def test_the_eager_steps_show_the_same_casts(self):
        diff = report("diff", trace("decode_casts"), trace("decode"), "--step", "eager/step")[1]
        self.assertEqual(
            [(change["text"], change["scope"]) for change in diff["changes"]],
            [("removed 6 AsType", "eager/step/model/model.layers.5")],
        )

    def test_grep_counts_the_casts_in_the_picture_of_one_step(self):
        for name, casts in (("decode", 0), ("decode_casts", 6)):
            picture = product.graphexport(trace(name), "--dot", "--labels", "op", "--one-step")
            lines = picture.stdout.splitlines()
            self.assertEqual(sum('label ="AsType"' in line for line in lines), casts)
            self.assertGreater(sum('label ="Matmul"' in line for line in lines), 0)

    def test_check_calls_them_round_trips(self):
        findings = report("check", trace("decode_casts"))[1]["findings"]
        self.assertEqual(
            [(item["code"], item["scope"], item["count"]) for item in findings],
            [("cast_round_trip", LAYER, 3)],
        )


class NothingChanged(unittest.TestCase):
    def assert_passes(self, *arguments):
        result = product.graphexport(*arguments)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_a_healthy_capture_with_its_eager_warm_up_passes_check(self):
        self.assert_passes("check", trace("decode"), "--require-graph", "model")
        self.assert_passes("check", trace("example"), "--require-graph", "layer *")

    def test_short_and_long_runs_of_unannotated_programs_are_the_same(self):
        for name in ("cupy_steps", "jax_steps", "triton_steps"):
            self.assert_passes("diff", trace(name), trace(f"{name}_long"))

    def test_the_recording_mode_does_not_change_the_structure(self):
        for mode in ("sample:5", "graph"):
            self.assert_passes("diff", trace("example"), trace("example", "--mode", mode))

    def test_a_graph_has_the_work_of_the_eager_step_that_it_was_captured_from(self):
        diff = report("diff", trace("decode"), trace("decode"), "--step-b", "eager/step")[1]
        self.assertEqual(
            [change["text"] for change in diff["changes"]],
            ["the step is replayed in A, but eager in B"],
        )
