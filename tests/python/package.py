"""The package of the build under test, and traces to read with it."""

import atexit
import functools
import sys

import product

PACKAGES = product.PREFIX / "lib" / "python3" / "dist-packages"
sys.path.insert(0, str(PACKAGES))

import graphagent as graphagent  # noqa: E402

FOLDER = product.temporary_folder(atexit.register)


@functools.cache
def recorded(name):
    """The trace that `record` makes of a recording, under a name that a URI must escape."""
    path = FOLDER / f"{name} #1?.sqlite"
    product.graphexport("record", "-o", path, "--", *product.player(name)).check_returncode()
    return path
