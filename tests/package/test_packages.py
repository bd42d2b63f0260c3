# tier: interop
"""The tarball and the .deb, unpacked outside the checkout, run the main job."""

import re
import shutil
import unittest

import product
from installed import InstalledTree, run


def pack(generator, folder, pattern):
    run("cpack", "--config", product.PREFIX / "CPackConfig.cmake", "-G", generator, "-B", folder)
    shutil.rmtree(folder / "_CPack_Packages")
    (package,) = folder.glob(pattern)
    return package


class Tarball(InstalledTree, unittest.TestCase):
    @classmethod
    def install(cls, folder):
        prefix = folder / "any name"
        prefix.mkdir()
        run("tar", "-xf", pack("TGZ", folder, "*.tar.gz"), "-C", prefix, "--strip-components=1")
        return prefix


@unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")
class Deb(InstalledTree, unittest.TestCase):
    @classmethod
    def install(cls, folder):
        cls.package = pack("DEB", folder, "*.deb")
        cls.root = folder / "root"
        run("dpkg-deb", "--extract", cls.package, cls.root)
        return cls.root / "usr"

    def test_the_agent_lies_where_the_loader_always_looks(self):
        headers = run("readelf", "--program-headers", self.graphexport, LC_ALL="C").stdout
        loader = re.search(r"interpreter: (.*)\]", headers)[1]
        searched = re.findall(r"(\S+) \(system search path\)", run(loader, "--help").stdout)
        self.assertIn(f"/{self.agent.parent.relative_to(self.root)}", searched)

    def test_it_depends_on_libc_and_on_nothing_of_cuda_or_for_development(self):
        depends = run("dpkg-deb", "--field", self.package, "Depends").stdout
        self.assertRegex(depends, r"libc6 \(>= [\d.]+\)")
        self.assertNotRegex(depends, "cuda|cupti|nvidia|-dev")
