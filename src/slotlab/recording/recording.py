"""A Recording: stimuli, events, and whatever a network, a person or a brain did with them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from slotlab import circular
from slotlab.errors import InputError
from slotlab.recording.events import Events

CHUNK_VALUES = 2_000_000  # of activity, held at a time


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

    def __len__(self) -> int:
        return len(self.stimuli)

    def __getitem__(self, trials: np.ndarray | slice) -> "Recording":
        return Recording(**{name: None if value is None else value[trials] for name, value in vars(self).items()})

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
        size = max(1, CHUNK_VALUES // (self.length**2 if self.activity is None else self.activity[0].size))
        return (self[start : start + size] for start in range(0, len(self), size))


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
