"""Where the product under test lies, and how tests call it and read its traces."""

import atexit
import functools
import json
import lzma
import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import ClassVar

TESTS = Path(__file__).resolve().parent.parent
PREFIX = Path(os.environ["GRAPHAGENT_PREFIX"])
GRAPHEXPORT = PREFIX / "bin" / "graphexport"
AGENT = PREFIX / "lib" / "libagent.so"
PROGRAMS = PREFIX / "libexec" / "graphagent"  # test programs, the tap and the player
SANITIZER = os.environ.get("GRAPHAGENT_SANITIZE", "")


def graphexport(*arguments, **options):
    """Runs graphexport and returns the completed process, whatever its status."""
    command = [GRAPHEXPORT, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=300, check=False, **options
    )


def player(recording, *faults):
    """The command that plays tests/recordings/RECORDING.rec.zst."""
    path = TESTS / "recordings" / f"{recording}.rec.zst"
    return [PROGRAMS / "play", *(f"--{fault}" for fault in faults), path]


def temporary_folder(add_cleanup):
    """`add_cleanup` is a case's addCleanup or addClassCleanup, or atexit.register."""
    folder = tempfile.TemporaryDirectory(prefix="graphagent-")
    add_cleanup(folder.cleanup)
    return Path(folder.name).resolve()


@functools.cache
def fixture(name):
    """The path of tests/fixtures/NAME.sqlite.xz, unpacked once. Never change that file."""
    path = temporary_folder(atexit.register) / f"{Path(name).name}.sqlite"
    path.write_bytes(lzma.decompress((TESTS / "fixtures" / f"{name}.sqlite.xz").read_bytes()))
    return path


class Trace:
    """A trace, read through its public views."""

    def __init__(self, path):
        self.path = Path(path)

    def rows(self, sql, *parameters):
        uri = self.path.resolve().as_uri() + "?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            return connection.execute(sql, parameters).fetchall()

    def column(self, sql, *parameters):
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql, *parameters):
        (value,) = self.column(sql, *parameters)
        return value

    def meta(self):
        return dict(self.rows("select key, value from meta"))

    def diagnostics(self, severity="%"):
        """The count of each code."""
        sql = "select code, sum(count) from diagnostics where severity like ? group by code"
        return dict(self.rows(sql, severity))

    def impossible_times(self):
        """The message for each rule of graphexport's that the trace's times break."""
        result = graphexport(self.path, "--summary", "--json")
        if result.returncode != 0:
            raise AssertionError(result.stderr)
        caveats = json.loads(result.stdout)["caveats"]
        return {c["subject"]: c["message"] for c in caveats if c["code"] == "impossible_times"}


class AgentTrace(Trace):
    """A trace that the agent has just written. Reading it asserts that its times are possible."""

    checked: ClassVar = set()

    def rows(self, sql, *parameters):
        rows = super().rows(sql, *parameters)
        status = self.path.stat()
        version = (self.path.resolve(), status.st_size, status.st_mtime_ns)
        if version not in self.checked:
            if breaches := self.impossible_times():
                raise AssertionError(f"{self.path}: {breaches}")
            self.checked.add(version)
        return rows
