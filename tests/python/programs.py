"""Runs Python programs that use the package, with and without `record`."""

import os
import subprocess
import sys
import textwrap
import unittest

import product
from package import PACKAGES


@unittest.skipIf(product.SANITIZER, "Python cannot load a sanitized agent")
class ProgramCase(unittest.TestCase):
    python = sys.executable

    def setUp(self):
        self.folder = product.temporary_folder(self.addCleanup)
        self.trace = product.AgentTrace(self.folder / "db.sqlite")

    def untraced(self, script, launcher=(), **variables):
        """The completed process, which must have succeeded."""
        script = "import graphagent\n" + textwrap.dedent(script)
        process = subprocess.run(
            [*launcher, self.python, "-c", script],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(PACKAGES), **variables},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        self.assertEqual(process.returncode, 0, process.stderr)
        return process

    def traced(self, script, *options):
        record = [product.GRAPHEXPORT, "record", "-o", self.trace.path, *options, "--"]
        return self.untraced(script, record)

    def runs(self):
        """The count of each scope, by its path."""
        sql = "select ltrim(path || '/' || name, '/'), count from nodes, node_stats"
        return dict(self.trace.rows(f"{sql} where node_id = id"))
