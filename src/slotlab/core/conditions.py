"""Conditions: columns with a value for each trial, by which trials are analysed apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from slotlab.core.errors import InputError, suggest

MAX_CONDITIONS = 16
Columns = Mapping[str, np.ndarray]
Condition = dict[str, Any]  # a value for some columns; empty for all trials


def checked_columns(given: Mapping[str, Any] | None, trials: int) -> dict[str, np.ndarray]:
    if not isinstance(given, Mapping | None):
        raise InputError('conditions must be a dict of columns, as in conditions={"cued": cued}.')
    columns = {str(name): np.asarray(column) for name, column in (given or {}).items()}
    for name, column in columns.items():
        if column.shape != (trials,):
            raise InputError(f"conditions[{name!r}] has shape {column.shape}; expected ({trials},), a value a trial.")
    return columns


def distinct(columns: Columns) -> list[Condition]:
    """The combinations of values that occur, sorted. Without columns there is one, of all trials."""
    for name, column in columns.items():
        if any(own is None or own != own for own in column.tolist()):
            raise InputError(f"conditions[{name!r}] is NaN or None for some trials. Give those a value of their own.")
    rows = sorted(set(zip(*(column.tolist() for column in columns.values()))))
    if len(rows) > MAX_CONDITIONS:
        raise InputError(
            f"The conditions {', '.join(columns)} have {len(rows)} combinations; the limit is {MAX_CONDITIONS}. "
            "Each is analysed on its own, so name only what should be kept apart."
        )
    return [dict(zip(columns, row)) for row in rows] or [{}]


def belongs(columns: Columns, condition: Condition, trials: int) -> np.ndarray:
    """Which trials are of `condition`."""
    for name in condition.keys() - columns.keys():
        hint = suggest(str(name), columns) if columns else "They have none."
        raise InputError(f"These trials have no condition {name!r}. {hint}")
    return np.logical_and.reduce([np.ones(trials, bool), *(columns[name] == own for name, own in condition.items())])


def label(condition: Condition) -> str:
    """Such as "forward", or "cued=1"."""
    alone = len(condition) == 1
    return ", ".join(own if alone and isinstance(own, str) else f"{name}={own}" for name, own in condition.items())


def part_key(condition: Condition, analysis: str) -> str:
    """Under which `dissect` gives an analysis's result for a condition, such as "forward/behavior"."""
    return f"{label(condition)}/{analysis}" if condition else analysis
