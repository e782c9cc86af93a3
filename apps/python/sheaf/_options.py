"""The keywords with which a workbook is opened."""

from __future__ import annotations

import os
from datetime import date

from ._values import Failure, WrongType, to_days

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, TypedDict

    class Options(TypedDict, total=False):
        locale: str | None
        encoding: str | None
        now: date | float | None
        seed: int | None
        threads: int
        max_depth: int | None
        max_cells: int | None
        max_memory: int | None
        timeout: float | None
        sheets_limits: bool
        allow_read: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
        libraries: bool


DEFAULTS: dict[str, Any] = dict.fromkeys(
    ("locale", "encoding", "now", "seed", "max_depth", "max_cells", "max_memory", "timeout")
) | {"threads": 0, "sheets_limits": False, "allow_read": (), "libraries": False}
# The bits that each whole number may take.
BITS = {"seed": 64, "threads": 31, "max_depth": 31, "max_cells": 63, "max_memory": 64}


def converted(name: str, value: Any) -> Any:
    if name in BITS:
        if not 0 <= (number := value.__index__()) < 1 << BITS[name]:
            raise Failure(f"the option {name} is out of range")
        return number
    if name == "allow_read":
        return [os.fsdecode(folder) for folder in ([value] if isinstance(value, str | os.PathLike) else value)]
    if name in ("now", "timeout"):
        return to_days(value)[0] if name == "now" and isinstance(value, date) else value.__float__()
    if not isinstance(value, str if name in ("locale", "encoding") else bool):
        raise TypeError
    return value


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """All options, as the compiled module takes them."""
    result = dict(DEFAULTS)
    for name, value in options.items():
        if name not in DEFAULTS:
            raise WrongType(f"there is no option {name}; the options are {', '.join(DEFAULTS)}")
        try:
            result[name] = DEFAULTS[name] if value is None else converted(name, value)
        except (AttributeError, TypeError):
            raise WrongType(f"the option {name} cannot be {value!r}") from None
    return result
