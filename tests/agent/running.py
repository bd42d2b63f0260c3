"""Runs a program in a folder of its own, with no variable of the agent's but those given."""

import os
import subprocess
import unittest

from product import AgentTrace, temporary_folder

SCOPES = """select iif(path = '', name, path || '/' || name) from nodes
            where kind in ('layer', 'brick', 'scope') order by id"""


class ProgramCase(unittest.TestCase):
    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)
        self.trace = AgentTrace(self.folder / "db.sqlite")

    def run_program(self, command, **variables):
        """Returns its stdout. It must succeed, and say nothing on stderr."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GRAPHAGENT_") and "INJECTION" not in name
        }
        environment.update({"GRAPHAGENT_DB": "db.sqlite", **variables})
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            check=False,
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def scopes(self):
        return self.trace.column(SCOPES)

    def stats(self, columns):
        return self.trace.rows(
            f"select name, {columns} from nodes join node_stats on node_id = id order by id"
        )

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())
