"""Turns the keywords of `Workbook.fit` into the request that the compiled module takes."""

import math
import operator
from collections.abc import Mapping
from datetime import date
from typing import Any

from ._values import Failure, WrongType, to_days


def number(value: Any, default: float = 0) -> float:
    return default if value is None else to_days(value)[0] if isinstance(value, date) else float(value)


def request(
    vary: list[str], goals: list[str | None], to: Any, bounds: Any, method: str, settings: dict[str, Any]
) -> dict[str, Any]:
    """The goals are minimize, maximize, residuals and seek, in that order."""
    if len(given := [index for index, formula in enumerate(goals) if formula is not None]) != 1:
        raise Failure("give one of minimize, maximize, residuals and seek")
    if (goals[-1] is None) != (to is None):
        raise Failure("seek and to go together")
    if method not in ("auto", "adam"):
        raise Failure(f'the method must be "auto" or "adam", not {method!r}')
    by_cells = bounds if isinstance(bounds, Mapping) else {} if bounds is None else {"": bounds}
    try:
        limits = [(cells, number(low, -math.inf), number(high, math.inf)) for cells, (low, high) in by_cells.items()]
        numbers = {
            name: value
            if value is None
            else float(value)
            if name in ("tolerance", "rate")
            else min(operator.index(value), 2**62)
            for name, value in settings.items()
        }
        fields = {"goal": given[0], "formula": goals[given[0]], "target": number(to), "uses_adam": method == "adam"}
    except (TypeError, ValueError) as cause:
        raise WrongType(f"a bound, a target or a setting of the fit is no number: {cause}") from None
    return {"vary": vary, "bounds": limits, **fields, **numbers}
