# tier: interop
"""The call sites of a Rust program."""

import shutil
import subprocess
import unittest

import product
from call_chains import Case

RUST = """#[repr(C)] struct Kernel(usize, *const u8, u64, u64, [u32; 7]);
extern "C" { fn graphagent_enable(); fn graphagent_record_kernel(kernel: &Kernel); }
mod model { pub fn forward() { unsafe {
    crate::graphagent_record_kernel(&crate::Kernel(64, b"norm\\0".as_ptr(), 0, 5, [1; 7]));
} } }
fn main() { unsafe { graphagent_enable() }
    model::forward();
}
"""


class Rust(Case):
    @unittest.skipIf(product.SANITIZER, "a sanitized agent needs a sanitized program")
    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_rust_frames_are_demangled_and_placed(self):
        source, library = self.folder / "app.rs", product.AGENT.parent
        source.write_text(RUST)
        link = [f"-L{library}", "-lagent", f"-Clink-arg=-Wl,-rpath,{library}"]
        subprocess.run(["rustc", "-g", *link, "app.rs"], cwd=self.folder, check=True)
        self.trace_program(self.folder / "app")
        expected = [("app::model::forward", str(source), 4), ("app::main", str(source), 7)]
        self.assertEqual(self.chains()[0][:2], expected)
