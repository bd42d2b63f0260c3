"""Python runs this at start-up under `graphexport record --torch`.

It waits for the program to import torch, and then gives way to the sitecustomize that it hides.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec

TYPE_CHECKING = False  # importing typing would slow the start of every Python process
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType
    from typing import Any

HERE = os.path.dirname(os.path.realpath(__file__))


def import_from(name: str, folders: list[str]) -> ModuleType | None:
    spec = PathFinder.find_spec(name, folders)
    if spec is None or spec.loader is None:
        return None
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class ImportWatcher:
    """An import finder that lets the others find a module, and acts once that has been run."""

    def __init__(self) -> None:
        self.actions: dict[str, Callable[[ModuleType], None]] = {}

    def after(self, name: str, action: Callable[[ModuleType], None]) -> None:
        if name in sys.modules:
            action(sys.modules[name])
        else:
            self.actions[name] = action

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.actions:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    self.watch(spec.loader)
                return spec
        return None

    def watch(self, loader: Any) -> None:
        """Finding is not importing: libraries look for torch only to learn whether it is there."""
        execute = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            if action := self.actions.pop(module.__name__, None):
                action(module)

        loader.exec_module = exec_module


def install_hook(_torch: ModuleType) -> None:
    try:
        # The program may have replaced sys.path by now.
        hook = import_from("graphagent_torch", [HERE])
        if hook is None:
            raise ImportError(f"graphagent_torch is missing from {HERE}")
        hook.install(watcher.after)
        hook.compiler.transparent(ImportWatcher.find_spec)  # a compiled call may import
    except Exception as error:
        print(f"graphagent: --torch gives no scopes: {error!r}", file=sys.stderr)


if os.environ.get("GRAPHAGENT_TORCH", "").strip().lower() in ("1", "true", "yes", "on"):
    watcher = ImportWatcher()
    sys.meta_path.insert(0, watcher)
    watcher.after("torch", install_hook)
import_from("sitecustomize", [folder for folder in sys.path if os.path.realpath(folder) != HERE])
