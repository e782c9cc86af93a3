"""The wheel, and the plug-in for pytest."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest

FITTED = [0.5, 1.2, 2, 3]  # the parameters that the Adam sample's data was made with


def run(*command, status=0, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def test_the_plugin_makes_a_test_of_each_expectation():
    Path("good.sheet").write_text("A1: 2\nexpect A1 is 2\nexpect A1 * A1 is 5\n")
    Path("broken.sheet").write_text("A1 = 1 +\n")
    pytest_ = [sys.executable, "-m", "pytest", "-p", "sheaf.pytest_plugin", "-v"]
    alone = {"env": os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}}
    assert "no tests ran" in run(*pytest_, status=5, **alone)
    output = run(*pytest_, "--sheaf", "--continue-on-collection-errors", status=1, **alone)
    assert re.search(r"good.sheet::2: expect A1 PASSED", output)
    assert "good.sheet:3: failed" in output and "broken.sheet:1" in output
    assert "1 failed, 1 passed, 1 error" in output


def test_the_wheel_brings_all_that_it_needs(root, build):
    if "SHEAF_SANITIZE:STRING=\n" not in (build / "CMakeCache.txt").read_text():
        pytest.skip("a sanitized module loads only where the sanitizer is preloaded")
    tools = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run(root / "apps/python/make_wheel", sys.executable, build, "dist", env=os.environ | tools)
    (wheel,) = Path("dist").glob("sheaf-*-manylinux*.whl")
    venv.create("bare")
    clean = {"env": {"PATH": str(Path("bare/bin").resolve())}}
    run(sys.executable, "-m", "pip", "--python", "bare/bin/python", "install", "--no-index", wheel, **clean)

    script = """
import importlib.metadata, importlib.resources, sheaf
assert sheaf.eval('REGEXEXTRACT(UPPER("straße 12"), "[A-Z]+")') == "STRASSE"
assert sheaf.__version__ == importlib.metadata.version("sheaf")
assert importlib.metadata.entry_points(group="pytest11")["sheaf"].value == "sheaf.pytest_plugin"
assert all((importlib.resources.files("sheaf") / name).is_file() for name in ("py.typed", "_core.pyi"))
print(sheaf.sample("adam"))
print(*{line.split()[-1] for line in open("/proc/self/maps") if any(name in line for name in ("icu", "re2", "tbb"))})
"""
    sample, libraries = run("python", "-c", script, **clean).splitlines()
    assert libraries and all("/sheaf.libs/" in library for library in libraries.split())
    output = run("sheaf", "run", sample, "--show", "Summary!B2:B5", "--format", "csv", **clean)
    assert list(map(float, output.split())) == pytest.approx(FITTED, abs=1e-3)


def test_the_stubs_name_all_of_the_compiled_module(root):
    from sheaf._core import Book

    stubbed = set(re.findall(r"def (\w+)", (root / "apps/python/sheaf/_core.pyi").read_text()))
    assert stubbed == {name for name, member in vars(Book).items() if callable(member) or name == "closed"} - {
        "__new__"
    }
