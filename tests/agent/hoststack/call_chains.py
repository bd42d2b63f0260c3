"""Traces a program with its stacks, and reads the callers of each kernel."""

import os
import subprocess
import unittest
from os.path import normpath

import product

CALLERS = """
with recursive chain(id, depth) as (
    select ?, 0
    union all
    select src, depth + 1 from edges join chain on dst = id where kind = 'calls')
select function, file, line from chain join call_sites on node_id = id order by depth
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = product.temporary_folder(self.addCleanup)
        self.trace = product.AgentTrace(self.folder / "db.sqlite")

    def trace_program(self, *command, stacks="1"):
        env = {**os.environ, "GRAPHAGENT_DB": str(self.trace.path), "GRAPHAGENT_STACKS": stacks}
        return subprocess.check_output(command, env=env, timeout=60)

    def chains(self):
        nodes = self.trace.column("select node_id from kernels")
        chains = [self.trace.rows(CALLERS, node) for node in nodes]
        # A compiler cache may give the compiler relative paths.
        return [[(name, file and normpath(file), line) for name, file, line in c] for c in chains]
