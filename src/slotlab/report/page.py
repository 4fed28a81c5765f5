"""Writing a page, its figures and its tables. Nothing here knows any analysis."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
import matplotlib.figure
import pandas as pd
import xarray as xr

import slotlab
from slotlab.io.files import file_stem, remove, write_atomically
from slotlab.plot.canvas import STYLE
from slotlab.report.blocks import Figure, Page, Table

DPI = 170
_WRITTEN = ".written"  # the files of the last report, so that the next one removes those and no others
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_report(page: Page, tables: dict[str, pd.DataFrame], folder: Path) -> Path:
    """Write `report.html`, `figures/` and the `tables` that have rows."""
    written = []

    def write(name: str, content: bytes | str) -> None:
        write_atomically(folder / name, content)
        written.append(name)

    def show(block: Any) -> dict[str, Any]:
        if isinstance(block, Table):
            return {"caption": block.caption, "header": list(block.rows), "rows": _cells(block.rows)}
        if not isinstance(block, Figure):
            return {"text": block}
        stem, (png, svg, width) = f"figures/{file_stem(block.name)}", _render(block)
        write(f"{stem}.png", png)
        write(f"{stem}.svg", svg)
        write(f"{stem}.csv", to_csv(_tidy(block.numbers)))
        return {**vars(block), "image": base64.b64encode(png).decode(), "width": round(100 * width)}

    for name, table in tables.items():
        if not table.empty:
            write(name, to_csv(table))
    sections = [
        (section.title, [show(block) for block in section.blocks]) for section in page.sections if section.blocks
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("slotlab.report", "."), autoescape=True, trim_blocks=True
    )
    write(
        "report.html",
        templates.get_template("page.html").render(page=page, sections=sections, version=slotlab.__version__),
    )

    before = set((folder / _WRITTEN).read_text("utf-8").splitlines()) if (folder / _WRITTEN).exists() else set()
    for path in (*folder.glob("*.csv"), *folder.glob("figures/*")):
        if path.relative_to(folder).as_posix() in before - set(written):
            remove(path)
    write_atomically(folder / _WRITTEN, "\n".join(written))
    return folder / "report.html"


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell

    texts = {name: table[name].map(inert) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    return table.assign(**texts).rename(columns=inert).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def _tidy(numbers: pd.DataFrame | xr.Dataset | xr.DataArray) -> pd.DataFrame:
    if isinstance(numbers, pd.DataFrame):
        return numbers
    return numbers.reset_coords(drop=True).to_dataframe().reset_index()


def _render(block: Figure) -> tuple[bytes, bytes, float]:
    png, svg = io.BytesIO(), io.BytesIO()
    size = block.draw.inches(*block.arguments, **block.options)  # type: ignore[attr-defined]
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG keeps such a name whole
        figure = matplotlib.figure.Figure(size, DPI, layout="constrained")
        block.draw(*block.arguments, ax=figure.add_subplot(), **block.options)
        figure.savefig(png, format="png", metadata={"Software": None})
        figure.set_layout_engine("none")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return png.getvalue(), svg.getvalue(), size[0]


def _cells(rows: pd.DataFrame) -> list[list[tuple[str, bool]]]:
    """Each cell's text, and whether it is a number."""

    def text(cell: Any) -> str:
        if pd.isna(cell):
            return ""
        return f"{cell:.3g}" if isinstance(cell, float) and abs(cell) < 1000 else str(cell)

    numeric = [pd.api.types.is_numeric_dtype(rows[name]) for name in rows]
    return [list(zip(map(text, row), numeric)) for row in rows.astype(object).itertuples(index=False)]
