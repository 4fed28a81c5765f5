"""Trials: the plain arrays through which every task reaches the trainer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from slotlab.errors import InputError
from slotlab.recording.events import Events
from slotlab.simd.noise import MAX_STEPS


@dataclass(frozen=True, eq=False, init=False)
class Trials:
    """A batch of trials, padded to the longest. Shapes and values are checked when it is made.

    Args:
        inputs: (trial, time, input).
        targets: (trial, time, output). For cross-entropy, class probabilities (one-hot).
        weights: what each output's loss is multiplied by before a trial's losses are summed:
            (trial, time, output), or (trial, time) for a mask. By default the loss is a trial's mean.
        steps: (trial,), how many steps each trial has. By default, all.
        stimuli: (trial, position), in radians, NaN past a trial's length. Only sequence tasks have them.
        events: when items, the go cue and reports come. Only sequence tasks have them.
    """

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    steps: np.ndarray
    stimuli: np.ndarray | None
    events: Events | None

    def __init__(
        self,
        inputs: Any,
        targets: Any,
        weights: Any = None,
        steps: Any = None,
        stimuli: np.ndarray | None = None,
        events: Events | None = None,
    ) -> None:
        inputs, targets = _numbers("inputs", inputs), _numbers("targets", targets)
        if inputs.ndim != 3 or not inputs.size:
            raise _wrong_shape("inputs", inputs, "(trial, time, input), none of them 0")
        trials, time = inputs.shape[:2]
        if time > MAX_STEPS:
            raise InputError(f"Trials.inputs has {time} steps; the limit is {MAX_STEPS}. Use a longer time step.")
        if targets.ndim != 3 or targets.shape[:2] != (trials, time) or not targets.size:
            raise _wrong_shape("targets", targets, f"({trials}, {time}, output)")
        steps = _steps(steps, trials, time)
        if weights is None:
            weights = (np.arange(time) < steps[:, None]) / (steps[:, None] * targets.shape[2])
        weights = _numbers("weights", weights)
        if weights.shape == (trials, time):
            weights = np.repeat(weights[..., None], targets.shape[2], axis=2)
        if weights.shape != targets.shape:
            raise _wrong_shape("weights", weights, f"{targets.shape} or {(trials, time)}")
        if weights.min() < 0:
            raise InputError("Trials.weights has a negative value. Loss weights must be 0 or more.")
        vars(self).update(inputs=inputs, targets=targets, weights=weights, steps=steps, stimuli=stimuli, events=events)

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, trials: np.ndarray | slice) -> "Trials":
        return Trials(**{name: None if value is None else value[trials] for name, value in vars(self).items()})


def _wrong_shape(name: str, array: np.ndarray, expected: str) -> InputError:
    return InputError(f"Trials.{name} has shape {array.shape}; expected {expected}.")


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            array = np.require(given, np.float32, ["C", "W", "A", "E"])
    except (TypeError, ValueError) as error:
        raise InputError(f"Trials.{name} must be an array of numbers, padded to one length: {error}") from None
    if not np.isfinite(array).all():
        where = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise InputError(f"Trials.{name} has NaN or infinity at index {where}. Pad with 0, and mask with weights.")
    return array


def _steps(given: Any, trials: int, time: int) -> np.ndarray:
    steps = np.full(trials, time) if given is None else np.asarray(given)
    if steps.shape != (trials,):
        raise _wrong_shape("steps", steps, f"({trials},)")
    if steps.dtype.kind not in "iu" or steps.min() < 1 or steps.max() > time:
        raise InputError(f"Trials.steps must be whole numbers from 1 to {time}, the length of the arrays.")
    return steps.astype(np.intp)
