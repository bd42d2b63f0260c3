"""How the PyTorch hook gets into a process. A stand-in for torch lacks all that the hook needs, so
the hook's one line on stderr shows when it ran. tests/gpu has the cases with the real torch."""

import os
import subprocess
import sys
import unittest

import product

HOOK = product.PREFIX / "share" / "graphagent" / "python"
HOOK_RAN = "graphagent: --torch gives no scopes: "


class SiteCustomize(unittest.TestCase):
    def setUp(self):
        self.folder = product.temporary_folder(self.addCleanup)
        self.write("torch/__init__.py", "answer = 42")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, "utf-8")

    def python(self, code, hooks=(HOOK,), switch="1"):
        path = os.pathsep.join(map(str, [*hooks, self.folder]))
        env = {**os.environ, "PYTHONPATH": path, "GRAPHAGENT_TORCH": switch}
        result = subprocess.run(
            [sys.executable, "-c", code], env=env, capture_output=True, text=True, check=False
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout, result.stderr

    def test_torch_is_not_imported_for_a_program_that_does_not_use_it(self):
        code = "import sys; print([name for name in sys.modules if 'torch' in name])"
        self.assertEqual(self.python(code), ("[]\n", ""))

    def test_the_hook_runs_once_and_its_failure_does_not_stop_the_program(self):
        code = "import importlib, torch; importlib.reload(torch); print(torch.answer)"
        stdout, stderr = self.python(code)
        self.assertEqual(stdout, "42\n")
        self.assertRegex(stderr, rf"\A{HOOK_RAN}.*torch\._C.*\n\Z")

    def test_looking_for_torch_is_not_importing_it(self):
        look = "import importlib.util; print(importlib.util.find_spec('torch').name)"
        self.assertEqual(self.python(look), ("torch\n", ""))
        self.assertIn(HOOK_RAN, self.python(f"{look}; import torch")[1])

    def test_the_hook_is_found_after_the_program_has_replaced_the_path(self):
        code = f"import sys; sys.path.remove({str(HOOK)!r}); import torch"
        self.assertIn("torch._C", self.python(code)[1])

    def test_a_failed_import_of_torch_raises_as_usual(self):
        self.write("torch/__init__.py", "raise ImportError('no driver')")
        code = "try: import torch\nexcept ImportError as error: print(error)"
        self.assertEqual(self.python(code), ("no driver\n", ""))

    def test_the_variable_turns_the_hook_off(self):
        self.assertEqual(self.python("import torch", switch="0"), ("", ""))

    def test_the_users_sitecustomize_runs_once_and_keeps_its_name(self):
        self.write("sitecustomize.py", "print('mine'); value = 7")
        code = "import sitecustomize; print(sitecustomize.value)"
        self.assertEqual(self.python(code), ("mine\n7\n", ""))
        self.assertEqual(self.python(code, hooks=(HOOK, f"{HOOK}/.")), ("mine\n7\n", ""))

    def test_the_users_sitecustomize_may_be_a_package_that_imports_torch(self):
        self.write("sitecustomize/__init__.py", "from . import part")
        self.write("sitecustomize/part.py", "import torch; print(torch.answer)")
        stdout, stderr = self.python("pass")
        self.assertEqual(stdout, "42\n")
        self.assertIn(HOOK_RAN, stderr)

    def test_an_error_in_the_users_sitecustomize_is_reported_as_without_the_hook(self):
        self.write("sitecustomize.py", "raise ValueError('mine')")
        self.assertIn("ValueError: mine", self.python("pass")[1])
        self.assertEqual(self.python("pass"), self.python("pass", hooks=()))
