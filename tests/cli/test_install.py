"""sheaf outside the checkout: installed, packaged and embedded."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, not_sanitized

IN_CONDA = "CMAKE_CXX_COMPILER:FILEPATH=/usr/" not in (BUILD / "CMakeCache.txt").read_text()


def output_of(*command: object) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_example(program: Path) -> None:
    def payment(rate: float) -> float:
        return 202_250 * rate / 12 / (1 - (1 + rate / 12) ** -360)

    assert output_of(program) == "".join(f"{rate:g}%: {payment(rate / 100):.2f}\n" for rate in (3, 4.5, 6))


def check_installed(prefix: Path) -> None:
    assert output_of(prefix / "bin/sheaf", "test", prefix / "share/sheaf/sheets/adam.sheet").endswith(" 0 failed\n")
    Path("own.sheet").write_text('use adam\nA1 = LENGTH("1,2,3", ",")\n')
    assert output_of(prefix / "bin/sheaf", "run", "own.sheet", "--show", "A1") == "3\n"
    assert (prefix / "share/man/man1/sheaf.1").read_text().startswith(".TH SHEAF 1")
    assert "_sheaf" in (prefix / "share/bash-completion/completions/sheaf").read_text()


def test_the_example_program():
    check_example(BUILD / "tests/sheaf_example")


@not_sanitized
def test_install_and_find_package(tmp_path):
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    check_installed(tmp_path / "prefix")
    output_of(
        "cmake", "-G", "Ninja", "-S", ROOT / "examples/embed", "-B", "host", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"
    )
    output_of("cmake", "--build", "host")
    check_example(tmp_path / "host/embed")


@not_sanitized
@pytest.mark.skipif(IN_CONDA or not shutil.which("dpkg-shlibdeps"), reason="the build does not use Debian's libraries")
def test_debian_package(tmp_path):
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "package")
    (package,) = tmp_path.glob("package/sheaf_*.deb")
    assert "libc6" in output_of("dpkg-deb", "--field", package, "Depends")
    output_of("dpkg-deb", "--extract", package, "root")
    check_installed(tmp_path / "root/usr")


@not_sanitized
def test_fetch_content_gives_the_library_alone():
    """Linking would build the whole engine again, so this compiles only the host's own file."""
    output_of("cmake", "-G", "Ninja", "-S", ROOT / "examples/embed", "-B", "host", f"-DSHEAF_REPOSITORY=file://{ROOT}")
    output_of("ninja", "-C", "host", "CMakeFiles/embed.dir/main.cpp.o")
    steps = output_of("ninja", "-C", "host", "-t", "commands", "all")
    assert "libsheaf_engine.a" in steps
    assert "cli/main.cpp" not in steps


@not_sanitized
def test_all_missing_libraries_are_named_at_once():
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "TBB", "Eigen3")]
    result = subprocess.run(["cmake", "-G", "Ninja", "-S", ROOT, "-B", "b", *hidden], capture_output=True, text=True)
    assert result.returncode != 0
    assert "apt install libfmt-dev libtbb-dev libeigen3-dev\n" in result.stderr
