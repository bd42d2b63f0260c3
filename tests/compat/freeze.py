"""Writes the expected data under released/, from the build that GRAPHAGENT_PREFIX names."""

import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import product
import released
import shape

# Takes out what describes the machine, and keeps the keys.
ANONYMISE = """
update meta_rows set value = key where key in ('command', 'cwd', 'executable', 'host');
update call_site_rows set object = 'program', file = iif(file is null, null, 'program.c');
vacuum;
"""


def freeze_trace(name, folder):
    path = released.record(name, folder)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(ANONYMISE)
    (released.FOLDER / f"{name}.sqlite.xz").write_bytes(lzma.compress(path.read_bytes()))


def write_shapes(name, shapes):
    def section(heading, places):
        lines = (f"{place:36}  {shape.spell(words)}".rstrip() for place, words in places.items())
        return "\n".join([f"[{heading}]", *lines, ""])

    texts = [section(heading, places) for heading, places in shapes.items() if places]
    (released.FOLDER / name).write_text("\n".join(texts), "utf-8")


def freeze_commands(folder):
    sections = released.sections("commands.txt")
    outcomes = {name: list(released.run_commands(sections[name], folder)) for name in sections}
    shapes = {name: released.shape_of_outputs(group) for name, group in outcomes.items()}
    write_shapes("outputs.txt", shapes)

    path = released.FOLDER / "commands.txt"
    results = (outcome for group in outcomes.values() for outcome in group)
    lines = [
        f"{line.partition('=>')[0].rstrip():66} => {next(results)}" if "=>" in line else line
        for line in path.read_text("utf-8").splitlines()
    ]
    path.write_text("\n".join([*lines, ""]), "utf-8")


def freeze_sql(folder):
    traces = [folder / f"{name}.sqlite" for name in released.RECIPES]
    views = product.Trace(traces[0]).column("select name from sqlite_master where type = 'view'")
    queries = sorted(path.name for path in released.QUERIES.glob("*.sql"))
    write_shapes("sql.txt", {name: released.shape_of_sql(name, traces) for name in views + queries})


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in released.RECIPES:
            if not (released.FOLDER / f"{name}.sqlite.xz").exists():
                freeze_trace(name, folder)
        released.unpack_traces(folder)
        freeze_commands(folder)
        freeze_sql(folder)


if __name__ == "__main__":
    main()
