"""Figures as PNG and SVG. One is drawn only if the folder does not hold it already."""

import io
import pickle
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.figure
import pandas as pd
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg

from slotlab.core.spare import Job, work_ahead
from slotlab.plot.canvas import STYLE
from slotlab.report import stamps
from slotlab.report.blocks import Figure

DPI = 170
DRAWN = ".drawn"  # the `stamp` of each picture of the last report
_DATA = ("builtins", "copyreg", "numpy", "pandas", "pyarrow", "xarray")


class Picture(NamedTuple):
    png: bytes
    svg: bytes

    def stamp(self, recipe: str) -> str:
        """Ties these very bytes to what they were drawn from."""
        return stamps.digest(recipe, *self)


def pictures(figures: Mapping[str, Figure], folder: Path) -> tuple[dict[str, Picture], str]:
    """Of figures by the stem of their files in `folder`; and the text of `DRAWN` for the next report."""
    software, before = _software(), stamps.content(folder / DRAWN).decode(errors="replace").split()
    recipes = {stem: stamps.digest(software, own) for stem, figure in figures.items() if (own := _recipe(figure))}
    stored = {stem: Picture(*(stamps.content(folder / f"{stem}.{end}") for end in Picture._fields)) for stem in recipes}
    found = {stem: own for stem, own in stored.items() if own.stamp(recipes[stem]) in before}
    due = [stem for stem in recipes if stem not in found]
    jobs = [Job(_render_with, (software, replace(figures[stem], numbers=pd.DataFrame()))) for stem in due]
    found |= {due[i]: own for i, own in work_ahead(dict(enumerate(jobs))).items()}
    found = {stem: found.get(stem) or render(figure) for stem, figure in figures.items()}
    return found, "\n".join(found[stem].stamp(own) for stem, own in recipes.items())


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
