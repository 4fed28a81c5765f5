"""Writing a page, its figures and its tables. Nothing here knows any analysis."""

import base64
import io
import warnings
from collections import Counter
from collections.abc import Sequence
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
from slotlab.report.blocks import Block, Figure, Page, Table, gathered

DPI = 170
_WRITTEN = ".written"  # the files of the last report, so that the next one removes those and no others
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_report(page: Page, tables: dict[str, pd.DataFrame], folder: Path) -> Path:
    """Write `report.html`, `figures/` and the `tables` that have rows. If a figure fails, nothing is written."""
    files: dict[str, bytes | str] = {name: to_csv(table) for name, table in tables.items() if not table.empty}
    numbers, stems = Counter[str](), Counter[str]()

    def show(block: Block) -> dict[str, Any]:
        if isinstance(block, str):
            return {"text": block}
        kind = f"{type(block).__name__} {'S' * block.folded}"
        numbers[kind] += 1
        shown = {**vars(block), "number": f"{kind}{numbers[kind]}", "kind": block.title.partition(": ")[0]}
        if isinstance(block, Table):
            return shown | {"header": list(block.rows), "rows": _cells(block.rows)}
        stem, (png, svg, width) = f"figures/{file_stem(block.name)}", _render(block)
        stems[stem.lower()] += 1  # a user's analysis may be named like a figure of slotlab's
        stem += f"-{stems[stem.lower()]}" * (stems[stem.lower()] > 1)
        files.update({f"{stem}.png": png, f"{stem}.svg": svg, f"{stem}.csv": to_csv(_tidy(block.numbers))})
        return shown | {"image": base64.b64encode(png).decode(), "width": round(100 * width)}

    def laid_out(title: str, blocks: Sequence[Block]) -> dict[str, Any]:
        each = [show(block) for block in blocks]
        folded = [own for own in each if own.get("folded")]
        return {"title": title, "main": [own for own in each if not own.get("folded")], "folded": folded}

    lead, merged = laid_out(*page.lead), gathered((title, block) for title, blocks in page.sections for block in blocks)
    sections = [laid_out(title, blocks) for title, blocks in merged.items()]
    answers = gathered((answer.about, answer) for answer in page.answers)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("slotlab.report", "."), autoescape=True, trim_blocks=True
    )
    files["report.html"] = templates.get_template("page.html").render(
        page=page, lead=lead, answers=answers, sections=sections, version=slotlab.__version__
    )
    for name, content in files.items():
        write_atomically(folder / name, content)

    before = set((folder / _WRITTEN).read_text("utf-8").splitlines()) if (folder / _WRITTEN).exists() else set()
    for path in (*folder.glob("*.csv"), *folder.glob("figures/*")):
        if path.relative_to(folder).as_posix() in before - set(files):
            remove(path)
    write_atomically(folder / _WRITTEN, "\n".join(files))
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
