"""Keeps the hook out of torch.compile's way, without importing torch._dynamo, which is slow.

Inside a compiled call, Dynamo compiles each Python frame that starts. All modules share the hook's
frames, so compiling those would recompile for each module.
"""

from __future__ import annotations

import functools
import sys
from types import FrameType
from typing import Any, Callable, TypeVar, cast

import torch
from torch._guards import TracingContext

Function = TypeVar("Function", bound=Callable[..., Any])
_frames: Any = torch._C._dynamo.eval_frame
_HAS_STRATEGIES = hasattr(_frames, "set_code_exec_strategy")  # since PyTorch 2.7


def _skip(function: Function, callees_too: bool) -> Function:
    if _HAS_STRATEGIES:
        actions = _frames._FrameAction
        callees = actions.SKIP if callees_too else actions.DEFAULT
        strategy = _frames._FrameExecStrategy(actions.SKIP, callees)
        _frames.set_code_exec_strategy(function.__code__, strategy)
    else:
        _frames.skip_code(function.__code__)
    return function


def transparent(function: Function) -> Function:
    """Dynamo does not compile the function's frames, but does compile what they call."""
    return _skip(function, callees_too=False)


def hidden(function: Function) -> Function:
    """Dynamo compiles neither the function's frames nor what they call."""
    _skip(function, callees_too=True)
    if _HAS_STRATEGIES:
        return function

    @functools.wraps(function)
    @transparent
    def without_dynamo(*args: Any, **kwargs: Any) -> Any:
        callback = _frames.set_eval_frame(None)
        try:
            return function(*args, **kwargs)
        finally:
            _frames.set_eval_frame(callback)

    return cast(Function, without_dynamo)


@hidden
def caller_frame() -> FrameType:
    """The frame that called the caller. sys._getframe() runs audit hooks, so it must be hidden."""
    return sys._getframe(2 if _HAS_STRATEGIES else 3)


def is_tracing() -> bool:
    """Whether a compiler is running the code on fake tensors, which launches nothing."""
    return TracingContext.try_get() is not None
