"""Text, with commas, semicolons, tabs or spaces between its cells."""

import csv
import io
import re
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.io.tables.columns import Columns
from slotlab.io.tables.formats.header import WITHIN, beginning, known, sheet_from
from slotlab.io.tables.sheet import Sheet, limit_cells
from slotlab.io.tables.text import each

_DELIMITERS = "\t;, "  # a later one may also stand within the cells of an earlier one


def read_delimited(path: Path, columns: Columns) -> Sheet:
    content = path.read_text(encoding="utf-8-sig", errors="backslashreplace")
    if "\0" in content:
        raise InputError("it is not UTF-8 text. Save it as CSV (UTF-8).")
    if "```" in content:  # as around a table that was pasted
        content = re.sub(r"^```\w*$", "", content, flags=re.MULTILINE)
    if not content.strip():
        raise InputError("it is empty. Give a table with rows of data.")
    lines = [line + "\n" for line in content.split("\n", WITHIN)[:WITHIN]]
    try:
        splits = {delimiter: [_split(line, delimiter) for line in lines] for delimiter in _DELIMITERS}
        delimiter = max(splits, key=lambda own: _merit(splits[own], own, columns))
        first, headed = beginning(splits[delimiter], columns)
        content = content[sum(map(len, lines[:first])) :]
        grid = _grid(_spaced(content) if delimiter == " " else content, delimiter, first, headed)
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"it is not a well-formed table ({error}). Look for a stray quotation mark.") from None
    return sheet_from(grid, headed, sum(map(any, splits[delimiter][:first])))


def _rows(lines: Iterable[str], delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _spaced(text: str) -> str:
    return "\n".join(map(str.strip, text.replace("\t", " ").replace("\N{NO-BREAK SPACE}", " ").split("\n")))


def _split(line: str, delimiter: str) -> list[str]:
    return next(_rows([_spaced(line) if delimiter == " " else line], delimiter, strict=False), [])


def _merit(rows: list[list[str]], delimiter: str, columns: Columns) -> tuple[int, bool, bool]:
    """The delimiter is the one that gives the most known headers, and else the first that gives enough cells."""
    widths = [len(row) for row in rows if row] or [0]
    usual = statistics.mode(widths[::-1])
    # Spaces also part the words of a title, which is seldom as wide as the table.
    headers = (row for row in rows if delimiter != " " or max(2, usual - 1) <= len(row) <= usual + 1)
    names = max((known(row, columns) for row in headers), default=0)
    return names * (names > 1 or not columns.numbered), usual >= max(2, columns.highest), usual > 1


def _grid(content: str, delimiter: str, skipped: int, headed: bool) -> pd.DataFrame:
    data = io.BytesIO(content.encode())
    text = io.TextIOWrapper(data, "utf-8")
    widths = np.fromiter(map(len, _rows(text, delimiter)), int)  # pandas would let a stray quote swallow rows
    limit_cells(len(widths), widths.max())
    data.seek(0)
    grid = pd.read_csv(
        data,
        sep=delimiter,
        names=range(widths.max()),
        dtype=object,
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
    ).set_axis(np.arange(len(widths)) + skipped + 1)
    width = widths[0] if headed else np.bincount(widths[widths > 0]).argmax()
    wrong = each(lambda cell: bool(cell.strip()), grid.iloc[:, width:].to_numpy(), bool).any(axis=1)
    if delimiter == " " or not headed:
        # Only a delimiter at the end of the other rows may be lacking.
        least = width - (delimiter != " " and not any(grid[width - 1]))
        wrong |= (widths < least) & ((widths > 1) | each(lambda cell: bool(cell.strip()), grid[0].to_numpy(), bool))
    if wrong.any():
        count, others = widths[wrong.argmax()], "the header" if headed else "most others"
        if count < width or delimiter == " ":
            hint = "Write NA for an empty cell, put quotes around one with spaces, and leave out names of rows."
        else:
            hint = (
                "If those are decimal commas between commas, save the table with semicolons. Put quotes around lists."
            )
        raise InputError(f"row {grid.index[wrong.argmax()]} has {count} cells and {others} {width}. {hint}")
    return grid
