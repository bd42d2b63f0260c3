"""--counters against traffic that is known beforehand. The cases need a user who may read them."""

import re
import unittest

import gpu

EXCLUSIVE = True  # the counters are the whole device's, and serve one process at a time
MIB = 1 << 20
BLURRED_NS = 2 * 1250  # a shorter kernel is marked if it shares a sample, as 4 MiB are on an H200
WIDTH, FFN_WIDTH, KV_WIDTH, VOCABULARY, LAYERS = 2048, 8192, 512, 32000, 16
PROJECTIONS = {
    **dict.fromkeys(["q_proj", "o_proj"], WIDTH * WIDTH),
    **dict.fromkeys(["k_proj", "v_proj"], WIDTH * KV_WIDTH),
    **dict.fromkeys(["gate_proj", "up_proj", "down_proj"], WIDTH * FFN_WIDTH),
}
SAMPLED = "node_counters join nodes on id = node_id"


def sampled(name, program):
    run = gpu.traced(name, program, options=["--counters"], recorded=False)
    if "NVreg_RestrictProfilingToAdminUsers" in run.stderr:
        raise unittest.SkipTest("needs the privilege to read the GPU's counters")
    assert run.status == 0 and "counters_unavailable" not in run.trace.diagnostics(), run.stderr
    assert not run.trace.diagnostics("loss"), run.trace.diagnostics("loss")
    return run


class KnownBytes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.trace = sampled("known_bytes", ["known_bytes", 1000, 1000, 400]).trace

    def values(self, column, path):
        """Of the eager kernel and of the replayed one."""
        sql = f"select {column} from {SAMPLED} where path glob ? order by graph_id"
        values = self.trace.column(sql, f"*{path}")
        self.assertEqual(len(values), 2, path)
        return values

    def test_each_read_has_its_own_bytes(self):
        sql = f"""select path, dram_read_bytes, shared, node_counters.duration_ns from {SAMPLED}
                  where path glob '*layer*read*'"""
        rows = self.trace.rows(sql)
        self.assertEqual(len(rows), 2 * 4 * 4)
        for path, read_bytes, shared, duration_ns in rows:
            expected = int(re.search(r"read (\d+) MiB", path)[1]) * MIB
            self.assertAlmostEqual(read_bytes / expected, 1, delta=0.05, msg=path)
            if duration_ns >= BLURRED_NS:
                self.assertEqual(shared, 0, path)

    def test_a_kernel_longer_than_the_first_windows_gets_a_longer_one(self):
        sql = f"select dram_read_bytes from {SAMPLED} where path = 'read 12 GiB'"
        self.assertAlmostEqual(self.trace.value(sql) / (12 * 1024 * MIB), 1, delta=0.05)

    def test_a_write_is_counted_but_for_what_the_cache_holds_back(self):
        for write_bytes in self.values("dram_write_bytes", "write 512 MiB"):
            self.assertAlmostEqual(write_bytes / (512 * MIB), 0.93, delta=0.08)

    def test_activity_follows_the_grid_and_the_instructions(self):
        for sm_active in self.values("sm_active", "quarter of the SMs"):
            self.assertAlmostEqual(sm_active, 0.25, delta=0.03)
        self.assertLess(max(self.values("tensor_active", "quarter of the SMs")), 0.01)
        self.assertGreater(min(self.values("tensor_active", "tensor cores")), 0.3)

    def test_concurrent_kernels_are_marked_and_their_sum_is_right(self):
        for path in "read 48 MiB", "read 40 MiB":
            self.assertEqual(self.values("shared", path), [1, 1])
        columns = [self.values("dram_read_bytes", f"read {mib} MiB") for mib in (48, 40)]
        for pair in zip(*columns):
            self.assertAlmostEqual(sum(pair) / (88 * MIB), 1, delta=0.05)


class ShortProgram(unittest.TestCase):
    def test_twenty_replays_are_sampled_and_the_exit_is_clean(self):
        trace = sampled("known_bytes_short", ["known_bytes", 5, 20]).trace
        self.assertEqual(int(trace.meta()["complete"]), 1)
        self.assertEqual(trace.value(f"select count(*) from {SAMPLED} where graph_id = 1"), 26)


class Frameworks(unittest.TestCase):
    def projections(self, trace):
        sql = f"""select path, sum(dram_read_bytes) from {SAMPLED}
                  where graph_id = 1 and path glob '*_proj' group by path"""
        return trace.rows(sql)

    def test_each_projection_of_a_decode_step_reads_its_weights(self):
        rows = self.projections(sampled("decode_counters", ["decode.py"]).trace)
        self.assertEqual(len(rows), LAYERS * len(PROJECTIONS))
        for path, read_bytes in rows:
            weight_bytes = 2 * PROJECTIONS[path.rpartition(".")[2]]
            self.assertAlmostEqual(read_bytes / weight_bytes, 1, delta=0.05, msg=path)

    def test_so_does_each_of_the_80_of_a_step_with_fused_qkv(self):
        run = sampled("decode_fused", ["decode_fused.py"])
        rows = self.projections(run.trace)
        self.assertEqual(len(rows), 80)
        for path, read_bytes in rows:
            weight_bytes = run.facts[path.rpartition("/")[2]]
            self.assertAlmostEqual(read_bytes / weight_bytes, 1, delta=0.05, msg=path)

    def test_a_jax_step_reads_its_weights(self):
        run = sampled("jax_weights", ["jax_weights.py"])
        sql = f"select sum(dram_read_bytes * count) from {SAMPLED} join node_stats using (node_id)"
        expected = run.facts["weight_bytes"] * run.facts["steps"]
        self.assertAlmostEqual(run.trace.value(sql) / expected, 1, delta=0.1)


class Refusals(unittest.TestCase):
    def test_with_pc_sampling_the_trace_is_whole(self):
        options = ["--counters", "--pc-sampling"]
        run = gpu.traced("both", ["known_bytes", 2, 8], options=options, recorded=False)
        self.assertEqual(run.stderr.count("without hardware counters"), 1, run.stderr)
        self.assertEqual(run.trace.value("select count(duration_ns) from launches"), 8)
