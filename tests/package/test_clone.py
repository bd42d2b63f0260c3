# tier: release
"""The last commit, cloned from a git URL, built, installed and deleted, runs the main job."""

import os
import shutil
import unittest

from installed import (
    CHECKOUT,
    EXAMPLE_REPLAYS,
    PLAY_EXAMPLE,
    WHEEL_TOOLS,
    InstalledTree,
    build_setting,
    run,
)
from product import temporary_folder


@unittest.skipUnless((CHECKOUT / ".git").exists(), "needs a git checkout")
class Clone(InstalledTree, unittest.TestCase):
    @classmethod
    def install(cls, folder):
        clone, prefix = folder / "clone", folder / "prefix"
        run("git", "clone", "--depth=1", CHECKOUT.as_uri(), clone)
        toolkit = f"-DCUDAToolkit_ROOT={build_setting('CUDAToolkit_ROOT')}"
        run("cmake", "-B", "build", "-DGRAPHAGENT_TESTS=OFF", toolkit, cwd=clone)
        run("cmake", "--build", "build", "--parallel", os.cpu_count(), cwd=clone)
        run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
        shutil.rmtree(clone)
        return prefix


@unittest.skipUnless((CHECKOUT / ".git").exists(), "needs a git checkout")
@unittest.skipUnless(WHEEL_TOOLS.exists(), "needs scikit-build-core, which tools/wheel installs")
class PipFromGit(unittest.TestCase):
    def test_pip_installs_a_git_url(self):
        folder = temporary_folder(self.addCleanup)
        run(WHEEL_TOOLS / "bin/python", "-m", "venv", "--system-site-packages", folder)
        python, url = folder / "bin/python", f"git+{CHECKOUT.as_uri()}"
        pip = [python, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
        run(*pip, url, CUDAToolkit_ROOT=build_setting("CUDAToolkit_ROOT"))
        run(
            folder / "bin/graphexport", "record", "-o", "db.sqlite", "--", *PLAY_EXAMPLE, cwd=folder
        )
        script = "import graphagent; print(len(graphagent.open('db.sqlite').steps))"
        self.assertEqual(run(python, "-c", script, cwd=folder).stdout, f"{EXAMPLE_REPLAYS}\n")
