"""Google Sheets' formula language as a fast, offline engine.

>>> import sheaf
>>> sheaf.eval("SUM(MAP(SEQUENCE(3), LAMBDA(n, n^2)))")
14.0
"""

# Importing sheaf must be quick, so `typing`, `dataclasses`, NumPy and pandas are imported only where they are needed.
from __future__ import annotations

import os

from ._core import __version__
from ._options import checked
from ._values import Cancelled, Error, Failure, Notice, WrongType
from ._workbook import Workbook, path_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any, Unpack

    from ._options import Options

__all__ = ["Cancelled", "Error", "Failure", "Notice", "Workbook", "__version__", "eval", "open", "parse", "sample"]


def open(path: str | os.PathLike[str], **options: Unpack[Options]) -> Workbook:
    """Opens a .sheet, xlsx, CSV or TSV file."""
    book = Workbook._unloaded(checked(options))
    book._open(path_bytes(path), book._options)
    return book._give_notices()


def parse(content: str | bytes, name: str = "workbook.sheet", **options: Unpack[Options]) -> Workbook:
    """Opens a file's content. The ending of `name` says which format it is in."""
    if not isinstance(content, str | bytes | bytearray | memoryview):
        raise WrongType(f"expected a str or bytes, but got {type(content).__name__}")
    book = Workbook._unloaded(checked(options))
    book._parse(
        content.encode(errors="surrogatepass") if isinstance(content, str) else bytes(content), name, book._options
    )
    return book._give_notices()


def eval(formula: str, **options: Unpack[Options]) -> Any:
    """Calculates one formula in an empty workbook, with the bundled libraries in use."""
    options.setdefault("libraries", True)
    return Workbook(**options)[formula]


def sample(name: str) -> Path:
    """The path of a sample workbook, such as "adam" or "loan"."""
    from pathlib import Path

    samples = {path.stem: path for path in Path(__file__).with_name("sheets").glob("*.sheet")}
    if found := samples.get(name.removesuffix(".sheet")):
        return found
    raise Failure(f"there is no sample {name}; the samples are {', '.join(sorted(samples))}")
