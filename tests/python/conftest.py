import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SHEAF_BUILD", "build")
SAVINGS = "name rate = B1\nname years = B2\nname total = B3\nB1: 0.03\nB2: 10\nB3 = 1000 * (1 + rate) ^ years\n"

# The package of the build comes first, here and in the processes that the tests start.
sys.path.insert(0, str(BUILD / "site"))
os.environ["PYTHONPATH"] = str(BUILD / "site")
# A shell starts background jobs with Ctrl-C ignored, which Python would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def book():
    import sheaf

    return sheaf.Workbook()


@pytest.fixture
def savings():
    import sheaf

    return sheaf.parse(SAVINGS)


@pytest.fixture
def python():
    """Runs a script in a process of its own, which must end well, and gives its output."""

    def run(script: str) -> str:
        Path("script.py").write_text(textwrap.dedent(script))
        result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=120)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run
