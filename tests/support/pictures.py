"""What the tests ask of a picture in DOT."""

import graphlib
import re


def has_cycle(dot):
    """Whether its arrows lead in a circle. Not for graph 0, whose own edges may."""
    order = graphlib.TopologicalSorter()
    for src, dst in re.findall(r"^\s*(\w+) -> (\w+)", dot, re.MULTILINE):
        order.add(dst, src)
    try:
        order.prepare()
    except graphlib.CycleError:
        return True
    return False
