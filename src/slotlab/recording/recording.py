"""A Recording: stimuli, events, and whatever a network, a person or a brain did with them."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Protocol

import numpy as np

from slotlab import circular
from slotlab.errors import InputError
from slotlab.recording.arrays import ACTIVITY, plain
from slotlab.recording.events import Events
from slotlab.recording.padding import complete_steps

CHUNK_VALUES = 2_000_000  # of activity, held at a time
FULL_TURN = 2 * np.pi + 0.02  # with room for rounding
_AXES = {
    "stimuli": ("trial", "position"),
    "responses": ("trial", "position"),
    "activity": ACTIVITY,
    "inputs": ("trial", "time", "input"),
    "outputs": ("trial", "time", "output"),
    "subjects": ("trial",),
}


@dataclass(frozen=True, eq=False)
class Recording:
    """Trials of one sequence length, in the order in which they were recorded.

    A DataArray's axes are taken by their names, and what a masked array hides becomes NaN.

    Attributes:
        stimuli: (trial, position), in radians.
        events: when the items and the go cue came. Needed with `activity`.
        responses: (trial, position), in radians: what was reported for each item; NaN for nothing.
        activity: (trial, time, neuron). It may be memory-mapped: analyses read it a chunk at a time.
            NaN may pad a trial from its go cue on.
        inputs: (trial, time, input).
        outputs: (trial, time, output).
        subjects: (trial,), who did each trial.
    """

    stimuli: np.ndarray
    events: Events | None = None
    responses: np.ndarray | None = None
    activity: np.ndarray | None = None
    inputs: np.ndarray | None = None
    outputs: np.ndarray | None = None
    subjects: np.ndarray | None = None

    def __post_init__(self) -> None:
        if np.ma.is_masked(self.subjects):
            raise InputError("subjects has masked values. Name the subject of every trial.")
        vars(self).update({name: plain(getattr(self, name), name, axes) for name, axes in _AXES.items()})
        shape = np.shape(self.stimuli)
        if len(shape) != 2 or 0 in shape or not isinstance(self.stimuli, np.ndarray):
            raise InputError(f"stimuli has shape {shape}; expected an array (trial, position).")
        for name, axes in _AXES.items():
            given, known = getattr(self, name), shape if name == "responses" else shape[:1]
            if given is not None and (len(np.shape(given)) != len(axes) or np.shape(given)[: len(known)] != known):
                raise InputError(
                    f"{name} has shape {np.shape(given)}; expected ({', '.join(axes)}) for stimuli {shape}."
                )
        if not np.isfinite(self.stimuli).all():
            raise InputError(
                "stimuli holds NaN or masked values. A Recording has one sequence length: make one for each."
            )
        if any(angles is not None and (np.abs(angles) > FULL_TURN).any() for angles in (self.stimuli, self.responses)):
            raise InputError("stimuli or responses go beyond 2 pi. Give radians, as from np.deg2rad.")
        if self.events is not None:
            onset, go = self.events.onset, self.events.go
            if (np.shape(onset), np.shape(go)) != (shape, shape[:1]):
                raise InputError(f"The events' onset and go must have shapes {shape} and {shape[:1]}.")
            steps = np.column_stack([np.zeros(len(go), int), onset, go])
            if steps.dtype.kind != "i" or (np.diff(steps) < 1).any() or 0 < self.activity_steps < go.max() - 1:
                raise InputError("Onsets and then go must be rising whole steps, from 1 and within the activity.")

    def __len__(self) -> int:
        return len(self.stimuli)

    def __getitem__(self, trials: np.ndarray | slice) -> "Recording":
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return Recording(**{name: value[trials] for name, value in given.items() if value is not None})

    @property
    def length(self) -> int:
        """The number of items in a sequence."""
        return self.stimuli.shape[1]

    @property
    def activity_steps(self) -> int:
        """The number of time steps with activity."""
        return 0 if self.activity is None else self.activity.shape[1]

    @functools.cached_property
    def steps_from_go(self) -> int:
        """The number of steps, from the go cue on, for which every trial has activity and not padding."""
        if self.events is None or self.activity is None:
            return 0
        complete = np.concatenate([steps for _, steps in self._checked_chunks()])
        return int((complete - self.events.go).min()) + 1

    def chunks(self) -> Iterator["Recording"]:
        """The trials in order, a few at a time."""
        return (chunk for chunk, _ in self._checked_chunks())

    def _checked_chunks(self) -> Iterator[tuple["Recording", np.ndarray]]:
        """Each chunk, and how many steps of activity its trials have."""
        per_trial = self.length**2 + (0 if self.activity is None else math.prod(self.activity.shape[1:]))
        size = max(1, CHUNK_VALUES // per_trial)
        for start in range(0, len(self), size):
            chunk = self[start : start + size]
            if chunk.activity is None:
                yield chunk, np.zeros(len(chunk), int)
            else:
                go = None if chunk.events is None else chunk.events.go
                yield chunk, complete_steps(chunk.activity, go, lambda i, start=start: f"trial {start + i + 1}")  # type: ignore[misc]


class Sample(Protocol):
    """What analyses read: a Recording, or a Simulation too large to hold."""

    @property
    def stimuli(self) -> np.ndarray: ...
    @property
    def events(self) -> Events | None: ...
    @property
    def activity_steps(self) -> int: ...
    def chunks(self) -> Iterator[Recording]: ...


def read_out(outputs: np.ndarray, events: Events) -> np.ndarray:
    """The angles (trial, position) that ring outputs (trial, time, unit) report; NaN for items never asked for."""
    return circular.decode(at_reports(outputs, events))  # silence has no angle


def at_reports(outputs: np.ndarray, events: Events) -> np.ndarray:
    """The outputs (trial, position, unit) at each item's report; zeros for an item that is never asked for."""
    if events.report is None:
        raise InputError("These events do not say when items are reported, so outputs cannot be read.")
    steps = events.report[..., None]
    if steps.max(initial=0) > outputs.shape[1]:
        raise InputError(f"An item is reported at step {steps.max()}, but the outputs end at step {outputs.shape[1]}.")
    return np.where(steps > 0, np.take_along_axis(outputs, np.maximum(steps, 1) - 1, axis=1), 0)
