"""Notes which module each of Dynamo's names stands for, and wraps the graphs that it installs."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any, Callable

import torch

from . import compiled_call, versions

Function = Callable[..., Any]
Keys = tuple[str, ...]

TRACING_ATTRIBUTE = "graphagent_tracing"  # of Dynamo's OutputGraph


class GraphTracing:
    """Builds a compiled_call.Graph while Dynamo traces it."""

    def __init__(self) -> None:
        self.graph = compiled_call.Graph()
        self.members: list[dict[int, Keys]] = []  # of each anchor, by id()

    def add(self, dynamo_name: str, module: Any, source: Any, output: Any) -> None:
        """A module that no variable of the frame leads to gets no scope."""
        if not any(id(module) in members for members in self.members):
            self._add_anchor(module, source, {"L": output.local_scope, "G": output.global_scope})
        for anchor, members in enumerate(self.members):
            if id(module) in members:
                address = compiled_call.Address(anchor, members[id(module)])
                self.graph.addresses[dynamo_name] = address
                return

    def _add_anchor(self, module: Any, source: Any, variables: dict[str, Any]) -> None:
        """The outermost module that holds `module`, on the way from a variable to it."""
        for expression in _expressions(source):
            try:
                code = compile(expression, "<graphagent>", "eval")
                candidate = eval(code, variables)
            except Exception:  # some of Dynamo's expressions need its own helpers
                return
            if isinstance(candidate, torch.nn.Module):
                members = _members(candidate, (), {})
                if id(module) in members:
                    self.graph.anchors.append(code)
                    self.members.append(members)
                    return


def _expressions(source: Any) -> Iterator[str]:
    """L['self'], then L['self'].layers, and so on up to `source`."""
    if getattr(source, "base", None) is not None:
        yield from _expressions(source.base)
    yield source.name() if callable(source.name) else source.name


def _members(module: Any, keys: Keys, found: dict[int, Keys]) -> dict[int, Keys]:
    if module is not None and id(module) not in found:
        found[id(module)] = keys
        for key, child in module._modules.items():
            _members(child, (*keys, key), found)
    return found


def noting_modules(record_nn_module_stack: Function) -> Function:
    @functools.wraps(record_nn_module_stack)
    @contextlib.contextmanager
    def wrapper(*args: Any, **kwargs: Any) -> Iterator[None]:
        with record_nn_module_stack(*args, **kwargs):
            _note_module(*args, **kwargs)
            yield

    return wrapper


@versions.guarded
def _note_module(module_key: str, source: Any, tx: Any, mod: Any) -> None:
    dynamo_name, _ = next(reversed(tx.nn_module_stack.values()))
    tracing = vars(tx.output).setdefault(TRACING_ATTRIBUTE, GraphTracing())
    tracing.add(dynamo_name, mod, source, tx.output)


def scoping_graphs(install_global_unsafe: Function) -> Function:
    """Wrapping the backend's result instead would hide its type from those who serialize it."""

    @functools.wraps(install_global_unsafe)
    def wrapper(output: Any, name: str, value: Any, *args: Any, **kwargs: Any) -> Any:
        if name.startswith("__compiled_fn"):
            value = _scoped_graph(output, value) or value
        return install_global_unsafe(output, name, value, *args, **kwargs)

    return wrapper


@versions.guarded
def _scoped_graph(output: Any, function: Function) -> Function | None:
    versions.mention_if_unknown()
    tracing = vars(output).pop(TRACING_ATTRIBUTE, None)
    return compiled_call.scoped(function, tracing.graph) if tracing and not output.export else None
