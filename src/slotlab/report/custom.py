"""A user's own analyses."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from slotlab.analysis.seam import Analysis, View
from slotlab.core.errors import InputError
from slotlab.plot.canvas import figure
from slotlab.report.blocks import Block, Figure, Table
from slotlab.report.topic import Topic
from slotlab.report.words import paragraph

_MOST_ROWS = 200


def custom_topic(analysis: Analysis) -> Topic:
    title = analysis.title or analysis.name
    question = title if title.endswith("?") else f"{title}:"
    return Topic(analysis.name, title, partial(_blocks, analysis, title), question, partial(_caption, analysis))


def _call(analysis: Analysis, what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        raise InputError(
            f"The {what} of the analysis {analysis.name} raised {type(error).__name__}: {error}. "
            f"Correct it, or leave {what}= out, and make the report again."
        ) from error


def _caption(analysis: Analysis, view: View) -> str:
    return str(_call(analysis, "caption", analysis.caption, view.parts[analysis.name])) if analysis.caption else ""


@figure((5.5, 3.2))
def _draw(analysis: Analysis, result: xr.Dataset, *, ax: Axes | None = None) -> None:
    assert analysis.figure
    _call(analysis, "figure", analysis.figure, result, ax)


def _rows(result: xr.Dataset) -> pd.DataFrame:
    """Variables on the same axes stand side by side. Others get rows of their own, and are never crossed."""
    result = result.reset_coords(drop=True)
    tables = [
        result[[name for name, own in result.items() if own.dims == dims]]
        for dims in dict.fromkeys(own.dims for own in result.values())
    ]
    frames = [
        own.to_dataframe().reset_index() if own.dims else pd.DataFrame([{name: own[name].item() for name in own}])
        for own in tables
    ]
    return pd.concat([own.convert_dtypes() for own in frames], ignore_index=True) if frames else pd.DataFrame()


def _blocks(analysis: Analysis, title: str, view: View) -> Iterator[Block]:
    result, caption = view.parts[analysis.name], _caption(analysis, view)
    rows = _rows(result).rename(columns=str)
    if analysis.figure:
        yield Figure(analysis.name, title, caption, _draw, (analysis, result), rows)
    elif rows.empty:
        yield caption or "Its result has no numbers."
    else:
        cut = f"These are the first {_MOST_ROWS} of {len(rows):,} rows." * (len(rows) > _MOST_ROWS)
        yield Table(title, paragraph(caption, cut), rows[:_MOST_ROWS])
