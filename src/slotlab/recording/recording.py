"""A Recording: stimuli, events, and whatever a network, a person or a brain did with them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from slotlab import circular
from slotlab.errors import InputError
from slotlab.recording.events import Events

CHUNK_VALUES = 2_000_000  # of activity, held at a time
FULL_TURN = 2 * np.pi + 0.02  # with room for rounding
_AXES = {
    "responses": ("trial", "position"),
    "activity": ("trial", "time", "neuron"),
    "inputs": ("trial", "time", "input"),
    "outputs": ("trial", "time", "output"),
    "subjects": ("trial",),
}


@dataclass(frozen=True, eq=False)
class Recording:
    """Trials of one sequence length.

    Attributes:
        stimuli: (trial, position), in radians.
        events: when the items and the go cue came. Needed with `activity`.
        responses: (trial, position), in radians: what was reported for each item; NaN for nothing.
        activity: (trial, time, neuron). It may be memory-mapped: analyses read it a chunk at a time.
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
            raise InputError("stimuli holds NaN. A Recording has one sequence length: make one for each.")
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
        return Recording(**{name: value[trials] for name, value in vars(self).items() if value is not None})

    @property
    def length(self) -> int:
        """The number of items in a sequence."""
        return self.stimuli.shape[1]

    @property
    def activity_steps(self) -> int:
        """The number of time steps with activity."""
        return 0 if self.activity is None else self.activity.shape[1]

    def chunks(self) -> Iterator["Recording"]:
        """The trials in order, a few at a time."""
        per_trial = self.length**2 + (0 if self.activity is None else math.prod(self.activity.shape[1:]))
        size = max(1, CHUNK_VALUES // per_trial)
        for start in range(0, len(self), size):
            chunk = self[start : start + size]
            if chunk.activity is not None:
                refuse_gaps(chunk.activity, lambda i, start=start: f"trial {start + i + 1}")  # type: ignore[misc]
            yield chunk


def refuse_gaps(activity: np.ndarray, name_trial: Callable[[int], str]) -> None:
    """Raise an InputError that names the first value of `activity` that is not finite, if there is one."""
    if not np.isfinite(activity).all():
        trial, step, neuron = np.argwhere(~np.isfinite(activity))[0]
        raise InputError(
            f"the activity of {name_trial(trial)} is {activity[trial, step, neuron]} in bin {step + 1} of neuron "
            f"{neuron}. Remove that trial or neuron; pad after the go cue with zeros."
        )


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
    """The angles (trial, position) that ring outputs (trial, time, unit) report at the events' steps."""
    if events.report is None:
        raise InputError("These events do not say when items are reported, so outputs cannot be read.")
    return circular.decode(np.take_along_axis(outputs, events.report[..., None] - 1, axis=1))
