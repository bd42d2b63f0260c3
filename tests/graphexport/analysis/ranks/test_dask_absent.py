"""graphagent-dask where Dask and pyarrow are not installed."""

import subprocess
import sys
import unittest

import product


def run_job(*words):
    """-I and -S leave Python with its standard library only."""
    command = [sys.executable, "-I", "-S", product.PREFIX / "bin" / "graphagent-dask", *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


class WithoutPackages(unittest.TestCase):
    def test_help_is_given(self):
        process = run_job("--help")
        self.assertEqual((process.returncode, process.stderr), (0, ""))
        self.assertIn("--scheduler-file FILE", process.stdout)

    def test_a_job_says_what_to_install(self):
        process = run_job("job.*.sqlite", "-o", "tables")
        self.assertEqual(process.returncode, 2)
        self.assertEqual(
            process.stderr,
            "graphagent-dask: No module named 'pyarrow': install dask, distributed and pyarrow\n",
        )
