"""Writing a page, its figures and its tables. Nothing here knows any analysis."""

import base64
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import xarray as xr

import slotlab
from slotlab.io.files import file_stem, remove, remove_abandoned, write_atomically
from slotlab.report import stamps
from slotlab.report.blocks import Block, Figure, Page, Table, gathered
from slotlab.report.pictures import DRAWN, Drawing, inches

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_report(page: Page, tables: dict[str, pd.DataFrame], folder: Path, drawing: Drawing | None = None) -> Path:
    """Write `report.html`, `figures/` and the `tables` that have rows. If a figure fails, nothing is written."""
    files: dict[str, bytes | str] = {name: to_csv(table) for name, table in tables.items() if not table.empty}
    numbers, stems = Counter[str](), Counter[str]()
    figures: dict[str, Figure] = {}

    def show(block: Block) -> dict[str, Any]:
        if isinstance(block, str):
            return {"text": block}
        kind = f"{type(block).__name__} {'S' * block.folded}"
        numbers[kind] += 1
        shown = {**vars(block), "number": f"{kind}{numbers[kind]}", "kind": block.title.partition(": ")[0]}
        if isinstance(block, Table):
            return shown | {"header": list(block.rows), "rows": _cells(block.rows)}
        stem = f"figures/{file_stem(block.name)}"
        stems[stem.lower()] += 1  # a user's analysis may be named like a figure of slotlab's
        stem += f"-{stems[stem.lower()]}" * (stems[stem.lower()] > 1)
        figures[stem], files[f"{stem}.csv"] = block, to_csv(_tidy(block.numbers))
        return shown | {"image": stem, "width": round(100 * inches(block)[0])}

    def laid_out(title: str, blocks: Sequence[Block]) -> dict[str, Any]:
        each = [show(block) for block in blocks]
        folded = [own for own in each if own.get("folded")]
        return {"title": title, "main": [own for own in each if not own.get("folded")], "folded": folded}

    lead, merged = laid_out(*page.lead), gathered((title, block) for title, blocks in page.sections for block in blocks)
    sections = [laid_out(title, blocks) for title, blocks in merged.items()]
    answers = gathered((answer.about, answer) for answer in page.answers)
    drawn, record = (drawing or Drawing(folder)).finish(figures)
    files |= {f"{stem}.{end}": own for stem, picture in drawn.items() for end, own in picture._asdict().items()}
    images = {stem: base64.b64encode(picture.png).decode() for stem, picture in drawn.items()}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("slotlab.report", "."), autoescape=True, trim_blocks=True
    )
    files["report.html"] = templates.get_template("page.html").render(
        page=page, lead=lead, answers=answers, sections=sections, images=images, version=slotlab.__version__
    )
    _replace_files(folder, {name: own.encode() if isinstance(own, str) else own for name, own in files.items()})
    write_atomically(folder / DRAWN, record)
    return folder / "report.html"


def _replace_files(folder: Path, files: dict[str, bytes]) -> None:
    """All that is out of date goes before anything is written, so that a stop leaves files of one report only."""
    due = {name: own for name, own in files.items() if stamps.content(folder / name) != own}
    for path in stamps.written(folder):
        if (name := path.relative_to(folder).as_posix()) in due or name not in files:
            remove(path)
    for own in (folder, folder / "figures"):
        remove_abandoned(own)
    write_atomically(folder / stamps.WRITTEN, "\n".join(files))
    for name, content in due.items():
        write_atomically(folder / name, content)


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell

    def written(column: pd.Series) -> Any:
        if column.dtype in (np.float32, np.float64):  # several times as fast as pandas's float_format
            return ["" if math.isnan(number) else f"{number:.6g}" for number in column.tolist()]
        return column if pd.api.types.is_numeric_dtype(column) else column.map(inert)

    table = table.assign(**{name: written(table[name]) for name in table})
    return table.rename(columns=inert).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def _tidy(numbers: pd.DataFrame | xr.Dataset | xr.DataArray) -> pd.DataFrame:
    if isinstance(numbers, pd.DataFrame):
        return numbers
    return numbers.reset_coords(drop=True).to_dataframe().reset_index()


def _cells(rows: pd.DataFrame) -> list[list[tuple[str, bool]]]:
    """Each cell's text, and whether it is a number."""

    def text(cell: Any) -> str:
        if pd.isna(cell):
            return ""
        return f"{cell:.3g}" if isinstance(cell, float) and abs(cell) < 1000 else str(cell)

    numeric = [pd.api.types.is_numeric_dtype(rows[name]) for name in rows]
    return [list(zip(map(text, row), numeric)) for row in rows.astype(object).itertuples(index=False)]
