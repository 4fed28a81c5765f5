"""What was shown when, in seconds, from a table with a row for each trial or for each item."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.core.events import MAX_LENGTH
from slotlab.io.tables.advice import counted, listed
from slotlab.io.tables.coding import Coding
from slotlab.io.tables.columns import Columns, plain
from slotlab.io.tables.rows import trial_rows
from slotlab.io.tables.sheet import Sheet
from slotlab.io.tables.text import BLANK, each, is_blank, number

REQUIRED = ("stimulus", "onset", "go")
_LONGEST_TRIAL = 120  # seconds
_RELATIVE = "If a column counts from the trial's start, add that to it, as in --column onset=start_time+YOURS."


@dataclass(frozen=True, eq=False)
class Schedule:
    """Trials in the order of their times.

    Attributes:
        onset: (trial, position), NaN past the end of a list.
        go: (trial,)
        cells: the text (trial, position) of `stimulus`, and of `response`, `subject` and conditions where given.
        rows: (trial, position), the row of the table that each item is in.
        used: the table's columns that were read, in words.
        left: what was left out, in sentences.
    """

    onset: np.ndarray
    go: np.ndarray
    cells: dict[str, np.ndarray]
    rows: np.ndarray
    used: str
    left: list[str]

    @classmethod
    def of(
        cls, sheet: Sheet, columns: Columns, coding: Coding, where: Sequence[str], invalid: np.ndarray
    ) -> "Schedule":
        """Trials that touch one of the `invalid` stretches (stretch, 2) are left out."""
        sheet = _with_sums(sheet, columns)
        columns.require(REQUIRED, sheet)
        sheet = trial_rows(sheet, columns, coding, where)
        if not len(sheet):
            raise InputError("no row has an item. Name the column of items with --column stimulus=YOURS.")
        places = {
            name: own
            for name in (*REQUIRED, "response", "subject", *columns.by)
            if (own := columns.places(name, sheet))
        }
        cells, rows = _grids(sheet, columns, places)
        onset, go = (_seconds(cells.pop(name), rows, name, coding) for name in ("onset", "go"))
        go = np.fmax.reduce(go, axis=1)
        # A code such as 0 pads a list only where the item has no time either.
        shown = ~each(BLANK.__contains__, cells["stimulus"], bool)
        shown &= ~(each(coding.coded(), cells["stimulus"], bool) & np.isnan(onset))
        inside = np.logical_or.accumulate(shown[:, ::-1], axis=1)[:, ::-1]
        timed = inside[:, 0] & np.isfinite(go) & (~inside | (shown & np.isfinite(onset))).all(axis=1)
        onset = np.where(inside, onset, np.nan)
        valid = np.ones(len(go), bool)
        for start, stop in invalid:
            valid &= ~((start < go) & (onset[:, 0] < stop))
        left = list(sheet.left)
        for dropped, reason in ((~timed, "without an item or a time"), (timed & ~valid, "in the file's invalid times")):
            if dropped.any():
                left.append(
                    f"Left out: {counted(dropped.sum(), 'trial')} {reason} (rows {listed(rows[dropped, 0], 5)})."
                )
        if not (kept := np.flatnonzero(timed & valid)).size:
            raise InputError(f"no trial is left. {left[-1]} Check the columns of items and times.")
        kept = kept[onset[kept, 0].argsort(kind="stable")]
        used = ", ".join(f"{','.join(sheet.headers[i] for i in own)} (as {name})" for name, own in places.items())
        schedule = cls(onset[kept], go[kept], {name: own[kept] for name, own in cells.items()}, rows[kept], used, left)
        schedule._check()
        return schedule

    @property
    def durations(self) -> np.ndarray:
        """From the first item to the go cue."""
        return self.go - self.onset[:, 0]

    def _check(self) -> None:
        if (typical := np.median(self.durations)) > _LONGEST_TRIAL:
            raise InputError(
                f"the go cue comes {typical:,.0f} s after the first item, and the limit is {_LONGEST_TRIAL}. Give "
                f"times in seconds, not milliseconds or samples, and all on the spikes' clock. {_RELATIVE}"
            )
        times = np.fmax.accumulate(np.column_stack([self.onset, self.go]), axis=1)
        if (wrong := (times[:, :-1] >= np.column_stack([self.onset[:, 1:], self.go])).any(axis=1)).any():
            i = wrong.argmax()
            raise InputError(
                f"row {self.rows[i, 0]} has items at {listed(f'{own:g}' for own in self.onset[i] if own == own)} s and "
                f"go at {self.go[i]:g} s. Each must come after the one before. If a number stands for no time, "
                f"name it with --missing. {_RELATIVE}"
            )
        if 2 * np.sum(self.onset[1:, 0] < self.go[:-1] - 0.05 * typical) > len(self.go):
            raise InputError(
                f"most trials begin before the one before them ends, so they would share spikes. {_RELATIVE}"
            )


def _with_sums(sheet: Sheet, columns: Columns) -> Sheet:
    """With a column for each time that is given as a sum, such as start_time+0.5."""
    given = (part.strip() for name in ("onset", "go") for part in columns.given.get(name, "").split(","))
    sums = [own for own in dict.fromkeys(given) if "+" in own and plain(own) not in map(plain, sheet.headers)]
    body = sheet.body.copy(deep=False)
    for i, own in enumerate(sums, len(sheet.headers)):
        body[i] = 0.0
        for term in map(str.strip, own.split("+")):
            if np.isfinite(number(term)):
                body[i] += number(term)
            elif len(places := columns.find(term, sheet, f"the time {own}")) == 1:
                body[i] += each(number, sheet.text(places[0]), float)
            else:
                raise InputError(f"the time {own} is no sum of single columns and seconds, such as start_time+0.5.")
    return Sheet([*sheet.headers, *sums], body, notes=sheet.notes, left=sheet.left)


def _grids(sheet: Sheet, columns: Columns, places: dict[str, list[int]]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The texts (trial, position) of each role, and their rows."""
    grids = {name: sheet.texts(own) for name, own in places.items()}
    if grids["onset"].shape[1] == 1 and any(own.startswith("[") for own in grids["onset"][:, 0]):
        grids |= {
            name: _lists(grids[name][:, 0])
            for name in ("stimulus", "response", "onset")
            if len(places.get(name, ())) == 1
        }
    width, rows = grids["stimulus"].shape[1], sheet.body.index.to_numpy()[:, None]
    if "response" in grids and grids["response"].shape[1] != width and "response" not in columns.given:
        del grids["response"], places["response"]
    for name, own in grids.items():
        if own.shape[1] != (due := width if name in ("stimulus", "response", "onset") else 1):
            raise InputError(
                f"it has {counted(width, 'item')} in a row, and {own.shape[1]} of {name}. "
                f"Name {due} with --column {name}=..."
            )
    if width > MAX_LENGTH:
        raise InputError(f"it has {width} items in a row. The limit is {MAX_LENGTH} a trial.")
    if width > 1 or not columns.places("position", sheet):
        return {name: np.broadcast_to(own, (len(own), width)) for name, own in grids.items()}, rows.repeat(width, 1)

    columns.require(["trial"], sheet)
    trial = pd.MultiIndex.from_arrays(sheet.texts(columns.places("trial", sheet)).T).factorize()[0]
    position = each(number, sheet.text(columns.places("position", sheet)[0]), float)
    wrong = ~np.isin(position, np.arange(1, MAX_LENGTH + 1)) | pd.MultiIndex.from_arrays([trial, position]).duplicated()
    if wrong.any():
        raise InputError(
            f"{sheet.row(wrong.argmax())} has no position of its own in its trial. Number each trial's items from 1, "
            "or add --column position= with nothing after it if that column means something else."
        )

    def spread(column: np.ndarray, blank: object) -> np.ndarray:
        grid = np.full((trial.max() + 1, int(position.max())), blank, column.dtype)
        grid[trial, position.astype(int) - 1] = column[:, 0]
        return grid

    return {name: spread(own, "") for name, own in grids.items()}, spread(rows, 0)


def _lists(column: np.ndarray) -> np.ndarray:
    """Cells such as [4, 7, 1], with a column for each place."""
    items = [re.split(r"\s*,\s*", own.strip("[] "))[: MAX_LENGTH + 1] for own in column]
    return np.array(list(itertools.zip_longest(*items, fillvalue="")), object).T


def _seconds(texts: np.ndarray, rows: np.ndarray, name: str, coding: Coding) -> np.ndarray:
    times, lacking = each(number, texts, float), each(is_blank, texts, bool) | each(coding.coded(), texts, bool)
    if (wrong := ~np.isfinite(times) & ~lacking).any():
        raise InputError(f"row {rows[wrong][0]} has {name} = {texts[wrong][0]!r}. Give a time in seconds, or nothing.")
    return np.where(lacking, np.nan, times)
