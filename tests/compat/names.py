"""The public names of a build: the agent's symbols, each verb's options, and the Python API."""

import inspect
import re
import subprocess
import sys

import manual
import product

sys.path.append(str(product.TESTS / "python"))
from package import graphagent


def symbols():
    """With their versions."""
    listing = subprocess.check_output(["nm", "-D", "--defined-only", product.AGENT], text=True)
    return set(re.findall(r" T (\S+)", listing.replace("@@", "@")))


def options():
    """Such as `tree --labels` and, for each of its choices, `tree --labels op`."""
    for verb in manual.VERBS:
        usage = product.graphexport(verb, "--help").stdout
        for flag, choices in re.findall(
            r"^  (?:-\w, )?(--[\w-]+)(?: ([a-z\d|]+\|\w+))?", usage, re.M
        ):
            yield f"{verb} {flag}"
            yield from (f"{verb} {flag} {choice}" for choice in choices.split("|") if choice)


def python_names(name, value):
    """A parameter is `open(1:path)` if it may be given by position, or else `open(step)`."""
    yield name
    if inspect.isclass(value):
        for member in {*vars(value), *vars(value).get("__annotations__", ())}:
            if not member.startswith("_"):
                yield from python_names(f"{name}.{member}", vars(value).get(member))
    elif inspect.isfunction(value):
        parameters = [p for p in inspect.signature(value).parameters.values() if p.name != "self"]
        for position, parameter in enumerate(parameters, 1):
            prefix = {
                parameter.POSITIONAL_OR_KEYWORD: f"{position}:",
                parameter.VAR_POSITIONAL: "*",
                parameter.VAR_KEYWORD: "**",
            }.get(parameter.kind, "")
            yield f"{name}({prefix}{parameter.name})"


def of_build():
    members = ((name, getattr(graphagent, name)) for name in graphagent.__all__)
    return {
        "symbols": symbols(),
        "options": set(options()),
        "python": {line for member in members for line in python_names(*member)},
    }
