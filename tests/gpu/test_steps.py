"""The steps that `record` stores for real programs, in every mode and however the run ends."""

import unittest

import gpu

MAIN_KIND = "select count(*), avg(wall_ns) from steps where steady and kind_number = 1"


class Steps(unittest.TestCase):
    def main_kind(self, name, faults=(), options=()):
        return gpu.replayed(name, faults, options=options).trace.rows(MAIN_KIND)[0]

    def token_ns(self, name, graph_sql, count):
        """The mean time between the last replays of a graph that each token replays once."""
        sql = f"select start_ns from launches where graph_id = ({graph_sql}) order by id"
        starts = gpu.replayed(name).trace.column(sql)[-count:]
        return (starts[-1] - starts[0]) / (len(starts) - 1)

    def assert_near(self, value, truth):
        self.assertAlmostEqual(value, truth, delta=0.05 * truth)

    def test_an_engines_tokens_are_its_steps_in_any_mode(self):
        graph = "select id from graphs order by launch_count desc, id limit 1"
        for name, tokens in ("llama_cpp", 14), ("mlx", 10), ("decode", 99):
            truth_ns = self.token_ns(name, graph, tokens)
            for mode in "full", "sample:10":
                with self.subTest(f"{name} {mode}"):
                    count, wall_ns = self.main_kind(name, options=["--mode", mode])
                    self.assertEqual(count, tokens)
                    self.assert_near(wall_ns, truth_ns)

    def test_replays_that_are_timed_as_a_whole_make_the_same_steps(self):
        whole = self.main_kind("replays_whole", options=["--mode", "graph"])
        self.assertEqual(whole[0], self.main_kind("replays")[0])

    def test_a_killed_run_has_the_steps_that_it_finished(self):
        whole = self.main_kind("llama_cpp")
        faults = [f"stop-at={len(gpu.dump('llama_cpp'))}", "sleep=1500", "die=kill"]
        count, wall_ns = self.main_kind("llama_cpp", faults)
        self.assertIn(count, (whole[0] - 1, whole[0]))
        self.assert_near(wall_ns, whole[1])

    def test_a_trace_that_met_its_size_limit_has_its_last_steps(self):
        whole = self.main_kind("decode")
        run = gpu.replayed("decode", options=["--max-size", "1M"])
        self.assertIn("runs_dropped", run.trace.diagnostics())
        ((count, wall_ns),) = run.trace.rows(
            "select count(*), avg(wall_ns) from steps where steady"
        )
        replays = run.trace.value("select count(*) from launches")
        self.assertTrue(replays - 2 <= count <= replays, (count, replays))
        self.assert_near(wall_ns, whole[1])
