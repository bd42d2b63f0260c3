"""When a Python suite counts as passed, skipped or failed."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUN_SUITE = Path(__file__).with_name("run_suite.py")


def skip(reason):
    return f"self.skipTest({reason!r})"


def status(*bodies, preamble="", **variables):
    """Of a suite with a case for each body."""
    cases = "".join(f"    def test_{i}(self): {body}\n" for i, body in enumerate(bodies))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "test_sample.py")
        path.write_text(
            f"import unittest\n{preamble}\nclass Cases(unittest.TestCase):\n    pass\n{cases}"
        )
        command = [sys.executable, "-B", RUN_SUITE, path]
        return subprocess.run(command, env=variables, capture_output=True, check=False).returncode


class Status(unittest.TestCase):
    def test_a_failure_outweighs_a_skip(self):
        self.assertEqual(status("self.fail()", skip("needs a GPU")), 1)

    def test_a_suite_without_cases_fails(self):
        self.assertEqual(status(), 1)

    def test_only_a_gpu_may_be_missing_in_ci(self):
        self.assertEqual(status("pass", skip("needs a GPU"), CI="true"), 0)
        self.assertEqual(status(skip("needs a GPU"), CI="true"), 77)
        self.assertEqual(status("pass", skip("needs SciPy"), CI="true"), 1)

    def test_elsewhere_a_suite_that_lacks_a_package_is_skipped_and_not_passed(self):
        self.assertEqual(status("pass", skip("needs SciPy")), 77)

    def test_a_skip_while_importing_is_judged_alike(self):
        preamble = "raise unittest.SkipTest('needs Dask')"
        self.assertEqual(status("pass", preamble=preamble), 77)
        self.assertEqual(status("pass", preamble=preamble, CI="true"), 1)

    def test_a_sanitizer_excuses_a_case_only_in_a_sanitized_build(self):
        cases = "pass", skip("ThreadSanitizer cannot follow this")
        self.assertEqual(status(*cases, CI="true", GRAPHAGENT_SANITIZE="thread"), 0)
        self.assertEqual(status(*cases, CI="true"), 1)
