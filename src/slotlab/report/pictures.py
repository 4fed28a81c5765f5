"""Figures as PNG and SVG. One is drawn only if the folder does not hold it already."""

import io
import itertools
import pickle
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.figure
import pandas as pd
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg

from slotlab.core.spare import SPARES, Job, work_ahead
from slotlab.plot.canvas import STYLE
from slotlab.report import stamps
from slotlab.report.blocks import Figure, Section

DPI = 170
DRAWN = ".drawn"  # the recipe and the `stamp` of each picture of the last report
_DATA = ("builtins", "copyreg", "numpy", "pandas", "pyarrow", "xarray")


class Picture(NamedTuple):
    png: bytes
    svg: bytes

    def stamp(self, recipe: str) -> str:
        """Ties these very bytes to what they were drawn from."""
        return stamps.digest(recipe, *self)


class Drawing:
    """The pictures of one report, in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._software = folder, _software()
        self._before = set(stamps.content(folder / DRAWN).decode(errors="replace").split())
        self._begun: dict[str, Future[Picture]] = {}

    def begin(self, sections: Iterable[Section]) -> None:
        """Let spare cores start on these figures, while this one makes the rest of the page."""
        figures = (own for _, blocks in sections for own in blocks if isinstance(own, Figure))
        for spare, figure in zip(itertools.cycle(SPARES.get()), figures):
            if (recipe := self._recipe(figure)) and recipe not in self._before and recipe not in self._begun:
                with suppress(Exception):  # as in `work_ahead`, what fails there is drawn here
                    self._begun[recipe] = spare.submit(_render_with, *self._job(figure).arguments)

    def finish(self, figures: Mapping[str, Figure]) -> tuple[dict[str, Picture], str]:
        """Of figures by the stem of their files; and the text of `DRAWN` for the next report."""
        recipes = {stem: own for stem, figure in figures.items() if (own := self._recipe(figure))}
        stored = {stem: self._stored(stem) for stem in recipes}
        found = {stem: own for stem, own in stored.items() if own.stamp(recipes[stem]) in self._before}
        begun = {recipe: own for recipe, own in self._begun.items() if not own.cancel()}
        due = [stem for stem, recipe in recipes.items() if stem not in found and recipe not in begun]
        ahead = work_ahead({i: self._job(figures[stem]) for i, stem in enumerate(due)})
        found |= {due[i]: own for i, own in ahead.items()}
        for stem, recipe in recipes.items():
            if recipe in begun and not begun[recipe].exception():
                found[stem] = begun[recipe].result()
        found = {stem: found.get(stem) or render(figure) for stem, figure in figures.items()}
        return found, "\n".join(f"{own} {found[stem].stamp(own)}" for stem, own in recipes.items())

    def _recipe(self, figure: Figure) -> str:
        return (own := _recipe(figure)) and stamps.digest(self._software, own)

    def _stored(self, stem: str) -> Picture:
        return Picture(*(stamps.content(self._folder / f"{stem}.{end}") for end in Picture._fields))

    def _job(self, figure: Figure) -> Job:
        return Job(_render_with, (self._software, replace(figure, numbers=pd.DataFrame())))


def inches(figure: Figure) -> tuple[float, float]:
    size: tuple[float, float] = figure.draw.inches(*figure.arguments, **figure.options)  # type: ignore[attr-defined]
    return size


def render(block: Figure) -> Picture:
    png, svg = io.BytesIO(), io.BytesIO()
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG keeps such a name whole
        figure = matplotlib.figure.Figure(inches(block), DPI, layout="constrained")
        FigureCanvasAgg(figure)
        block.draw(*block.arguments, ax=figure.add_subplot(), **block.options)
        _lay_out(figure)
        # While a figure has any engine, even "none", savefig draws it twice.
        with mpl.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
            figure.savefig(png, format="png", metadata={"Software": None})
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Picture(png.getvalue(), svg.getvalue())


def _lay_out(figure: matplotlib.figure.Figure) -> None:
    """Matplotlib measures all tick labels again whenever it places a label or title, even one that cannot move."""
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        if not axis.get_label_text():
            axis.set_label_coords(0.5, 0.5)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        for ax in figure.axes:
            if ax.title.get_position()[1] == 1:  # nothing is in its way
                vars(ax)["_autotitlepos"] = False


def _software() -> str:
    return stamps.digest(stamps.of_software(), repr((STYLE, DPI)))


def _render_with(software: str, figure: Figure) -> Picture:
    if _software() != software:
        raise RuntimeError("This process would draw another picture.")
    return render(figure)


def _recipe(figure: Figure) -> str:
    """A digest of all that a figure is drawn from; or "", if that is more than slotlab's code and plain data.

    A user's code may read anything, so what it draws is never kept, and never sent to another process.
    """
    name, file = f"{figure.draw.__module__}:{figure.draw.__qualname__}", io.BytesIO()
    if not name.startswith("slotlab.") or "<" in name:
        return ""
    pickler = _DataPickler(file)
    pickler.fast = True  # so that equal values give equal bytes, whether or not they are one object
    try:
        pickler.dump((figure.arguments, figure.options))
    except (pickle.PicklingError, TypeError, ValueError):
        return ""
    return stamps.digest(name, file.getvalue())


class _DataPickler(pickle.Pickler):
    def reducer_override(self, given: Any) -> Any:
        if type(given) in (xr.Dataset, xr.DataArray):  # which hold sets, whose order differs between processes
            return type(given), (given.to_dict(data="array"),)
        if str(getattr(given, "__module__", type(given).__module__)).partition(".")[0] not in _DATA:
            raise pickle.PicklingError
        return NotImplemented
