"""What a page is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import xarray as xr


@dataclass(frozen=True)
class Figure:
    """`draw(*arguments, **options)`, one of `slotlab.plot`. `numbers` are saved beside it as a table."""

    name: str
    caption: str  # what to look for
    answers: str  # which figure of a paper, if any
    draw: Callable[..., Any]
    arguments: tuple[Any, ...]
    numbers: pd.DataFrame | xr.Dataset | xr.DataArray
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    caption: str
    rows: pd.DataFrame


Block = Figure | Table | str


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    findings: Sequence[str]
    sections: Sequence[Section]


def stacked(results: dict[Any, xr.DataArray], name: str = "source") -> pd.DataFrame:
    """Several arrays as one tidy table."""
    return pd.concat({key: array.to_series() for key, array in results.items()}, names=[name]).reset_index()


def listing(items: Sequence[object]) -> str:
    """1, 2 and 3; or 1 to 5, for a run of whole numbers."""
    words = [str(item) for item in items]
    if len(words) > 2 and words[0].isdigit() and words == [str(int(words[0]) + i) for i in range(len(words))]:
        return f"{words[0]} to {words[-1]}"
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
