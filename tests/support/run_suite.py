"""Runs one file of unittest cases. The status is 77 if every case was skipped.

The file can import the modules of tests/support, of its own folder and of the folders above it.
"""

import importlib
import sys
import unittest
from pathlib import Path

SKIPPED = 77
TESTS = Path(__file__).resolve().parent.parent


def main():
    path = Path(sys.argv[1]).resolve()
    sys.path[:0] = [str(folder) for folder in path.parents if TESTS in folder.parents]
    module = importlib.import_module(path.stem)
    arguments = [path.name, "-v", *sys.argv[2:]]
    result = unittest.main(module, argv=arguments, exit=False).result
    if not result.wasSuccessful():
        return 1
    skipped_cases = [case for case, _ in result.skipped if isinstance(case, unittest.TestCase)]
    return SKIPPED if result.testsRun <= len(skipped_cases) else 0


if __name__ == "__main__":
    sys.exit(main())
