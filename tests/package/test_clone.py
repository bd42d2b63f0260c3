# tier: release
"""The last commit, cloned from a git URL, built, installed and deleted, runs the main job."""

import os
import shutil
import unittest

from installed import CHECKOUT, InstalledTree, build_setting, run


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
