"""What the text of a cell says. A column is an array of such texts."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from slotlab.io.tables.labels import folded

# As programs write them. In other letter cases they are blank among numbers, but may be words or syllables.
BLANK = frozenset(
    ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "null", "NULL", "None", "undefined", "[]", "-")
)
_BLANK_IN_ANY_CASE = {word.lower() for word in BLANK}


def each(function: Callable[[Any], Any], cells: np.ndarray, dtype: type = object) -> np.ndarray:
    """`function` of every cell, computed once for each distinct one."""
    codes, distinct = pd.factorize(cells.ravel(), use_na_sentinel=False)
    return np.fromiter(map(function, distinct), dtype, len(distinct))[codes].reshape(cells.shape)


def as_text(value: Any) -> str:
    """A cell of a spreadsheet, a MATLAB file or a DataFrame, as a text file would have it."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(as_text, value.ravel() if isinstance(value, np.ndarray) else value))}]"
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def as_texts(values: np.ndarray) -> np.ndarray:
    if values.dtype != object:
        return each(as_text, values)
    convert = str.strip if pd.api.types.infer_dtype(values, skipna=False) == "string" else as_text
    return np.fromiter(map(convert, values), object, len(values))


def number(text: str) -> float:
    """With a decimal point or comma; NaN if it is none."""
    try:
        return math.nan if "_" in text else float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def numbers(cells: np.ndarray) -> np.ndarray:
    """`number` of each cell of a column. NumPy is quicker, where all are written plainly."""
    with suppress(ValueError):
        if "_" not in "".join(cells):
            return np.where(cells == "", "nan", cells).astype(float)
    return each(number, cells, float)


def is_number(text: str) -> bool:
    return math.isfinite(number(text))


def is_blank(text: str) -> bool:
    return text.lower() in _BLANK_IN_ANY_CASE


def meaning(text: str) -> float | str:
    """What two cells share if they say the same: 4 and 4.0, Cat and CAT, NA and nothing."""
    return "" if text in BLANK else value if math.isfinite(value := number(text)) else folded(text)
