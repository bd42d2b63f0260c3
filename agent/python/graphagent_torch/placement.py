"""Chooses the scopes of a compiled kernel from the modules that its operators came from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

MAX_LISTED_PARTS = 6
LIBRARY_CALL = float("inf")  # a weight: the kernel stays with it, whatever was fused into it


class Scope(NamedTuple):
    name: str
    is_layer: bool


class Part(NamedTuple):
    """The operators that a kernel has from one module call."""

    scopes: tuple[Scope, ...]  # the outermost first
    weight: float


def place(parts: Sequence[Part]) -> tuple[str, ...]:
    """The parts' common ancestors, and below them a scope that lists the parts if they differ.

    `parts` are in the order of their last operators. Each starts with the scope that is open around
    the compiled code, which the result leaves out.
    """
    home = _home([part for part in parts if part.weight == LIBRARY_CALL] or parts)
    names = tuple(scope.name for scope in home[1:])
    labels = list(dict.fromkeys(_label(part, home) for part in parts))
    if len(labels) < 2:
        return names
    if len(labels) > MAX_LISTED_PARTS:
        labels[: 1 - MAX_LISTED_PARTS] = ["..."]
    return (*names, f"fused({', '.join(labels)})")


def _home(parts: Sequence[Part]) -> tuple[Scope, ...]:
    """A kernel that reaches out of a layer goes where most of it is, or in a tie where it ends.

    One that is spread over many, as an attention mask may be, stays with their ancestor.
    """
    depth = 0
    while parts:
        groups: dict[tuple[Scope, ...], list[Part]] = {}
        for part in reversed(parts):
            groups.setdefault(part.scopes[: depth + 1], []).insert(0, part)
        has_layer = any(scope.is_layer for part in parts for scope in part.scopes[depth:])
        total = _weight(parts)
        home, parts = max(groups.items(), key=lambda group: _weight(group[1]))
        is_chosen = len(groups) == 1 or (has_layer and 2 * _weight(parts) >= total)
        if len(home) == depth or not is_chosen:
            return home[:depth]
        depth += 1
    return ()


def _weight(parts: Sequence[Part]) -> float:
    return sum(part.weight for part in parts)


def _label(part: Part, home: tuple[Scope, ...]) -> str:
    """Inside its layer a part has the same label in every layer. Another layer is one part."""
    other_layers = [scope for scope in part.scopes if scope.is_layer and scope not in home]
    scope = other_layers[0] if other_layers else part.scopes[-1]
    if scope.is_layer and scope in home:
        return "layer"
    for outer in reversed(home):
        if scope.name.startswith(f"{outer.name}."):
            return scope.name[len(outer.name) + 1 :]
    return scope.name
