"""Recordings from a user's table of trials, and their activity."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from slotlab import circular
from slotlab.errors import InputError, suggest
from slotlab.recording.activity import LazyActivity, open_activity
from slotlab.recording.cells import Cells
from slotlab.recording.events import MAX_LENGTH, Events
from slotlab.recording.recording import CHUNK_VALUES, FULL_TURN, Recording, refuse_gaps

UNITS = ("radians", "degrees", "index")


def read_trials(
    table: str | Path | pd.DataFrame,
    activity: str | Path | np.ndarray | None = None,
    *,
    unit: str | None = None,
    values: int | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Recording]:
    """Read behaviour, recorded neurons or both, into one Recording for each sequence length, shortest first.

    Args:
        table: a file or DataFrame with a row for each item: `trial`, `position` (from 1), `stimulus`,
            `response` (which may be empty) and optionally `subject`. With `activity` it needs `onset` and
            `go`, in time bins counted from 1, and no `response`.
        activity: (trial, time, neuron), or an .npy or .npz file, in the order of the sorted trial numbers.
            Where those repeat between subjects, sorted by subject first.
        unit: "radians", "degrees" or "index" (of equally spaced locations). Without it, angles that look
            like radians are taken as such, and others are refused.
        values: how many locations there are, for "index". By default, up to the highest stimulus.
        columns: other headers, as in `{"stimulus": "target"}`.
    """
    if unit is not None and unit not in UNITS:
        raise InputError(f"There is no unit {unit!r}. {suggest(unit, UNITS)}")
    if values is not None and (unit != "index" or values < 2):
        raise InputError(f"--values {values} is not allowed. It goes with --unit index, and is 2 or more.")
    neurons = None if activity is None else open_activity(activity)
    required = ["trial", "position", "stimulus", *(["response"] if neurons is None else ["onset", "go"])]
    is_frame = isinstance(table, pd.DataFrame)
    try:
        cells = Cells(table if is_frame else Path(table), required, columns or {})
        return _recordings(cells, _angles(cells, unit, values), neurons)
    except InputError as error:
        raise InputError(f"{'The table' if is_frame else table}: {error}") from None


def _angles(cells: Cells, unit: str | None, values: int | None) -> dict[str, np.ndarray]:
    read = cells.whole_numbers if unit == "index" else cells.numbers
    given = {name: read(name, blanks=name == "response") for name in ("stimulus", "response") if name in cells}
    stimuli = given["stimulus"]
    small, whole = np.abs(stimuli).max() <= FULL_TURN, not (stimuli % 1).any()
    if small and stimuli.any() and (whole if unit is None else unit == "degrees"):
        kind = "whole numbers" if whole else "angles"
        hint = f"All stimuli are {kind} below 7. Add --unit index if they number locations, or else --unit radians."
        cells.refuse(stimuli != 0, "stimulus", hint)
    if unit == "index":
        first = min(stimuli.min(), 1) if stimuli.min() >= 0 else 0
        count = values or stimuli.max() + 1 - first
        low, high, scale = first, first + count - 1, 2 * np.pi / count
        hint = f"Locations run from {low:g} to {high:g}. Set their number with --values; leave no response empty."
    elif unit == "degrees":
        low, high, scale, first = -360, 360, np.pi / 180, 0
        hint = "Degrees run from -360 to 360. Leave the cell empty for no response."
    else:
        low, high, scale, first = -FULL_TURN, FULL_TURN, 1, 0
        hint = "That is too large for radians. Add --unit degrees or --unit index."
    for name, numbers in given.items():
        cells.refuse((numbers < low) | (numbers > high), name, hint)
    return {name: circular.wrap((numbers - first) * scale) for name, numbers in given.items()}


class _Trials:
    """Which trial each row belongs to. Trials are numbered in their sorted order."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self._labels = (
            cells,
            {name: cells.labels(name) for name in ("subject", "trial") if name in cells},
        )
        frame = pd.DataFrame(self._labels)
        repeated = len(frame.drop_duplicates()) > frame.trial.nunique()
        self.of_row = frame.groupby(list(frame) if repeated else "trial").ngroup().to_numpy()
        self.lengths = np.bincount(self.of_row)
        self.position = cells.whole_numbers("position")
        cells.refuse(self.position < 1, "position", "Positions count from 1.")
        cells.refuse(self.position > MAX_LENGTH, "position", f"The limit is {MAX_LENGTH} items a trial.")
        self.order = np.lexsort((self.position, self.of_row))
        self.first = np.cumsum(self.lengths) - self.lengths  # in `order`
        self.subjects = self._labels.get("subject")
        self._check_positions()

    def name(self, trial: int) -> str:
        row = self.order[self.first[trial]]
        return " of ".join(f"{name} {labels[row]}" for name, labels in reversed(self._labels.items()))

    def rows(self, length: int) -> np.ndarray:
        """(trial, position), for the trials of one length."""
        return self.order[self.first[self.lengths == length, None] + np.arange(length)]

    def _check_positions(self) -> None:
        found, due = (
            self.position[self.order],
            np.arange(len(self.order)) - np.repeat(self.first, self.lengths) + 1,
        )
        if (wrong := np.flatnonzero(found != due)).size:
            i = wrong[0]
            trial, rows = self.name(self.of_row[self.order[i]]), self.cells.text.index[self.order[[i - 1, i]]]
            if found[i] > due[i]:
                raise InputError(f"{trial} has no position {due[i]}. Add its row, with an empty response if need be.")
            raise InputError(
                f"{trial} has position {found[i]:g} twice, in rows {rows[0]} and {rows[1]}. "
                "Remove one, or tell the trials apart by their number or a subject column."
            )


def _recordings(cells: Cells, angles: dict[str, np.ndarray], neurons: LazyActivity | None) -> list[Recording]:
    trials = _Trials(cells)
    onset, go = (None, None) if neurons is None else _timing(trials, neurons)
    answered = "response" in angles and np.isfinite(angles["response"]).any()
    if not answered and neurons is None:
        raise InputError("every response is empty. Check the response column.")
    recordings = []
    for length in np.unique(trials.lengths):
        rows = trials.rows(length)
        recordings.append(
            Recording(
                stimuli=angles["stimulus"][rows],
                events=None if onset is None or go is None else Events(onset[rows], go[rows[:, 0]]),
                responses=angles["response"][rows] if answered else None,
                activity=None if neurons is None else neurons.subset(trials.of_row[rows[:, 0]]),  # type: ignore[arg-type]
                subjects=None if trials.subjects is None else trials.subjects[rows[:, 0]],
            )
        )
    return recordings


def _timing(trials: _Trials, neurons: LazyActivity) -> tuple[np.ndarray, np.ndarray]:
    """Each row's onset and go, checked against the activity, which is checked too."""
    cells, (count, bins, width) = trials.cells, neurons.shape
    if count != len(trials.lengths):
        raise InputError(
            f"it has {len(trials.lengths)} trials, but the activity has {count}: its shape is {neurons.shape}. "
            "Give activity (trial, time, neuron) for exactly the table's trials."
        )
    cells.whole_numbers("trial")  # names such as t2 and t10 could be sorted in more than one way
    onset, given = cells.whole_numbers("onset"), cells.whole_numbers("go", blanks=True)
    go = pd.Series(given).groupby(trials.of_row).transform("first").to_numpy()
    cells.refuse(np.isnan(go), "go", "Give the bin of the go cue in at least one row of each trial.")
    cells.refuse(np.abs(given - go) > 0, "go", "Another row of that trial has another go. Give one go a trial.")
    cells.refuse(
        (onset < 1) | (onset > bins),
        "onset",
        f"That is outside the activity, whose bins run from 1 to {bins}.",
    )
    cells.refuse(given > bins + 1, "go", f"That is outside the activity, whose bins run from 1 to {bins}.")
    cells.refuse(onset >= go, "onset", "Items must come before the go cue.")
    earlier = np.zeros(len(onset))
    earlier[trials.order[1:]] = onset[trials.order[:-1]]
    cells.refuse((trials.position > 1) & (onset <= earlier), "onset", "Each item must come after the one before it.")

    size = max(1, CHUNK_VALUES // (bins * width))
    for start in range(0, count, size):
        refuse_gaps(neurons[start : start + size], lambda i, start=start: trials.name(start + i))  # type: ignore[misc]
    return onset.astype(int), go.astype(int)
