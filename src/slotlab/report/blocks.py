"""What a page is made of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr


@dataclass(frozen=True)
class Figure:
    """`draw(*arguments, **options)`, a figure of slotlab's. `numbers` are saved beside it as a table."""

    name: str  # of its files
    title: str
    caption: str  # what this result shows, and then how to read the figure
    draw: Callable[..., Any]
    arguments: tuple[Any, ...]
    numbers: pd.DataFrame | xr.Dataset | xr.DataArray
    options: dict[str, Any] = field(default_factory=dict)
    folded: bool = False  # a supplement
    compare: str = ""  # with which figure of a paper


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: pd.DataFrame
    folded: bool = False


Block = Figure | Table | str


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Answer(NamedTuple):
    question: str
    text: str
    about: str = ""  # which network, where the page has several


class Page(NamedTuple):
    """It opens with `lead`, such as the task, beside the `answers`. Sections of one title are shown as one."""

    title: str
    lead: Section
    answers: Sequence[Answer] = ()
    sections: Sequence[Section] = ()
    references: Sequence[str] = ()


def stacked(results: dict[Any, xr.DataArray], name: str = "source") -> pd.DataFrame:
    """Several arrays as one tidy table."""
    return pd.concat({key: array.to_series() for key, array in results.items()}, names=[name]).reset_index()


def gathered(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, list[Any]]:
    """The values under each key, both in their order."""
    groups: dict[Any, list[Any]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
