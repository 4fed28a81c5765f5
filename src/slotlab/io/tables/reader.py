"""Recordings from a user's table of trials, and their activity."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.core.events import Events
from slotlab.core.recording import Recording
from slotlab.io.tables.activity import open_activity
from slotlab.io.tables.alignment import Alignment
from slotlab.io.tables.angles import Angles, Coding, read_angles
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.grouping import TableTrials
from slotlab.io.tables.summary import log_reading


def read_trials(
    table: str | Path | pd.DataFrame,
    activity: Any = None,
    *,
    unit: str | None = None,
    values: int | None = None,
    period: float | str | None = None,
    missing: Iterable[float | str] | float | None = None,
    columns: Mapping[str, str] | None = None,
    axes: str | Sequence[str] | None = None,
) -> list[Recording]:
    """Read behaviour, recorded neurons or both, into one Recording for each sequence length, shortest first.

    The logger "slotlab" is told what was read (INFO) and what was left (WARNING).

    Args:
        table: a file or DataFrame with a row for each item: `trial`, `position` (from 1), `stimulus`,
            `response` (which may be empty) and optionally `subject` and `length`. With `activity` it needs
            `onset` and `go`, in time bins counted from 1, and no `response`.
        activity: an array, which may be masked, a DataArray, or an .npy or .npz file. Its trials are in the order
            of the sorted trial numbers, by subject first if those repeat, unless it has `trial` and `subject`
            coordinates.
        unit: "radians", "degrees" or "index" (of equally spaced locations). Without it, angles that look
            like radians are taken as such, and others are refused.
        values: how many locations there are, for "index". Without responses, by default up to the highest stimulus.
        period: the length of the circle in the table's unit: 180 or "pi" for orientations, 1 for turns.
        missing: the code or codes for no response, such as -9. With "none", what looks like one is an angle.
        columns: other headers, as in `{"stimulus": "target"}`. An empty one leaves that column out.
        axes: the order of the activity's axes, unless it names them itself. By default ("trial", "time", "neuron").
    """
    coding = Coding.of(unit, values, period, missing)
    if axes is not None and activity is None:
        raise InputError("--axes describes an array. Give --activity too.")
    opened = None if activity is None else open_activity(activity, axes)
    required = ["trial", "position", "stimulus", *(["response"] if opened is None else ["onset", "go"])]
    is_frame = isinstance(table, pd.DataFrame)
    try:
        cells = Cells(table if is_frame else Path(table), required, columns or {})
        angles, trials = read_angles(cells, coding), TableTrials(cells)
        if angles.responses is None and opened is None:
            raise InputError("every response is empty. Check the response column.")
        neurons = None if opened is None else Alignment(trials, *opened)
        recordings = [_recording(length, trials, angles, neurons) for length in np.unique(trials.lengths)]
    except InputError as error:
        raise InputError(f"{'The table' if is_frame else table}: {error}") from None
    log_reading("the table" if is_frame else str(table), trials, angles, neurons)
    return recordings


def _recording(length: int, trials: TableTrials, angles: Angles, neurons: Alignment | None) -> Recording:
    recorded = neurons.recorded if neurons else np.arange(len(trials))
    own = recorded[trials.lengths[recorded] == length]
    rows = trials.rows(own)
    return Recording(
        stimuli=angles.stimuli[rows],
        events=Events(neurons.onset[rows], neurons.go[own]) if neurons else None,
        responses=None if angles.responses is None else angles.responses[rows],
        activity=neurons.activity.subset(own) if neurons else None,  # type: ignore[arg-type]
        subjects=None if trials.subjects is None else trials.subjects[own],
    )
