"""The files under released/, and how to observe in any build what they hold of a released one."""

import functools
import json
import lzma
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import product
import shape
from product import player

FOLDER = Path(__file__).resolve().parent / "released"
FIXTURE = product.TESTS / "fixtures" / "format-1.sqlite"
QUERIES = product.TESTS.parent / "schema" / "queries"
CALLER = product.PROGRAMS / "compat_caller_0.1.0"


@dataclass
class Release:
    version: str
    # How a trace was recorded, if that needs no GPU: the options of `record`, a program, variables.
    recipes: dict

    @property
    def folder(self):
        return FOLDER / self.version

    def trace_names(self):
        return sorted(path.name.partition(".")[0] for path in self.folder.glob("*.sqlite.xz"))

    def record(self, name, folder):
        options, program, variables = self.recipes[name]
        path = folder / f"{name}.sqlite"
        command = [product.GRAPHEXPORT, "record", "-o", path, *options, "--", *program]
        place = product.TESTS.parent if "--lines" in options else folder  # has the source files
        run(command, place, **variables).check_returncode()
        return path

    def sections(self, name):
        """The lines under each [heading] of a file, less comments."""
        found = {}
        for line in (self.folder / name).read_text("utf-8").splitlines():
            if heading := re.fullmatch(r"\[(.+)\]", line):
                lines = found[heading[1]] = []
            elif line and not line.startswith("#"):
                lines.append(line)
        return found

    def shapes(self, name):
        def parse(line):
            place, _, words = line.partition("  ")
            return place, set(filter(None, words.strip().split(" | ")))

        return {heading: dict(map(parse, lines)) for heading, lines in self.sections(name).items()}


RELEASES = [
    Release(
        "0.1.0",
        {
            "bricks": ([], [CALLER], {}),
            "mistakes": ([], player("mistakes"), {}),
            "rank0": ([], player("torch_ranks.0"), {"RANK": "0"}),
            "rank1": ([], player("torch_ranks.1"), {"RANK": "1"}),
            "sampled": (["--mode", "sample:4"], player("example"), {}),
            "source": (["--lines", "--stacks"], player("source"), {}),
            "streams": ([], player("eager_order"), {}),
            "whole": (["--mode", "graph"], player("replays_whole"), {}),
        },
    ),
    Release(
        "0.2.0",
        {
            "mlx": ([], player("mlx"), {}),
            "orderings": ([], player("orderings"), {}),
            "triton": (["--lines"], player("triton_steps"), {}),
        },
    ),
]

# Made-up changes, for what these recordings lack.
EDITED = {
    "hot": (
        "source",
        "insert into sample_rows select function_id, start_offset, 'wait', 7 from code_range_rows",
    ),
    "killed": ("db", "update meta_rows set value = 0 where key = 'complete'"),
    "repeated": ("mistakes", "update graph_rows set same_as = 2 where id = 3"),
    "rewired": (
        "db",
        """update edge_rows set src = (select min(src) from edge_rows where graph_id = 1)
           where dst = (select max(dst) from edge_rows where graph_id = 1)""",
    ),
}

# The first pattern that matches names the kind of an output.
KINDS = {
    "npz": rb"PK\x03\x04",
    "trace": rb"SQLite format 3\0",
    "png": rb"\x89PNG",
    "pdf": rb"%PDF",
    "html": rb"(?i)<!doctype html",
    "svg": rb"(?s)(<\?xml|<svg).*</svg>\s*\Z",
    "dot": rb"(?s)digraph .*\}\s*\Z",
    "json": rb"[\[{]",
    "csv": rb"\w+(,\w+)+\r?\n",
    "folded": rb"(\S.* \d+\n)+\Z",
    "ptx": rb"(?s).*\.entry ",
    "text": rb"",
}


def environment(**variables):
    kept = {
        name: value
        for name, value in os.environ.items()
        if not re.search("^GRAPHAGENT_|INJECTION|RANK$|^SLURM_PROCID$", name)
    }
    return {**kept, **{name: str(value) for name, value in variables.items()}}


def run(command, folder, **variables):
    return subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=120,
        check=False,
    )


@functools.cache
def trace_bytes():
    traces = {"db": FIXTURE.read_bytes()}
    for path in FOLDER.glob("*/*.sqlite.xz"):
        traces[path.name.partition(".")[0]] = lzma.decompress(path.read_bytes())
    for name, (original, sql) in EDITED.items():
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(traces[original])
            with closing(sqlite3.connect(file.name)) as connection:
                connection.executescript(sql)
            traces[name] = Path(file.name).read_bytes()
    return traces


def unpack_traces(folder):
    """Puts all released traces into `folder`, the fixture as db.sqlite, and returns their paths."""
    for name, data in trace_bytes().items():
        (folder / f"{name}.sqlite").write_bytes(data)
    for path in FIXTURE.parent.glob("decode.*.gz"):  # other profilers' files
        shutil.copy(path, folder)
    (folder / "own.rules").write_text("rename  ^layer  =>  block\n")
    return sorted(folder.glob("*.sqlite"))


@dataclass
class Outcome:
    """What a line of commands.txt gave."""

    command: str
    expected: str
    base: "Outcome | None"  # of the line to which this one adds options
    status: int
    outputs: dict  # the bytes of stdout and of each new file
    stderr: str

    def __str__(self):
        kinds = (f"{name}:{kind_of(data)}" for name, data in sorted(self.outputs.items()))
        return " ".join([str(self.status), *kinds])


def kind_of(data):
    return next(kind for kind, pattern in KINDS.items() if re.match(pattern, data))


def run_commands(lines, folder):
    """Runs a section of commands.txt among the traces in `folder`, which it leaves as it was."""
    before, base = set(folder.iterdir()), None
    for line in lines:
        command, _, expected = (part.strip() for part in line.partition("=>"))
        is_variant = line.startswith(" ")
        command = f"{base.command} {command}" if is_variant else command
        result = run([product.GRAPHEXPORT, *shlex.split(command)], folder)
        outputs = {"stdout": result.stdout} if result.stdout else {}
        for path in set(folder.iterdir()) - before:
            outputs[path.name] = path.read_bytes()
            path.unlink()
        stderr = result.stderr.decode()
        outcome = Outcome(
            command, expected, base if is_variant else None, result.returncode, outputs, stderr
        )
        base = base if is_variant else outcome
        yield outcome


def json_documents(text):
    """One document, or one on each line."""
    try:
        return [json.loads(text)]
    except json.JSONDecodeError:
        return list(map(json.loads, text.splitlines()))


def shape_of_outputs(outcomes):
    outputs = [data for outcome in outcomes for data in outcome.outputs.values()]
    jsons, tables, archives = (
        [data for data in outputs if kind_of(data) == kind] for kind in ("json", "csv", "npz")
    )
    return {
        **shape.of_json(document for data in jsons for document in json_documents(data)),
        **shape.of_csv(data.decode() for data in tables),
        **shape.of_npz(archives),
    }


def shape_of_sql(name, traces):
    """Of a view, or of a ready query if `name` ends in .sql."""
    sql = (QUERIES / name).read_text("utf-8") if name.endswith(".sql") else f"select * from {name}"

    def table(path):
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            cursor = connection.execute(sql)
            return [column[0] for column in cursor.description], cursor.fetchall()

    return shape.of_tables(map(table, traces))


class FolderCase(unittest.TestCase):
    maxDiff = None

    def new_folder(self):
        return product.temporary_folder(self.addCleanup)

    def setUp(self):
        self.folder = self.new_folder()
