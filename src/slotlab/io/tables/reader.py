"""Recordings from a user's table of trials, and their activity."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.core.events import Events
from slotlab.core.recording import Recording
from slotlab.io.tables.activity import LazyActivity, open_activity
from slotlab.io.tables.advice import counted, naming
from slotlab.io.tables.alignment import Alignment
from slotlab.io.tables.angles import read_angles
from slotlab.io.tables.categories import read_categories, read_positions
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.coding import Coding, Items
from slotlab.io.tables.columns import Columns
from slotlab.io.tables.grouping import TableTrials
from slotlab.io.tables.layouts import long_form
from slotlab.io.tables.rows import trial_rows
from slotlab.io.tables.scoring import backward_trials, refuse_relative, refuse_reversed
from slotlab.io.tables.sheet import Sheet
from slotlab.io.tables.sources import open_sheet
from slotlab.io.tables.summary import log_reading

_TELLING_TRIALS = 20  # nobody who is asked for whole lists stops at one item so often


def read_trials(
    table: str | Path | pd.DataFrame | Sequence[str | Path],
    activity: Any = None,
    *,
    unit: str | None = None,
    values: int | None = None,
    period: float | str | None = None,
    missing: Iterable[float | str] | float | None = None,
    columns: Mapping[str, str | int | Iterable[str | int]] | None = None,
    by: str | Iterable[str] | None = None,
    where: str | Iterable[str] | None = None,
    backward: str | None = None,
    sheet: str | Iterable[str] | None = None,
    axes: str | Sequence[str] | None = None,
    bin_width: float | None = None,
) -> list[Recording]:
    """Read behaviour, recorded neurons or both, into one Recording for each sequence length, shortest first.

    Angles become radians of the full circle. The logger "slotlab" is told what was read (INFO) and left (WARNING).

    Args:
        table: a DataFrame, a text, Excel or MATLAB file, or a folder, pattern or list of such files. It has a row
            for each item (`trial`, `position`, `stimulus`, `response`) or for each trial, and optionally `subject`,
            `length`, `latency` and `nontarget`. With `activity` it needs `onset` and `go`, in time bins counted
            from 1, and no `response`.
        activity: an array, which may be masked, a DataArray, or an .npy, .npz or MATLAB file (FILE.mat:NAME). Its
            trials are in the order of the sorted trial numbers, by subject first if those repeat, unless it has
            `trial` and `subject` coordinates. It may include those that `where` leaves out.
        unit: "radians", "degrees", "index" (of equally spaced locations), "category" (digits, letters or words) or
            "position" (in the list, of the item reported). Without it, angles that look like radians are taken as
            such, and others are refused.
        values: how many locations there are, for "index". Without responses, by default up to the highest stimulus.
            For "position", the length of all lists, if the table leaves that open.
        period: the length of the circle in the table's unit: 180 or "pi" for orientations, 1 for turns.
        missing: the code or codes for no response, such as -9. With "none", what looks like one is a response.
        columns: other headers, lists of them, or numbers from 1, as in `{"stimulus": "x1,x2", "response": "4-9"}`.
            An empty one leaves that column out.
        by: the columns that become the Recordings' `conditions`.
        where: which rows to keep, as in "phase=test" or "block!=0,1".
        backward: the lists that were recalled last item first: "all", "none", or some, as in "task=back".
        sheet: the names or patterns of a workbook's sheets, or of a MATLAB file's variables.
        axes: the order of the activity's axes, unless it names them itself. By default ("trial", "time", "neuron").
        bin_width: of the activity, in seconds. With it, results give time in seconds.
    """
    coding, named = Coding.of(unit, values, period, missing), Columns(columns or {}, by or ())
    if axes is not None and activity is None:
        raise InputError("--axes describes an array. Give --activity too.")
    opened = None if activity is None else open_activity(activity, axes)
    source, rows = open_sheet(table, named, _required(unit, opened), several(sheet))
    recordings = read_sheet(source, rows, named, coding, opened, where, backward)
    return recordings if bin_width is None else [replace(own, bin_width=bin_width) for own in recordings]


def _required(unit: str | None, opened: object) -> list[str]:
    required = ["response"] if unit == "position" else ["stimulus", *(["response"] if opened is None else [])]
    return required + ([] if opened is None else ["onset", "go"])


def read_sheet(
    source: str,
    rows: Sheet,
    named: Columns,
    coding: Coding,
    opened: tuple[LazyActivity, dict[str, np.ndarray]] | None,
    where: str | Iterable[str] | None = None,
    backward: str | None = None,
) -> list[Recording]:
    """`read_trials`, of a table and activity that are open."""
    unit, required = coding.unit, _required(coding.unit, opened)
    with naming("The table" if source == "the table" else source):
        named.require(required, rows)
        whole = trials = _trials(rows, named, required, coding, several(where))
        cells = trials.cells
        if unit == "position":
            items = read_positions(cells, coding, trials)
        else:
            items = (read_categories if unit == "category" else read_angles)(cells, coding)
        if items.responses is None and opened is None:
            raise InputError("every response is empty. Check the response column.")
        _find_probes(trials, items)
        if opened and where and len(opened[0]) != len(trials):
            every = [re.sub("!?=.*", "=*", condition) for condition in several(where)]
            whole = _trials(replace(rows, notes=[], left=[]), named, required, coding, every)
        neurons = None if opened is None else Alignment(trials, whole, *opened)
        recordings = list(_recordings(trials, items, neurons, backward_trials(trials, backward)))
        if "nontarget" in cells.places:
            refuse_relative(recordings)
        refuse_reversed(recordings, backward)
    log_reading(source, trials, items, neurons)
    return recordings


def _trials(rows: Sheet, named: Columns, required: list[str], coding: Coding, where: list[str]) -> TableTrials:
    cells = Cells(trial_rows(rows, named, coding, where), required, named)
    for name in {"onset", "go"}.difference(required):
        cells.ignore(name)
    return TableTrials(long_form(cells, coding))


def several(given: str | Iterable[str] | None) -> list[str]:
    if isinstance(given, Mapping):
        raise InputError(f'{given} is a mapping. Give text, as in where="phase=test", or a list of such.')
    return (
        list(map(str, given))
        if isinstance(given, Iterable) and not isinstance(given, str)
        else [str(given)] * bool(given)
    )


def _find_probes(trials: TableTrials, items: Items) -> None:
    """Where no list has more than one response, the other items were not omitted: they were not asked for."""
    cells = trials.cells
    if cells.asked is None and items.responses is not None and (trials.lengths > 1).sum() >= _TELLING_TRIALS:
        answered = np.isfinite(items.responses) | cells.cleared
        if np.bincount(trials.of_row, answered).max() == 1:
            cells.asked = answered
            cells.sheet.notes.append("No trial has two responses, so only the item that has one is taken as probed.")


def _latencies(cells: Cells) -> np.ndarray | None:
    if "latency" not in cells:
        return None
    times = cells.times("latency")
    usable = np.isfinite(times) & (times >= 0)
    if not usable.any():
        cells.refuse(np.full(len(cells), "latency" in cells.columns.given), "latency", "Give times, from 0 up.")
        cells.ignore("latency")
        return None
    if wrong := (~usable & ~cells.blank("latency")).sum():
        cells.sheet.left.append(f"Left out: {counted(wrong, 'cell')} of latencies, negative or no number.")
    return np.where(usable, times, np.nan)


def _surplus(trials: TableTrials, items: Items) -> np.ndarray | None:
    """(trial, response), padded with NaN."""
    if not (extra := trials.cells.surplus):
        return None
    trial = trials.of_row[np.searchsorted(trials.cells.origin, extra.origin)]
    place = extra.parsed("position").astype(int) - 1 - trials.lengths[trial]
    surplus = np.full((len(trials), place.max() + 1), np.nan)
    surplus[trial, place] = items.surplus
    return surplus


def _recordings(
    trials: TableTrials, items: Items, neurons: Alignment | None, backward: np.ndarray
) -> Iterator[Recording]:
    cells, recorded = trials.cells, neurons.recorded if neurons else np.arange(len(trials))
    of_rows = {"responses": items.responses, "latencies": _latencies(cells), "asked": cells.asked}
    of_trials = {"subjects": trials.subjects, "surplus": _surplus(trials, items)}
    conditions = {name: trials.condition(name) for name in cells.columns.by}
    for length in np.unique(trials.lengths).tolist():
        own = recorded[trials.lengths[recorded] == length]
        rows = trials.rows(own)
        reports = np.where(backward[own, None], rows[:, ::-1], rows)
        given: dict[str, Any] = {name: array[reports] for name, array in of_rows.items() if array is not None}
        given |= {name: array[own] for name, array in of_trials.items() if array is not None}
        events = Events(neurons.onset[rows], neurons.go[own]) if neurons else None
        if backward.any():
            events = replace(events or Events(trials.position[rows].astype(int)), backward=backward[own])
        yield Recording(
            stimuli=items.stimuli[rows],
            events=events,
            activity=neurons.activity.subset(own) if neurons else None,  # type: ignore[arg-type]
            space=items.space(length),
            conditions={name: column[own] for name, column in conditions.items()},
            ordered=cells.ordered,
            **given,
        )
