"""What every installed tree must do, however it got there. Nothing leaves a temporary folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import manual
import product

CHECKOUT = product.TESTS.parent
CONSUMER = Path(__file__).resolve().parent / "consumer"
WHEEL_TOOLS = CHECKOUT / "build" / "env" / "manylinux"
PLAY_EXAMPLE = product.player("example")
EXAMPLE_KERNELS, EXAMPLE_EDGES, EXAMPLE_REPLAYS = 19, 24, 20


def run(*command, cwd=None, **variables):
    """Runs a command that must succeed, with none of the variables that point at the build."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("GRAPHAGENT_")}
    result = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=kept | {key: str(value) for key, value in variables.items()},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if result.returncode != 0:
        raise AssertionError(f"{command}: {result.returncode}\n{result.stdout}{result.stderr}")
    return result


def build_setting(name):
    """A value of the CMake cache of the build under test; empty if it has none."""
    cache = (product.PREFIX / "CMakeCache.txt").read_text("utf-8")
    match = re.search(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)
    return match[1] if match else ""


def pip_install(folder, *words):
    """Makes a virtual environment with no pip of its own, installs into it, and returns it."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    pip = [WHEEL_TOOLS / "bin" / "python", "-m", "pip", "--python", folder / "venv/bin/python"]
    run(*pip, "install", "--no-index", *words, cwd=folder)
    return folder / "venv"


class InstalledTree:
    """Cases for a TestCase whose `install(folder)` returns the prefix that it installed to."""

    build = product.PREFIX  # the tree that it was built in
    libdw = "libdw.so.1"

    @classmethod
    def setUpClass(cls):
        cls.prefix = cls.install(product.temporary_folder(cls.addClassCleanup))
        cls.graphexport = cls.prefix / "bin" / "graphexport"
        cls.agent = cls.prefix / "lib" / "libagent.so"
        cls.documents = cls.prefix / "share" / "doc" / "graphagent"

    def setUp(self):
        self.folder = product.temporary_folder(self.addCleanup)
        self.trace = product.Trace(self.folder / "db.sqlite")

    def run_with_installed_agent(self, *command, **variables):
        result = run(*command, cwd=self.folder, LD_DEBUG="libs", **variables)
        loaded = re.findall(r"calling init: (.*/libagent\.so)$", result.stderr, re.MULTILINE)
        self.assertEqual({Path(path).resolve() for path in loaded}, {self.agent})

    def assert_traced_example(self):
        self.assertEqual(self.trace.meta()["complete"], 1)
        sql = "select count from nodes join node_stats on node_id = id"
        counts = self.trace.column(f"{sql} where graph_id = 1 and kind = 'kernel'")
        self.assertEqual(counts, [EXAMPLE_REPLAYS] * EXAMPLE_KERNELS)

        plain = run("dot", "-Tplain", self.folder / "graph_1.dot").stdout
        self.assertEqual(len(re.findall("^edge ", plain, re.MULTILINE)), EXAMPLE_EDGES)

    def assert_traced_consumer(self, program, **variables):
        self.run_with_installed_agent(program, GRAPHAGENT_DB="db.sqlite", **variables)
        sql = "select path, total_ns from nodes join node_stats on node_id = id"
        bricks = self.trace.rows(f"{sql} where kind = 'brick' and name = 'RmsNorm'")
        self.assertEqual(bricks, [("Layer 3", 1500)])

    def test_record_and_dot_do_the_main_job_through_a_link(self):
        link = self.folder / "graphexport"
        link.symlink_to(self.graphexport)
        self.run_with_installed_agent(link, "record", "-o", "db.sqlite", "--", *PLAY_EXAMPLE)
        run(link, "db.sqlite", "--dot", "-o", "graph", cwd=self.folder)
        self.assert_traced_example()
        self.assertIn("decode/layer 1/RmsNorm", self.trace.column("select path from nodes"))

    def test_the_bare_library_name_traces_and_the_agent_finds_graphexport(self):
        self.run_with_installed_agent(
            *PLAY_EXAMPLE,
            CUDA_INJECTION64_PATH="libagent.so",
            LD_LIBRARY_PATH=self.agent.parent,
            GRAPHAGENT_DB="db.sqlite",
            GRAPHAGENT_DOT="graph",
            PATH=self.folder,
        )
        self.assert_traced_example()

    def test_pkg_config_builds_a_user_of_the_c_api(self):
        query = ["pkg-config", "--cflags", "--libs", "graphagent"]
        flags = run(*query, PKG_CONFIG_LIBDIR=self.prefix / "lib" / "pkgconfig").stdout
        run("cc", CONSUMER / "consumer.c", "-o", self.folder / "consumer", *shlex.split(flags))
        self.assert_traced_consumer(self.folder / "consumer", LD_LIBRARY_PATH=self.agent.parent)

    def test_find_package_builds_a_user_of_the_c_api(self):
        version = build_setting("CMAKE_PROJECT_VERSION")
        options = [f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DWANTED_VERSION={version}"]
        run("cmake", "-S", CONSUMER, "-B", self.folder, *options)
        self.assertIn(f"graphexport {version}", run("cmake", "--build", self.folder).stdout)
        self.assert_traced_consumer(self.folder / "consumer")

    def python(self):
        """The command of a Python that imports the installed package."""
        return ["env", f"PYTHONPATH={self.prefix}/lib/python3/dist-packages", sys.executable]

    def test_the_python_package_reads_with_the_graphexport_beside_it(self):
        run(self.graphexport, "record", "-o", self.trace.path, "--", *PLAY_EXAMPLE)
        script = (
            "import graphagent as g; print(len(g.open('db.sqlite').steps), g.graphexport_path())"
        )
        printed = run(*self.python(), "-c", script, cwd=self.folder).stdout
        self.assertEqual(printed, f"{EXAMPLE_REPLAYS} {self.graphexport}\n")
        self.assertIn("--scheduler", run(self.prefix / "bin" / "graphagent-dask", "--help").stdout)

    def test_man_finds_the_page(self):
        page = run("man", "graphexport", MANPATH=self.prefix / "share" / "man").stdout
        self.assertIn("GRAPHEXPORT(1)", page)

    def test_the_manual_is_whole_and_has_no_dead_link(self):
        pages = manual.pages(self.documents)
        self.assertEqual(len(pages), len(manual.pages()))
        self.assertEqual(manual.dead_links(pages), [])

    def test_it_holds_the_plug_ins_and_no_test_program(self):
        def plug_ins(prefix):
            return sorted(path.name for path in prefix.glob("lib/graphagent/*"))

        self.assertEqual(plug_ins(self.prefix), plug_ins(self.build))
        self.assertFalse((self.prefix / "libexec" / "graphagent" / "play").exists())
        self.assertFalse((self.prefix / "bin" / "graphagent-gpu-tests").exists())

    def test_the_third_party_notice_names_every_library_that_is_linked_or_copied(self):
        notice = (self.documents / "docs" / "third-party.md").read_text("utf-8")
        cache = (self.build / "CMakeCache.txt").read_text("utf-8")
        linked = re.findall(r"^[\w-]+_ARCHIVE:FILEPATH=(.*)$", cache, re.MULTILINE)
        names = {Path(path).name for path in [*linked, *self.prefix.glob("lib/graphagent/lib*")]}
        self.assertLessEqual({"libsqlite3.a", self.libdw}, names)
        self.assertEqual({name for name in names if f"`{name}`" not in notice}, set())
        if Path("/usr/share/doc/libdw-dev/copyright").exists():
            self.assertIn("LGPL-3", (self.documents / "third-party" / "libdw").read_text("utf-8"))

    def test_the_agent_and_graphexport_need_only_libc(self):
        for path in [self.graphexport, self.agent]:
            with self.subTest(path.name):
                dynamic = run("readelf", "--dynamic", path, LC_ALL="C").stdout
                needed = set(re.findall(r"NEEDED.*\[(lib[^.]*)", dynamic))
                self.assertLessEqual(needed, {"libc", "libm", "libdl", "libpthread", "librt"})

    def test_nothing_looks_for_libraries_in_the_build(self):
        for path in [self.graphexport, *self.prefix.glob("lib/**/*.so")]:
            with self.subTest(path.name):
                dynamic = run("readelf", "--dynamic", path, LC_ALL="C").stdout
                self.assertNotRegex(dynamic, r"R(UN)?PATH.*[\[:]/")
