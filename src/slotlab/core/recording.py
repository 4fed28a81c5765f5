"""A Recording: stimuli, events, and whatever a network, a person or a brain did with them."""

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from slotlab.core.arrays import ACTIVITY, plain
from slotlab.core.categories import categories_of
from slotlab.core.conditions import Condition, belongs, checked_columns
from slotlab.core.errors import InputError, expect
from slotlab.core.events import Events, Probe
from slotlab.core.padding import Coverage, coverage
from slotlab.core.reprs import brief
from slotlab.core.ring import Ring
from slotlab.core.spaces import Space

CHUNK_VALUES = 2_000_000  # of activity, held at a time
_UNSAID = Ring()
_WIDEST_BIN = 5  # seconds; a larger number is of milliseconds
_AXES = {
    "stimuli": ("trial", "position"),
    "responses": ("trial", "position"),
    "activity": ACTIVITY,
    "inputs": ("trial", "time", "input"),
    "outputs": ("trial", "time", "output"),
    "subjects": ("trial",),
    "latencies": ("trial", "position"),
    "asked": ("trial", "position"),
    "surplus": ("trial", "response"),
    "sessions": ("trial",),
}


@dataclass(frozen=True, eq=False)
class Recording:
    """Trials of one sequence length, in the order in which they were recorded.

    A DataArray's axes are taken by their names, and what a masked array hides becomes NaN.

    Attributes:
        stimuli: (trial, position), the items.
        events: when the items and the go cue came. Needed with `activity`.
        responses: (trial, position), what was reported for each item; NaN for nothing.
        activity: (trial, time, neuron). It may be memory-mapped: analyses read it a chunk at a time.
            NaN fills a neuron's whole trial if it was not recorded then, and may pad a trial from its go cue on.
        inputs: (trial, time, input).
        outputs: (trial, time, output).
        subjects: (trial,), who did each trial.
        space: what the items are. By default, categories if `stimuli` are integers below 90, and else radians.
        conditions: (trial,) for each column by which a report analyses trials apart.
        model: whether a model made it. Its silence is then a guess, and its like trials are no copies.
        latencies: (trial, position), how long each response took, in any unit.
        asked: (trial, position), False for an item that was shown but not probed. By default all were.
        surplus: (trial, response), what was reported past the end of the list, padded with NaN.
        ordered: False if it is not known in which order the items were shown. The probed one then comes first.
        sessions: (trial,), if each session has neurons of its own. A column of `activity` is then another neuron in
            each. `combine` makes such a Recording.
        bin_width: of the activity's steps, in seconds. With it, results give time in seconds.
    """

    stimuli: np.ndarray
    events: Events | None = None
    responses: np.ndarray | None = None
    activity: np.ndarray | None = None
    inputs: np.ndarray | None = None
    outputs: np.ndarray | None = None
    subjects: np.ndarray | None = None
    space: Space = field(default=_UNSAID, kw_only=True)
    conditions: Mapping[str, np.ndarray] = field(default_factory=dict, kw_only=True)
    model: bool = field(default=False, kw_only=True)
    latencies: np.ndarray | None = field(default=None, kw_only=True)
    asked: np.ndarray | None = field(default=None, kw_only=True)
    surplus: np.ndarray | None = field(default=None, kw_only=True)
    ordered: bool = field(default=True, kw_only=True)
    sessions: np.ndarray | None = field(default=None, kw_only=True)
    bin_width: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if np.ma.is_masked(self.subjects):
            raise InputError("subjects has masked values. Name the subject of every trial.")
        vars(self).update({name: plain(getattr(self, name), name, axes) for name, axes in _AXES.items()})
        if self.sessions is not None:
            vars(self)["sessions"] = np.asarray(self.sessions)
            if any(own is None or own != own for own in set(np.ravel(self.sessions).tolist())):
                raise InputError("sessions is NaN or None for some trials. Name the session of every trial.")
        if self.bin_width is not None:
            check_bin_width(self.bin_width)
        shape = np.shape(self.stimuli)
        if len(shape) != 2 or 0 in shape or not isinstance(self.stimuli, np.ndarray):
            raise InputError(f"stimuli has shape {shape}; expected an array (trial, position).")
        for name, axes in _AXES.items():
            given, known = getattr(self, name), shape if axes[-1] == "position" else shape[:1]
            if given is not None and (len(np.shape(given)) != len(axes) or np.shape(given)[: len(known)] != known):
                raise InputError(
                    f"{name} has shape {np.shape(given)}; expected ({', '.join(axes)}) for stimuli {shape}."
                )
        if not np.isfinite(self.stimuli).all():
            raise InputError(
                "stimuli holds NaN or masked values. A Recording has one sequence length: make one for each."
            )
        if self.space is _UNSAID or self.space is None:
            numbered = self.stimuli.dtype.kind in "iu" and categories_of(self.stimuli, self.responses)
            vars(self)["space"] = numbered or Ring()
        expect("space", self.space, Space, "slotlab.Ring() or slotlab.Categories(count)")
        expect("events", self.events, Events | None, "slotlab.Events(onset, go)")
        for items in (self.stimuli, self.responses, self.surplus):
            if items is not None:
                self.space.check(np.asarray(items), "stimuli or responses")
        vars(self)["conditions"] = checked_columns(self.conditions, shape[0])
        if self.events is not None:
            onset = self.events.onset
            if onset.shape != shape:
                raise InputError(f"The events' onset and go must have shapes {shape} and {shape[:1]}.")
            go = onset[:, -1] + 1 if self.events.go is None else self.events.go
            disordered = onset.min() < 1 or (np.diff(onset) < 0).any() or (go <= onset[:, -1]).any()
            if disordered or 0 < self.activity_steps < go.max() - 1:
                raise InputError("Onsets and then go must be rising whole steps, from 1 and within the activity.")

    def __repr__(self) -> str:
        return brief(self, *_AXES, "space", "conditions", "events", "bin_width")

    def __len__(self) -> int:
        return len(self.stimuli)

    def __getitem__(self, trials: np.ndarray | slice) -> "Recording":
        given = {name: getattr(self, name) for name in (*_AXES, "events")}
        own: Any = {name: value[trials] for name, value in given.items() if value is not None}
        return replace(self, **own, conditions={name: column[trials] for name, column in self.conditions.items()})

    def where(self, condition: Condition) -> "Recording | None":
        """The trials of a condition, such as `{"cued": 1}`, if there are any."""
        own = belongs(self.conditions, condition, len(self))
        return self if own.all() else self[np.flatnonzero(own)] if own.any() else None

    def at(self, probe: Probe = None) -> "Recording":
        """The same trials, with memory read at `probe`: a step, or just before an event such as "cue".

        By default that is the go cue. Without one it is the first report after the last item, or else the last
        report, or else the end. Items that come later are left out.
        """
        if self.events is None or self.activity is None:
            raise InputError("This analysis needs a Recording with activity and events.")
        events = self.events.at(probe, self.activity_steps)
        if events is self.events:
            return self
        shown = events.onset.shape[1]
        by_item = {name: getattr(self, name) for name, axes in _AXES.items() if axes[-1] == "position"}
        cut: Any = {name: own[:, :shown] for name, own in by_item.items() if own is not None}
        return replace(self, **cut, events=events)

    @property
    def length(self) -> int:
        """The number of items in a sequence."""
        return self.stimuli.shape[1]

    @property
    def activity_steps(self) -> int:
        """The number of time steps with activity."""
        return 0 if self.activity is None else self.activity.shape[1]

    @property
    def steps_from_go(self) -> int:
        """The number of steps, from the go cue on, for which every trial has activity and not padding."""
        if self.events is None or self.events.go is None or self.activity is None:
            return 0
        return int((self._coverage.steps - self.events.go).min()) + 1

    @property
    def recorded(self) -> np.ndarray:
        """(trial, neuron), False where the activity is NaN throughout."""
        return self._coverage.recorded

    @property
    def session_rows(self) -> list[np.ndarray]:
        """The trials of each session, in the order of their labels."""
        number = np.zeros(len(self), int) if self.sessions is None else np.unique(self.sessions, return_inverse=True)[1]
        return np.split(number.argsort(kind="stable"), np.bincount(number).cumsum()[:-1])

    @property
    def neurons(self) -> int:
        """The number of neurons that were recorded, in all sessions together."""
        return sum(int(self.recorded[rows].any(axis=0).sum()) for rows in self.session_rows)

    @functools.cached_property
    def _coverage(self) -> Coverage:
        return Coverage(*map(np.concatenate, zip(*(own for _, own in self._checked_chunks()))))

    def chunks(self) -> Iterator["Recording"]:
        """The trials in order, a few at a time."""
        return (chunk for chunk, _ in self._checked_chunks())

    def _checked_chunks(self) -> Iterator[tuple["Recording", Coverage]]:
        """Each chunk, and how much of it was recorded."""
        per_trial = self.length**2 + (0 if self.activity is None else math.prod(self.activity.shape[1:]))
        size = max(1, CHUNK_VALUES // per_trial)
        for start in range(0, len(self), size):
            chunk = self[start : start + size]
            if chunk.activity is None:
                yield chunk, Coverage(np.zeros(len(chunk), int), np.zeros((len(chunk), 0), bool))
            else:
                go = None if chunk.events is None else chunk.events.go
                yield chunk, coverage(chunk.activity, go, lambda i, start=start: f"trial {start + i + 1}")  # type: ignore[misc]


class Sample(Protocol):
    """What analyses read: a Recording, or a Simulation too large to hold."""

    @property
    def stimuli(self) -> np.ndarray: ...
    @property
    def events(self) -> Events | None: ...
    @property
    def space(self) -> Space: ...
    @property
    def model(self) -> bool: ...
    @property
    def activity_steps(self) -> int: ...
    def at(self, probe: Probe = None) -> "Sample": ...
    def chunks(self) -> Iterator[Recording]: ...


def check_bin_width(width: object) -> None:
    if not (isinstance(width, int | float | np.number) and 0 < width < _WIDEST_BIN):
        raise InputError(f"A bin width of {width!r} is not allowed. Give it in seconds, such as 0.05 for 50 ms.")


def at_reports(outputs: np.ndarray, events: Events) -> np.ndarray:
    """The outputs (trial, position, unit) at each item's report; zeros for an item that is never asked for."""
    if events.report is None:
        raise InputError("These events do not say when items are reported, so outputs cannot be read.")
    steps = events.report[..., None]
    if steps.max(initial=0) > outputs.shape[1]:
        raise InputError(f"An item is reported at step {steps.max()}, but the outputs end at step {outputs.shape[1]}.")
    return np.where(steps > 0, np.take_along_axis(outputs, np.maximum(steps, 1) - 1, axis=1), 0)
