"""The shape of a machine-readable output: where it has values, and of which types.

A shape maps a place, such as `nodes[].name` or `2:name`, to a set of words:

    integer, real, string, boolean, object, array, null    the types seen there
    absent                                                 some objects lack the key
    "kernel"                                               a value seen, under a key of VOCABULARY
"""

import ast
import csv
import io
import json
import re
import zipfile
from collections import defaultdict

# Programs compare the values of these keys with constants.
VOCABULARY = {
    *("aligned_by", "bound", "by", "cat", "cause", "code", "direction", "evidence", "key", "kind"),
    *("line_table", "memory", "origin", "per", "precision", "severity", "status", "through"),
    *("source", "state", "table", "timing", "verdict"),
}
TYPES = {
    bool: "boolean",
    int: "integer",
    float: "real",
    str: "string",
    dict: "object",
    list: "array",
    type(None): "null",
}
NO_VALUE = {"null", "absent"}


def words_for(key, value):
    is_term = key in VOCABULARY and isinstance(value, str)
    return {TYPES[type(value)], *([json.dumps(value)] if is_term else [])}


def of_json(documents):
    """A tree's levels share one place. The events of a timeline have one for each phase."""
    shape, objects = defaultdict(set), defaultdict(list)

    def visit(place, key, value):
        shape[place] |= words_for(key, value)
        if isinstance(value, dict):
            objects[place].append(value)
            for name, member in value.items():
                visit(f"{place}.{name}", name, member)
        elif isinstance(value, list):
            items = f"{place}[]".replace(f".{key}[].{key}[]", f".{key}[]")
            for item in value:
                is_event = key == "traceEvents"
                visit(f"{place}[ph={item['ph']}]" if is_event else items, key, item)

    for document in documents:
        visit("$", None, document)
    for place, group in objects.items():
        for key in set().union(*group):
            if any(key not in member for member in group):
                shape[f"{place}.{key}"].add("absent")
    return shape


def of_tables(tables):
    """Each table is its column names and its rows. A column's position is part of its place,
    unless several tables are joined under a column `table`, as the trace decides which they are."""
    shape = defaultdict(set)
    for names, rows in tables:
        for position, name in enumerate(names):
            words = shape[name if names[0] == "table" else f"{position + 1}:{name}"]
            for value in {row[position] for row in rows}:
                words |= words_for(name, value)
    return shape


def csv_value(field):
    if re.fullmatch(r"-?\d+", field):
        return int(field)
    return float(field) if re.fullmatch(r"-?\d+\.\d+", field) else field or None


def of_csv(texts):
    tables = [list(csv.reader(io.StringIO(text))) for text in texts]
    return of_tables((head, [list(map(csv_value, row)) for row in rows]) for head, *rows in tables)


def of_npz(archives):
    """The NumPy type of each array, less the length of its strings."""
    shape = defaultdict(set)
    for archive in map(zipfile.ZipFile, map(io.BytesIO, archives)):
        for name in archive.namelist():
            header = ast.literal_eval(re.search(rb"\{.*?\}", archive.read(name))[0].decode())
            shape[name].add(re.sub(r"([US])\d+", r"\1", header["descr"]))
    return shape


def terms_in(words):
    return {word for word in words if word[0] == '"'}


def breaks(released, current):
    """What a program written for the `released` shape would miss in the `current` one."""
    found = []
    for place, words in released.items():
        if place not in current:
            found.append(f"{place} is gone")
            continue
        now = current[place]
        terms, new_terms = terms_in(words), terms_in(now)
        types, new_types = words - terms - NO_VALUE, now - new_terms - NO_VALUE
        allowed = types | ({"integer"} if "real" in types else set())
        if types and (not new_types or new_types - allowed):
            found.append(f"{place} was {spell(words - terms)} and is {spell(now - new_terms)}")
        elif lost := (now & NO_VALUE) - words:
            found.append(f"{place} can now be {spell(lost)}")
        elif terms - new_terms:
            found.append(f"{place} is no longer {spell(terms - new_terms)}")
    return found


def spell(words):
    return " | ".join(sorted(words, key=lambda word: (word[0] == '"', word in NO_VALUE, word)))
