"""Runs one file of unittest cases: run_suite.py FILE [UNITTEST_ARGUMENT...].

The file can import the modules of tests/support, of its own folder and of the folders above it.

A suite passes only if every case that could run here did. If one was skipped for want of a program
or a package, the suite counts as skipped, and with CI=true as failed.
"""

import importlib
import os
import sys
import unittest
from pathlib import Path

PASSED, FAILED, SKIPPED = 0, 1, 77
TESTS = Path(__file__).resolve().parent.parent


def is_excused(reason):
    """A case that cannot run under a sanitizer says so, and still runs in the plain build."""
    sanitized = os.environ.get("GRAPHAGENT_SANITIZE") and "sanitize" in reason.lower()
    return reason in ("needs a GPU", "needs a second GPU") or bool(sanitized)


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1


class Runner(unittest.TextTestRunner):
    resultclass = Result


def judge(passed, skip_reasons):
    for reason in skip_reasons:
        print(f"skipped case: {reason}")  # tools/check lists these
    if not passed and not skip_reasons:
        print("The suite has no case.")
        return FAILED
    if all(map(is_excused, skip_reasons)):
        return PASSED if passed else SKIPPED
    if os.environ.get("CI") == "true":
        print("With CI=true, only a case that needs a GPU may be skipped.")
        return FAILED
    return SKIPPED


def main():
    path = Path(sys.argv[1]).resolve()
    above = [folder for folder in path.parent.parents if TESTS in folder.parents]
    sys.path[:0] = map(str, [path.parent, *above])
    try:
        module = importlib.import_module(path.stem)
    except unittest.SkipTest as reason:
        return judge(0, [str(reason)])
    arguments = [path.name, "-v", *sys.argv[2:]]
    result = unittest.main(module, argv=arguments, testRunner=Runner, exit=False).result
    if not result.wasSuccessful():
        return FAILED
    return judge(result.passed, [reason for _, reason in result.skipped])


if __name__ == "__main__":
    sys.exit(main())
