"""Where a table begins: which row is its header, if any is."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.io.tables.advice import counted
from slotlab.io.tables.columns import Columns
from slotlab.io.tables.sheet import Sheet
from slotlab.io.tables.text import as_text, is_blank, is_number

WITHIN = 100  # rows
Row = Sequence[str]


def beginning(rows: Sequence[Row], columns: Columns) -> tuple[int, bool]:
    """Which of the first rows is the table's first, and whether that is a header."""
    filled = [i for i, row in enumerate(rows) if any(map(str.strip, row))]
    if not filled:
        return 0, False
    names = [known(row, columns) for row in rows]
    if max(names) and not columns.numbered:
        return names.index(max(names)), True
    numeric = _numeric_columns([rows[i] for i in filled])
    if not numeric:
        if columns.numbered and max(names) < 2:
            raise InputError(
                "no column holds numbers, so nothing shows whether its first row is a header. "
                "Give it one, and name its columns by that."
            )
        return names.index(max(names)) if max(names) else filled[0], True
    first = next((i for i in filled if _is_data(rows[i], numeric, columns)), filled[0])
    above = [i for i in filled if i < first]
    if above and all(place < len(rows[above[-1]]) and rows[above[-1]][place].strip() for place in numeric[1:]):
        return above[-1], True
    return first, False


def known(row: Row, columns: Columns) -> int:
    """How many of a row's cells are the headers of columns that are looked for."""
    return sum(map(columns.knows, set(row)))


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    later = itertools.zip_longest(*rows[len(rows) // 2 :], fillvalue="")
    kinds = ([is_number(cell) for cell in column if not is_blank(cell.strip())] for column in later)
    return [place for place, own in enumerate(kinds) if own and np.mean(own) > 0.8]


def _is_data(row: Row, numeric: Sequence[int], columns: Columns) -> bool:
    cells = [cell for place in numeric if place < len(row) and not is_blank(cell := row[place].strip())]
    words = [cell for cell in cells if not is_number(cell)]
    return 2 * len(words) < len(cells) and not any(map(columns.knows, words))


def sheet_from(grid: pd.DataFrame, headed: bool, titles: int) -> Sheet:
    """`grid` begins with the table's first row, and `titles` rows with something in them came before."""
    while grid.shape[1] > 1 and not any(map(as_text, grid.iloc[:, -1].to_numpy())):
        grid = grid.iloc[:, :-1]
    if headed:
        sheet = Sheet([as_text(header) for header in grid.iloc[0]], grid.iloc[1:])
    else:
        sheet = Sheet([str(place + 1) for place in grid], grid)
    if titles:
        sheet.left.append(f"Left out: {counted(titles, 'row')} above the table.")
    return sheet


def from_grid(grid: pd.DataFrame, columns: Columns) -> Sheet:
    """The table among all the cells of a spreadsheet or a matrix."""
    grid = Sheet.of(grid).body
    rows = [list(map(as_text, row)) for row in grid.iloc[:WITHIN].to_numpy()]
    first, headed = beginning(rows, columns)
    return sheet_from(grid.iloc[first:], headed, sum(map(any, rows[:first])))
