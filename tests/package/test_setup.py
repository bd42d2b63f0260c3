# tier: interop
"""The set-up code, with the real apt-get, curl and micromamba on repositories of its own."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
import unittest

from installed import CHECKOUT, run
from product import temporary_folder

PROGRAMS = "awk curl dpkg dpkg-query env mkdir mv rm sed sha256sum sort uname"
MICROMAMBA = shutil.which("micromamba") or shutil.which(CHECKOUT / "build/env/micromamba")


class Case(unittest.TestCase):
    """PATH has no program that can install anything until a case adds it."""

    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)
        (self.folder / "tools").symlink_to(CHECKOUT / "tools")
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        for name in PROGRAMS.split():
            self.add_program(name)
        self.variables = {"PATH": self.bin, "HOME": self.folder, "DPKG_ADMINDIR": self.folder}
        installed = "Status: install ok installed\nVersion: 1\nArchitecture: all\n"
        packages = ("ca-certificates", "curl", "present")
        self.write("status", "\n".join(f"Package: {name}\n{installed}" for name in packages))

    def add_program(self, name, path=None):
        (self.bin / name).symlink_to(path or shutil.which(name))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def shell(self, script, status=0, **variables):
        prelude = "set -euo pipefail; source tools/setup/requirements.sh"
        result = subprocess.run(
            [shutil.which("bash"), "-c", f"{prelude}; {script}", "setup"],
            cwd=self.folder,
            env={**self.variables, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result


@unittest.skipUnless(shutil.which("apt-get"), "needs apt-get")
class Apt(Case):
    """apt has the temporary folder as its root, and stops once it has fetched the packages."""

    def setUp(self):
        super().setUp()
        self.add_program("apt-get")
        for folder in ("repository", "var/lib/apt/lists", "var/cache/apt/archives"):
            (self.folder / folder).mkdir(parents=True)
        for name in ("present", "wanted", "extra"):
            self.pack(name)
        index = run("dpkg-scanpackages", ".", cwd=self.folder / "repository").stdout
        self.write("repository/Packages", index)
        self.write("etc/apt/sources.list", f"deb [trusted=yes] copy:{self.folder}/repository ./\n")
        settings = f'Dir "{self.folder}/"; Dir::State::status "{self.folder}/status";\n'
        self.variables["APT_CONFIG"] = self.write("conf", settings + 'APT::Get::Download-Only "1";')
        if os.geteuid() != 0:  # this root needs no privilege
            self.write("bin/sudo", '#!/bin/sh\n[ "$1" = -n ] || exec "$@"\n').chmod(0o755)

    def pack(self, name):
        fields = "Version: 2\nArchitecture: all\nRecommends: extra\nMaintainer: a\nDescription: a\n"
        self.write(f"{name}/DEBIAN/control", f"Package: {name}\n{fields}").parent.chmod(0o755)
        run("dpkg-deb", "--build", name, "repository", cwd=self.folder)

    def fetched(self):
        return [path.name for path in self.folder.glob("var/cache/apt/archives/*.deb")]

    def test_only_missing_packages_are_installed(self):
        self.shell("apt_require present wanted")
        self.assertEqual(self.fetched(), ["wanted_2_all.deb"])

    def test_apt_is_left_alone_when_nothing_is_missing(self):
        self.assertEqual(self.shell("apt_require present").stderr, "")
        self.assertEqual(os.listdir(self.folder / "var/lib/apt/lists"), [])

    def test_an_unknown_package_is_named(self):
        self.assertIn("Unable to locate package absent", self.shell("apt_require absent", 2).stderr)

    def test_without_root_the_missing_packages_are_named(self):
        (self.bin / "sudo").unlink(missing_ok=True)
        as_user = "" if os.geteuid() else "apt_may_install() { false; };"
        result = self.shell(f"{as_user} apt_require present wanted extra", 2)
        self.assertIn("apt-get install wanted extra\n", result.stderr)
        self.assertEqual(self.fetched(), [])


@unittest.skipUnless(MICROMAMBA, "needs micromamba")
class Conda(Case):
    """The name conda-forge leads to a folder that has versions 1 and 2 of one package."""

    def setUp(self):
        super().setUp()
        self.add_program("micromamba", MICROMAMBA)
        self.write(".condarc", f"channel_alias: {self.folder.as_uri()}\noffline: true\n")
        self.channel = self.folder / "conda-forge" / "noarch"
        self.channel.mkdir(parents=True)
        packages = dict(map(self.pack, "12"))
        (self.channel / "repodata.json").write_text(json.dumps({"packages": packages}))
        self.version = self.folder / "build/env/x/version"

    def pack(self, version):
        index = {"name": "sample", "version": version, "build": "0", "build_number": 0}
        files = {"info/index.json": json.dumps(index), "info/files": "version", "version": version}
        path = self.channel / f"sample-{version}-0.tar.bz2"
        with tarfile.open(path, "w:bz2") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        return path.name, {**index, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}

    def test_an_environment_is_remade_only_when_its_specs_change(self):
        self.shell("conda_require x sample=1")
        self.assertEqual(self.version.read_text(), "1")
        self.assertEqual(self.shell("conda_require x sample=1").stderr, "")
        self.shell("conda_require x sample=2")
        self.assertEqual(self.version.read_text(), "2")

    def test_a_failed_environment_is_not_taken_for_done(self):
        for _ in range(2):
            self.assertIn("does not exist", self.shell("conda_require x sample=3", 2).stderr)


class Download(Case):
    def test_it_is_kept_only_with_the_right_checksum(self):
        url = self.write("served", "data\n").as_uri()
        right, wrong = (hashlib.sha256(text).hexdigest() for text in (b"data\n", b"other\n"))
        self.shell(f"download_checked {url} {right} got.right")
        self.shell(f"download_checked {url} {wrong} got.wrong", 1)
        self.assertEqual([path.name for path in self.folder.glob("got.*")], ["got.right"])

    def test_with_no_conda_and_no_download_it_says_what_to_install(self):
        script = f"MICROMAMBA_RELEASE={self.folder.as_uri()}; conda_require x sample=1"
        self.assertIn("put micromamba, mamba or conda on PATH", self.shell(script, 2).stderr)


class Toolkit(Case):
    """Which toolkit is chosen. None is fetched."""

    def toolkit(self, version):
        self.write("toolkit/include/nvtx3/nvToolsExt.h", "")
        self.write("toolkit/include/cuda.h", f"#define CUDA_VERSION {version}\n")
        self.write("toolkit/extras/CUPTI/include/cupti.h", "")

    def chosen(self, need):
        script = f"conda_require() {{ :; }}; cuda_require {need}; echo ${{CUDA_ROOT#$PWD/}}"
        return self.shell(script, CUDAToolkit_ROOT=self.folder / "toolkit").stdout.strip()

    def test_a_toolkit_serves_for_headers_but_not_for_an_nvcc_that_it_lacks(self):
        self.toolkit(12080)
        self.assertEqual(self.chosen("headers"), "toolkit")
        self.assertEqual(self.chosen("nvcc"), "build/env/cuda")

    def test_a_toolkit_that_is_too_old_is_passed_over(self):
        self.toolkit(11080)
        self.assertEqual(self.chosen("headers"), "build/env/cuda-headers-13.2")

    def test_a_caller_may_ask_for_a_newer_toolkit(self):
        self.toolkit(12080)
        self.assertEqual(self.chosen("headers 13.0"), "build/env/cuda-headers-13.2")

    def test_the_fetched_toolkit_is_no_newer_than_the_driver_where_that_is_possible(self):
        for driver, ceiling in {"12.2": "12.4", "12.8": "12.8", "13.10": "13.2"}.items():
            with self.subTest(driver):
                banner = f"| Driver Version: 1  CUDA Version: {driver} |"
                self.write("bin/nvidia-smi", f"#!/bin/sh\necho '{banner}'\n").chmod(0o755)
                self.assertEqual(self.shell("cuda_ceiling 12.4").stdout, f"{ceiling}\n")
