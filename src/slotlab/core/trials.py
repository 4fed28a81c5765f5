"""Trials: the plain arrays through which every task reaches the trainer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slotlab.core.arrays import plain
from slotlab.core.categories import categories_of
from slotlab.core.conditions import checked_columns
from slotlab.core.errors import InputError, expect
from slotlab.core.events import Events
from slotlab.core.reprs import brief
from slotlab.core.ring import Ring
from slotlab.core.spaces import Space

MAX_STEPS = 2**19  # that the noise can count

_AXES = {"inputs": ("trial", "time", "input"), **dict.fromkeys(("targets", "weights"), ("trial", "time", "output"))}


@dataclass(frozen=True, eq=False, init=False)
class Trials:
    """A batch of trials, padded to the longest. Shapes and values are checked when it is made.

    Args:
        inputs: (trial, time, input).
        targets: (trial, time, output). For cross-entropy, class probabilities (one-hot).
        weights: what each output's loss is multiplied by before a trial's losses are summed:
            (trial, time, output), or (trial, time) for a mask. By default the loss is a trial's mean.
        steps: (trial,), how many steps each trial has. By default, all.
        stimuli: (trial, position), the items, NaN past a trial's length. With `events`, they get a network
            the whole dissection.
        events: when the items come and, if there are any, the go cue and the reports.
        space: what the items are. By default, categories if they are whole numbers below 90, and else radians.
        conditions: (trial,) for each column by which trials are to be analysed apart, such as the item that is cued.
    """

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    steps: np.ndarray
    stimuli: np.ndarray | None
    events: Events | None
    space: Space | None
    conditions: dict[str, np.ndarray]

    def __init__(
        self,
        inputs: Any,
        targets: Any,
        weights: Any = None,
        steps: Any = None,
        stimuli: Any = None,
        events: Events | None = None,
        *,
        space: Space | None = None,
        conditions: Mapping[str, Any] | None = None,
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
        expect("Trials.events", events, Events | None, "slotlab.Events(onset, ...)")
        expect("Trials.space", space, Space | None, "slotlab.Ring() or slotlab.Categories(count)")
        if stimuli is not None:
            stimuli = np.asarray(plain(stimuli, "stimuli", ("trial", "position")))
            if stimuli.dtype.kind not in "fiub" or stimuli.shape[:1] != (trials,):
                raise _wrong_shape("stimuli", stimuli, f"numbers ({trials}, position)")
        vars(self).update(inputs=inputs, targets=targets, weights=weights, steps=steps, stimuli=stimuli, events=events)
        vars(self).update(space=space, conditions=checked_columns(conditions, trials))

    def __repr__(self) -> str:
        return brief(self, "inputs", "targets", "stimuli", "space", "conditions", "events")

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, trials: np.ndarray | slice) -> "Trials":
        given = (self.inputs, self.targets, self.weights, self.steps, self.stimuli, self.events)
        own: Any = (None if value is None else value[trials] for value in given)
        return Trials(*own, space=self.space, conditions={name: own[trials] for name, own in self.conditions.items()})

    @classmethod
    def join(cls, parts: Sequence["Trials"]) -> "Trials":
        """Several batches as one, padded to the longest trial and sequence."""
        first, steps = parts[0], np.concatenate([part.steps for part in parts])

        def every(name: str, owners: Sequence[Any], fill: float = 0, most: int | None = None) -> Any:
            return _stacked(name, [getattr(owner, name, None) for owner in owners], fill, most)

        def columns(tables: list[Mapping[str, np.ndarray]]) -> dict[str, Any]:
            names = dict.fromkeys(name for table in tables for name in table)
            return {name: _stacked(name, [table.get(name) for table in tables]) for name in names}

        own = [part.events for part in parts]
        names = ("onset", "go", "report", "backward", "cue")
        arrays = {name: every(name, own) for name in names}
        events = first.events and replace(first.events, **arrays, others=columns([e.others for e in own if e]))
        inputs, targets, weights = (every(name, parts, most=steps.max()) for name in _AXES)
        stimuli, conditions = every("stimuli", parts, np.nan), columns([part.conditions for part in parts])
        return cls(inputs, targets, weights, steps, stimuli, events, space=first.space, conditions=conditions)

    def without_targets(self) -> "Trials":
        """A smaller copy, for where only what is shown matters."""
        blank = np.zeros((*self.inputs.shape[:2], 1), np.float32)
        return Trials(self.inputs, blank, blank, self.steps, self.stimuli, self.events, conditions=self.conditions)

    @property
    def lengths(self) -> np.ndarray:
        """Each trial's number of items."""
        assert self.events is not None
        return np.count_nonzero(self.events.onset, axis=1)

    def check_items(self) -> None:
        """Raise an InputError unless the stimuli and the events fit each other and the trials."""
        assert self.stimuli is not None and self.events is not None
        events, shown = self.events, self.events.onset > 0
        if self.stimuli.shape != shown.shape:
            raise _wrong_shape("stimuli", self.stimuli, f"{shown.shape}, like the events' onset")
        if np.isnan(self.stimuli[shown]).any():
            raise InputError("Trials.stimuli is NaN for an item that has an onset. Give 0 as the onset of no item.")
        if (shown[:, 1:] & (~shown[:, :-1] | (np.diff(events.onset, axis=1) < 0))).any():
            raise InputError("The events' onsets must be in the order of the positions, from step 1, with any 0 last.")
        for name, steps in {"onset": events.onset, "report": events.report, **events.named}.items():
            if steps is not None and (self.steps < steps.T).any():
                raise InputError(f"The events' {name} lies after the end of a trial. Steps count from 1.")
        if events.go is not None and ((events.go <= events.onset.max(axis=1)) | (events.go > self.steps + 1)).any():
            raise InputError("The events' go must come after the last item, and within the trial. Steps count from 1.")

    def reading(self) -> tuple[Space, str]:
        """The items' space, set to read outputs as the targets give items; and why it cannot, if so."""
        assert self.stimuli is not None and self.events is not None
        shown = self.stimuli[self.events.onset > 0]
        space, report = self.space or categories_of(shown) or Ring(), self.events.report
        space.check(shown, "Trials.stimuli")
        if report is None or not (asked := (report > 0) & (self.events.onset > 0)).any():
            return space, "the events do not say at which step each item is reported"
        steps = np.nonzero(asked)[0], report[asked] - 1
        if self.weights[steps].any(axis=1).mean() < 0.5:
            return space, "the events' report steps have no loss weight; give steps that have, counted from 1"
        if fitted := space.reading(self.targets[steps], self.stimuli[asked]):
            return fitted, ""
        return space, (
            "the targets at the events' report steps do not give the items: the answer is something else, "
            "or else check `space`, and that steps count from 1"
        )


def _stacked(name: str, arrays: list[Any], fill: float = 0, most: int | None = None) -> np.ndarray | None:
    """Arrays one after another, with their second axis padded or cut to one size."""
    if any(array is None for array in arrays):
        if any(array is not None for array in arrays):
            raise InputError(f"Some Trials have {name} and others do not. Give it on every call, with 0 for none.")
        return None
    size = most or max(array.shape[1] if array.ndim > 1 else 0 for array in arrays)
    if all(array.ndim == 1 or array.shape[1] == size for array in arrays):
        return np.concatenate(arrays)
    whole = np.full((sum(map(len, arrays)), size, *arrays[0].shape[2:]), fill, np.result_type(arrays[0], fill))
    for array, end in zip(arrays, np.cumsum([len(array) for array in arrays])):
        whole[end - len(array) : end, : array.shape[1]] = array[:, :size]
    return whole


def _wrong_shape(name: str, array: np.ndarray, expected: str) -> InputError:
    return InputError(f"Trials.{name} has shape {array.shape}; expected {expected}.")


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            array = np.require(plain(given, name, _AXES[name]), np.float32, ["C", "W", "A", "E"])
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
