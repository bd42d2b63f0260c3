"""Scopes inside compiled code rely on PyTorch's private parts. Where those differ, they are off."""

from __future__ import annotations

import functools
import re
from typing import Callable, TypeVar

import torch

from . import ranges

OLDEST, NEWEST = (2, 6), (2, 14)
Result = TypeVar("Result")

_is_off = False


def current() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", torch.__version__)[:2]))


def turn_off(reason: str) -> None:
    """Says why, the first time."""
    global _is_off
    if not _is_off:
        ranges.warn(f"compiled code has no scopes inside in PyTorch {torch.__version__}: {reason}")
    _is_off = True


def guarded(function: Callable[..., Result]) -> Callable[..., Result | None]:
    """The function gives None once the scopes are off, and an exception in it turns them off."""

    @functools.wraps(function)
    def wrapper(*args: object, **kwargs: object) -> Result | None:
        try:
            return None if _is_off else function(*args, **kwargs)
        except Exception as error:
            turn_off(repr(error))
            return None

    return wrapper


def mention_if_unknown() -> None:
    if not OLDEST <= current() <= NEWEST:
        known = "{}.{} to {}.{}".format(*OLDEST, *NEWEST)
        ranges.warn(
            f"--torch knows PyTorch {known}, not {torch.__version__}: "
            "scopes inside compiled code may be missing"
        )
