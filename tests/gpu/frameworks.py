"""What must hold for the trace of every framework's program."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import gpu
import product

COUNTER = {"CUDA_INJECTION64_PATH": product.PROGRAMS / "libcounter.so"}
# What `record --torch` sets. A recording is made without `record`, so it needs them spelled out.
TORCH_HOOK = {"PYTHONPATH": product.PREFIX / "share/graphagent/python", "GRAPHAGENT_TORCH": 1}
KERNELS = """select path, name, op, category, count from nodes join node_stats on node_id = id
             where kind = 'kernel'"""


def side_by_side(*calls):
    """The results of the calls. Programs spend most of their time starting, so they overlap."""
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


def counted(program):
    """Runs the program with the counter in the agent's place. None with no GPU."""
    return gpu.plain(program, env=COUNTER) if gpu.LIVE else None


def traced_with_hook(name, program, recorded=True, env=None, options=()):
    env = {**(env or {}), **(TORCH_HOOK if gpu.MODE == "record" else {})}
    return gpu.traced(name, program, env=env, options=["--torch", *options], recorded=recorded)


def kernel_runs(trace, where="1"):
    sql = "select count(*) from executions join nodes on nodes.id = node_id where kind = 'kernel'"
    return trace.value(f"{sql} and {where}")


def subtree(trace, path):
    """How many nodes of each relative path, kind and name lie under a scope of graph 0."""
    sql = "select path || '/', kind, name from nodes where graph_id = 0"
    return Counter(
        (where[len(path) :], kind, name)
        for where, kind, name in trace.rows(sql)
        if where.startswith(f"{path}/")
    )


def kernel_ops(trace, path, graph_id=0):
    """The ops of the kernels directly under a scope."""
    sql = "select op from nodes where kind = 'kernel' and path = ? and graph_id = ?"
    return set(trace.column(sql, path, graph_id))


class Checks:
    """Mixed into a TestCase that sets `traced` and `counted` to two runs of one program."""

    maxDiff = None

    def test_the_trace_is_complete(self):
        self.assertEqual(self.traced.status, 0, self.traced.stderr)
        self.assertEqual(int(self.traced.trace.meta()["complete"]), 1)

    def test_no_operation_is_unplaced_or_lost(self):
        trace = self.traced.trace
        self.assertGreater(kernel_runs(trace), 0)
        self.assertEqual(trace.diagnostics("loss"), {})
        self.assertEqual(trace.column("select name from nodes where path like '(unplaced)%'"), [])

    def test_ranges_are_balanced(self):
        self.assertEqual(self.traced.trace.diagnostics("warning"), {})

    def test_each_launched_kernel_is_timed(self):
        trace = self.traced.trace
        self.assertEqual(trace.value(f"select sum(count) from ({KERNELS})"), kernel_runs(trace))
        self.assertEqual(kernel_runs(trace, "duration_ns >= 300"), kernel_runs(trace))

    @gpu.live_only
    def test_the_kernel_count_equals_an_independent_one(self):
        counts = re.findall(r"counter: (\d+) kernels", self.counted.stderr)
        self.assertTrue(counts, self.counted.stderr)
        self.assertEqual(sum(map(kernel_runs, self.traced.traces)), sum(map(int, counts)))

    @gpu.live_only
    def test_the_output_is_unchanged(self):
        self.assertEqual(self.traced.facts, self.counted.facts)

    def assert_long_phase_adds_no_nodes(self, name):
        """For the phases of torch_common.run_phases."""
        trace = self.traced.trace
        short, long = subtree(trace, f"{name}/short"), subtree(trace, f"{name}/long")
        self.assertTrue({"kernel", "graph_launch"} & {kind for _, kind, _ in short}, short)
        self.assertEqual(long, short)
        sql = "select count from nodes join node_stats on node_id = id where path = ?"
        steps = [trace.value(sql, f"{name}/{phase}") for phase in ("short", "long")]
        self.assertEqual(steps[1], 10 * steps[0])


class UnannotatedChecks(Checks):
    """For `program`, which has no range of its own and takes its number of steps."""

    STEPS = 4

    @classmethod
    def setUpClass(cls):
        short, long = ([cls.program, steps] for steps in (cls.STEPS, 10 * cls.STEPS))
        name = cls.program.removesuffix(".py")
        cls.traced, cls.longer, cls.counted = side_by_side(
            lambda: gpu.traced(name, short),
            lambda: gpu.traced(f"{name}_long", long),
            lambda: counted(short),
        )

    def test_ten_times_the_steps_add_no_nodes(self):
        sql = "select graph_id, path, kind, name from nodes"
        short, long = self.traced.trace, self.longer.trace
        self.assertEqual(Counter(long.rows(sql)), Counter(short.rows(sql)))
        self.assertGreater(kernel_runs(long), 5 * kernel_runs(short))

    def runs_by_graph(self, kernel):
        sql = """select graph_id, sum(count) from nodes join node_stats on node_id = id
                 where kind = 'kernel' and name glob ? group by graph_id"""
        return dict(self.traced.trace.rows(sql, kernel))
