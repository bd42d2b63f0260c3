"""Installs the scopes inside compiled code, as each module of the compiler is imported."""

from __future__ import annotations

from types import ModuleType
from typing import Any, Callable

from . import dynamo, inductor, regions, versions

Function = Callable[..., Any]

# By module: a function or method, and what wraps it.
HOOK_POINTS: dict[str, dict[str, Callable[[Function], Function]]] = {
    "torch._dynamo.variables.nn_module": {"record_nn_module_stack": dynamo.noting_modules},
    "torch._dynamo.output_graph": {"OutputGraph.install_global_unsafe": dynamo.scoping_graphs},
    "torch._inductor.pattern_matcher": {
        "LoweringPatternEntry.apply": inductor.keeping_stacks,
        "GraphPatternEntry.apply": inductor.keeping_stacks,
        "ReplacementPatternEntry.apply": inductor.keeping_stacks,
    },
    "torch._inductor.scheduler": {
        "Scheduler.enter_context": inductor.marking_kernels,
        "Scheduler._codegen_partition_wrapper": inductor.marking_partitions,
    },
    "torch._inductor.codecache": {"FxGraphHashDetails.__init__": inductor.hashing_stacks},
}


@versions.guarded
def wrap_functions(module: ModuleType) -> None:
    for path, wrap in HOOK_POINTS[module.__name__].items():
        class_name, _, name = path.rpartition(".")
        owner = getattr(module, class_name) if class_name else module
        # PyTorch 2.6 has no partitions.
        if wrap is not inductor.marking_partitions or hasattr(owner, "graph_partition"):
            setattr(owner, name, wrap(getattr(owner, name)))


def install(after_import: regions.AfterImport) -> None:
    for name in HOOK_POINTS:
        after_import(name, wrap_functions)
    loader = "torch._inductor.runtime.compile_tasks"
    after_import(loader, versions.guarded(inductor.instrument_when_loading))
