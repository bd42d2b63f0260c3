# tier: wheel
"""What tools/wheel left in GRAPHAGENT_TEST_PACKAGES, installed outside the checkout."""

import os
import platform
import re
import shutil
import sys
import unittest
from pathlib import Path

import product
from installed import (
    CHECKOUT,
    EXAMPLE_KERNELS,
    EXAMPLE_REPLAYS,
    PLAY_EXAMPLE,
    WHEEL_TOOLS,
    InstalledTree,
    build_setting,
    pip_install,
    run,
)
from product import temporary_folder

if "GRAPHAGENT_TEST_PACKAGES" not in os.environ:
    raise unittest.SkipTest("needs the packages that `tools/check wheel` builds")

PACKAGES = Path(os.environ["GRAPHAGENT_TEST_PACKAGES"])
MACHINE, VERSION = platform.machine(), build_setting("CMAKE_PROJECT_VERSION")
WHEEL = PACKAGES / f"graphagent-{VERSION}-py3-none-manylinux_2_28_{MACHINE}.whl"
TARBALL = PACKAGES / f"graphagent-{VERSION}-linux-{MACHINE}.tar.gz"
TOOLS = WHEEL_TOOLS / "bin"
COMPILER = TOOLS / f"{MACHINE}-conda-linux-gnu-gcc"
OLD_GLIBC = WHEEL_TOOLS / f"{MACHINE}-conda-linux-gnu" / "sysroot" / "lib64"
OLD_LOADER = OLD_GLIBC / "ld-2.28.so"
OLD_LIBRARIES = f"{OLD_GLIBC}:{WHEEL_TOOLS}/lib"
ON_OLD_GLIBC = [OLD_LOADER, "--library-path", OLD_LIBRARIES]

REPORTER = """#include <graphagent.h>
int main(void) {
    graphagent_enable();
    struct graphagent_kernel kernel = {sizeof kernel, "k"};
    return graphagent_record_kernel(&kernel);
}
"""


def setUpModule():
    """Builds the player for the old glibc."""
    global old_player
    tree = temporary_folder(unittest.addModuleCleanup)
    options = [
        f"--toolchain={CHECKOUT}/tools/cmake/manylinux.cmake",
        f"-DCUDAToolkit_ROOT={build_setting('CUDAToolkit_ROOT')}",
        f"-DPython3_EXECUTABLE={sys.executable}",
        "-DCMAKE_BUILD_TYPE=None",
    ]
    run("cmake", "-G", "Ninja", "-S", CHECKOUT, "-B", tree, *options)
    run("cmake", "--build", tree, "--target", "play")
    old_player = tree / "libexec" / "graphagent" / "play"


class Manylinux(InstalledTree):
    build = CHECKOUT / "build" / "wheel"
    libdw = "libdw.a"

    def old_graphexport(self):
        """A copy that names the old loader. As that loader's argument, it could not find itself."""
        (self.folder / "bin").mkdir()
        (self.folder / "lib").symlink_to(self.prefix / "lib")
        program = shutil.copy(self.graphexport, self.folder / "bin")
        run(TOOLS / "patchelf", "--set-interpreter", OLD_LOADER, program)
        run(TOOLS / "patchelf", "--force-rpath", "--set-rpath", OLD_GLIBC, program)
        return program

    def run_on_old_glibc(self, *command):
        """Returns its stdout. It and its children must load no library of this host's."""
        result = run(*command, cwd=self.folder, LD_DEBUG="libs")
        loaded = set(map(Path, re.findall(r"calling init: (/.*)$", result.stderr, re.MULTILINE)))
        self.assertEqual({p.parent for p in loaded if p.name == "libc.so.6"}, {OLD_GLIBC})
        self.assertEqual({p for p in loaded if str(p).startswith(("/lib", "/usr/lib"))}, set())
        return result.stdout

    def test_it_records_and_reports_under_glibc_2_28(self):
        graphexport = self.old_graphexport()
        player = [*ON_OLD_GLIBC, old_player, *PLAY_EXAMPLE[1:]]
        self.run_on_old_glibc(graphexport, "record", "-o", "db.sqlite", "--", *player)
        self.run_on_old_glibc(graphexport, "db.sqlite", "--dot", "-o", "graph")
        self.assert_traced_example()
        report = self.run_on_old_glibc(graphexport, "report", "db.sqlite")
        self.assertIn(f"{EXAMPLE_REPLAYS} steps", report)
        self.assertIn(f"{EXAMPLE_KERNELS} kernels", report)

    def test_the_plug_in_gives_lines_under_glibc_2_28(self):
        (self.folder / "reporter.c").write_text(REPORTER)
        sources = ["reporter.c", f"-I{self.prefix}/include", self.agent]
        link = f"-Wl,--dynamic-linker={OLD_LOADER},--disable-new-dtags,-rpath={OLD_LIBRARIES}"
        run(COMPILER, "-g", "-gz", *sources, f"{link}:{self.agent.parent}", cwd=self.folder)
        graphexport = self.old_graphexport()
        self.run_on_old_glibc(graphexport, "record", "--stacks", "-o", "db.sqlite", "./a.out")
        sites = self.trace.rows("select file, line from call_sites where function = 'main'")
        self.assertIn((str(self.folder / "reporter.c"), 5), sites)


class Wheel(Manylinux, unittest.TestCase):
    @classmethod
    def install(cls, folder):
        return pip_install(folder, WHEEL)

    def python(self):
        return [self.prefix / "bin" / "python", "-I"]

    def test_python_opens_scopes_under_glibc_2_28(self):
        (packages,) = self.prefix.glob("lib/python*/site-packages")
        script = f"import sys; sys.path.append({str(packages)!r}); import graphagent\n"
        script += "with graphagent.scope('step'): pass"
        python = [*ON_OLD_GLIBC, TOOLS / "python", "-I", "-c", script]
        self.run_on_old_glibc(self.old_graphexport(), "record", "-o", "db.sqlite", "--", *python)
        self.assertEqual(self.trace.column("select name from nodes"), ["step"])

    def test_it_has_the_whole_hook_and_its_types(self):
        def hook(prefix):
            return sorted(p.relative_to(prefix) for p in prefix.glob("share/graphagent/**/*.py"))

        self.assertEqual(hook(self.prefix), hook(product.PREFIX))
        self.assertTrue(any(self.prefix.glob("lib/python*/site-packages/graphagent/py.typed")))


class Tarball(Manylinux, unittest.TestCase):
    @classmethod
    def install(cls, folder):
        run("tar", "-xf", TARBALL, "-C", folder, "--strip-components=1")
        return folder
