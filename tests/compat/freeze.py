"""Writes the expected data of the newest release, from the build that GRAPHAGENT_PREFIX names."""

import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import names
import product
import released
import shape

*EARLIER, RELEASE = released.RELEASES

# Takes out what describes the machine, and keeps the keys.
ANONYMISE = """
update meta_rows set value = key where key in ('command', 'cwd', 'executable', 'host', 'script');
update call_site_rows set object = iif(object is null, null, 'program'),
                          file = iif(file is null, null, 'program');
vacuum;
"""


def freeze_trace(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(ANONYMISE)
    (RELEASE.folder / f"{path.name}.xz").write_bytes(lzma.compress(path.read_bytes()))


def write_sections(name, sections):
    texts = [
        "\n".join([f"[{heading}]", *lines, ""]) for heading, lines in sections.items() if lines
    ]
    (RELEASE.folder / name).write_text("\n".join(texts), "utf-8")


def write_shapes(name, shapes):
    """Leaves out the places that an earlier release has, unless they gained a term."""
    earlier = [release.shapes(name) for release in EARLIER]

    def lines(heading, places):
        for place, words in places.items():
            known = [each[heading][place] for each in earlier if place in each.get(heading, {})]
            if not known or shape.terms_in(words.difference(*known)):
                yield f"{place:36}  {shape.spell(words)}".rstrip()

    write_sections(name, {heading: list(lines(heading, shapes[heading])) for heading in shapes})


def freeze_commands(folder):
    sections = RELEASE.sections("commands.txt")
    outcomes = {name: list(released.run_commands(sections[name], folder)) for name in sections}
    shapes = {name: released.shape_of_outputs(group) for name, group in outcomes.items()}
    write_shapes("outputs.txt", shapes)

    path = RELEASE.folder / "commands.txt"
    results = (outcome for group in outcomes.values() for outcome in group)
    lines = [
        f"{line.partition('=>')[0].rstrip():66} => {next(results)}" if "=>" in line else line
        for line in path.read_text("utf-8").splitlines()
    ]
    path.write_text("\n".join([*lines, ""]), "utf-8")


def freeze_sql(folder):
    traces = [folder / f"{name}.sqlite" for name in RELEASE.trace_names()]
    views = product.Trace(traces[0]).column("select name from sqlite_master where type = 'view'")
    queries = sorted(path.name for path in released.QUERIES.glob("*.sql"))
    shapes = {name: released.shape_of_sql(name, traces) for name in views + queries}
    shapes["steps"]["2:kind"] = {"string"}  # a name, and not a term like the other kinds
    write_shapes("sql.txt", shapes)


def freeze_names():
    sections = names.of_build()
    for release in EARLIER:
        for heading, lines in release.sections("names.txt").items():
            sections[heading] -= set(lines)
    # These serve only the PyTorch hook of the same build.
    sections["symbols"] = {name for name in sections["symbols"] if "_hook_" not in name}
    write_sections("names.txt", {heading: sorted(lines) for heading, lines in sections.items()})


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for name in set(RELEASE.recipes) - set(RELEASE.trace_names()):
            freeze_trace(RELEASE.record(name, Path(scratch)))
        for path in RELEASE.folder.glob("*.sqlite"):  # recorded on a GPU
            freeze_trace(path)
            path.unlink()
        released.unpack_traces(Path(scratch))
        freeze_commands(Path(scratch))
        freeze_sql(Path(scratch))
    freeze_names()


if __name__ == "__main__":
    main()
