"""Names each module by its path from the outermost module that holds it, such as layers.3.mlp.

Nothing is stored on a module, so it pickles and copies as before, and none is kept alive.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch.fx import GraphModule


class Entry(NamedTuple):
    name: bytes
    path: str  # empty for a root, which is named after its class
    root_id: int
    watcher: weakref.ref[Any]


_entries: dict[int, Entry] = {}  # by id(), as a module may not be hashable


def unwrap(module: Any) -> Any:
    """The module that torch.compile has wrapped, or else `module`."""
    children: Any = getattr(module, "_modules", ())  # a TorchScript module's is no dict
    return children["_orig_mod"] if "_orig_mod" in children else module  # noqa: SIM401


def name_of(module: Any, caller: Any) -> bytes:
    """`caller` is the module whose call is open around this one, or None."""
    if id(module) not in _entries and caller is not None:
        _adopt(caller)  # it may have gained the module since it was named
    if id(module) not in _entries:
        _name_tree(module if caller is not None else _find_owner(module))
    return _entries[id(module)].name


def is_root(module: Any) -> bool:
    """For a module that has been named."""
    return not _entries[id(module)].path


def is_in_fx_graph(module: Any) -> bool:
    """Whether the root of a module that has been named is a torch.fx.GraphModule."""
    root = _entries.get(_entries[id(module)].root_id)
    return root is not None and isinstance(root.watcher(), GraphModule)


def _tree(module: Any, path: str, seen: set[int]) -> Iterator[tuple[Any, str]]:
    module = unwrap(module)
    if id(module) not in seen:
        seen.add(id(module))
        yield module, path
        for name, child in list(getattr(module, "_modules", {}).items()):
            if child is not None:
                yield from _tree(child, f"{path}.{name}" if path else name, seen)


def _remember(module: Any, path: str, root_id: int) -> None:
    key, forget = id(module), _entries.pop
    name = (path or type(module).__name__).encode(errors="replace")
    _entries[key] = Entry(name, path, root_id, weakref.ref(module, lambda _: forget(key, None)))


def _adopt(parent: Any) -> None:
    entry = _entries[id(parent)]
    for module, path in _tree(parent, entry.path, set()):
        if id(module) not in _entries:
            _remember(module, path, entry.root_id)


def _name_tree(root: Any) -> None:
    """A module that has a name keeps it, unless `root` holds all of the tree that gave it."""
    members: set[int] = set()
    for module, path in list(_tree(root, "", members)):
        known = _entries.get(id(module))
        if known is None or known.root_id in members:
            _remember(module, path, id(root))


def _find_owner(module: Any) -> Any:
    """The outermost module that holds `module` and has a method running, or else `module`.

    A script may call model.forward() or model.training_step(), which no hook sees.
    """
    owner = module
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_varnames[:1] == ("self",):
            candidate = frame.f_locals.get("self")
            is_module = issubclass(type(candidate), torch.nn.Module)
            if is_module and any(member is owner for member, _ in _tree(candidate, "", set())):
                owner = unwrap(candidate)
        frame = frame.f_back
    return owner
