"""--stacks leads from a node to the host lines that launched or captured it."""

import unittest

import gpu

CALLERS = """
with recursive chain(id, depth) as (
    select node_id, 0 from kernels where symbol = ?
    union all
    select src, depth + 1 from edges join chain on dst = id where kind = 'calls')
select function, file, line from chain join call_sites on node_id = id order by depth
"""
SYNCS = """
select c.line, s.count, s.host_ns from nodes n
join node_stats s on s.node_id = n.id
join edges e on e.dst = n.id and e.kind = 'calls'
join call_sites c on c.node_id = e.src
where n.name = 'stream sync' and c.file like ? order by c.line
"""


@gpu.live_only
class Stacks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.traced = gpu.traced("stacks", ["stacks"], options=["--stacks"], recorded=False)

    def callers(self, symbol):
        rows = self.traced.trace.rows(CALLERS, symbol)
        for _, file, _ in rows:
            self.assertRegex(str(file), r"/stacks\.cu$", rows)
        return [(function.split("(")[0], line) for function, _, line in rows]

    def test_an_eager_kernel_has_its_callers_with_the_inlined_one(self):
        facts = self.traced.facts
        (attend, attend_line), *outer = self.callers("eager_kernel")
        self.assertEqual((attend.split("::")[-1], attend_line), ("attend", facts["attend"]))
        self.assertEqual(outer, [("model::step", facts["step"]), ("main", facts["main"])])

    def test_a_captured_kernel_has_the_callers_of_its_capture(self):
        capture, main = self.callers("captured_kernel")
        self.assertEqual(capture, ("model::capture", self.traced.facts["capture"]))
        self.assertEqual(main[0], "main")

    def test_a_hundred_launches_give_one_edge_for_each_node(self):
        sql = """select n.kind, count(*) from edges e join nodes n on n.id = e.dst
                 where e.kind = 'calls' and n.kind in ('kernel', 'memset') group by 1"""
        self.assertEqual(self.traced.trace.rows(sql), [("kernel", 2), ("memset", 1)])

    def test_equal_syncs_keep_their_own_lines(self):
        found = [row[:2] for row in self.traced.trace.rows(SYNCS, "%/stacks.cu")]
        self.assertEqual(found, [(line, 1) for line in self.traced.facts["syncs"]])


@gpu.live_only
class PythonStacks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.traced = gpu.traced(
            "torch_waits", ["torch_waits.py"], options=["--torch", "--stacks"], recorded=False
        )

    def test_the_wait_is_charged_to_the_line_that_waited(self):
        facts, rows = self.traced.facts, self.traced.trace.rows(SYNCS, "%/torch_waits.py")
        expected = [(facts["upload"], facts["steps"]), (facts["item"], facts["steps"])]
        self.assertEqual([row[:2] for row in rows], expected)
        (*_, upload_ns), (*_, item_ns) = rows
        self.assertGreater(item_ns, 5 * upload_ns)

    def test_no_caller_is_the_hook(self):
        files = self.traced.trace.column("select distinct file from call_sites")
        self.assertTrue([file for file in files if str(file).endswith("/torch_common.py")], files)
        self.assertEqual([file for file in files if "graphagent_torch" in str(file)], [])
