"""Serial recall of angles (Wang, Fusi and Stachenfeld, C.1.1), and its variants."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_serializer, field_validator, model_validator

from slotlab import circular
from slotlab.circular import RING_UNITS
from slotlab.errors import InputError
from slotlab.recording.events import MAX_LENGTH, Events
from slotlab.settings import Settings
from slotlab.tasks.trials import Trials

MAX_TRIAL_STEPS = 1000
GO = RING_UNITS  # the go cue's input; a cued task's "forward" and "backward" cues follow it

Lengths = tuple[Annotated[int, Field(ge=1, le=MAX_LENGTH)], ...]
HeldOut = Mapping[int, np.ndarray]  # length -> (sequence, position), as indices of values


class SerialRecall(Settings):
    """See a sequence of angles, then report it after a go cue. The defaults are the paper's task.

    Attributes:
        train_lengths: the lengths of training trials, equally likely.
        test_lengths: lengths that are only tested.
        order: report "forward", "backward", or as a cue in the delay says ("cued").
        delay: blank steps before the go cue: a number, or a range such as `{"min": 0, "max": 5}`.
        gap: blank steps between items, likewise.
        item_steps: steps for which an item is shown.
        values: how many equally spaced angles there are.
        repeats: whether a value may occur twice in a sequence.
    """

    section = "task"

    kind: Literal["serial-recall"] = "serial-recall"
    train_lengths: Lengths = (1, 2, 3, 4, 6, 7, 8, 9)
    test_lengths: Lengths = (5, 10)
    order: Literal["forward", "backward", "cued"] = "forward"
    delay: tuple[int, int] = (0, 0)
    gap: tuple[int, int] = (0, 0)
    item_steps: int = Field(default=1, ge=1)
    values: int = Field(default=16, ge=2, le=360)
    repeats: bool = True

    @field_validator("delay", "gap", mode="before")
    @classmethod
    def _read_range(cls, given: Any) -> tuple[int, int]:
        if isinstance(given, Mapping) and set(given) == {"min", "max"}:
            given = (given["min"], given["max"])
        low, high = given if isinstance(given, tuple) and len(given) == 2 else (given, given)
        if not (all(isinstance(end, int | np.integer) for end in (low, high)) and 0 <= low <= high):
            raise ValueError("give a whole number of steps, 0 or more, or a range such as {min = 0, max = 5}")
        return int(low), int(high)

    @field_serializer("delay", "gap")
    def _write_range(self, ends: tuple[int, int]) -> int | dict[str, int]:
        return ends[0] if ends[0] == ends[1] else {"min": ends[0], "max": ends[1]}

    @field_validator("train_lengths", "test_lengths")
    @classmethod
    def _sort(cls, lengths: tuple[int, ...]) -> tuple[int, ...]:
        if len(set(lengths)) < len(lengths):
            raise ValueError("name each length once")
        return tuple(sorted(lengths))

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if not self.train_lengths:
            raise ValueError("task.train_lengths is empty. Give at least one length to train on.")
        if both := sorted(set(self.train_lengths) & set(self.test_lengths)):
            raise ValueError(
                f"Length {both[0]} is in both task.train_lengths and task.test_lengths "
                f"({list(self.test_lengths)}). Remove it from one of them."
            )
        self.check_length(self.lengths[-1])
        return self

    def check_length(self, length: int) -> None:
        if not 1 <= length <= MAX_LENGTH:
            raise InputError(f"A length of {length} is not allowed. Lengths run from 1 to {MAX_LENGTH}.")
        if not self.repeats and length > self.values:
            raise InputError(
                f"With task.repeats = false, {self.values} values cannot fill a sequence of {length}. "
                "Raise task.values, or shorten task.train_lengths and task.test_lengths."
            )
        if self.most_steps(length) > MAX_TRIAL_STEPS:
            raise InputError(
                f"A trial could take {self.most_steps(length)} steps; the limit is {MAX_TRIAL_STEPS}. "
                "Lower task.delay, task.gap or task.item_steps."
            )

    @property
    def lengths(self) -> tuple[int, ...]:
        """Every length, trained or tested."""
        return tuple(sorted(self.train_lengths + self.test_lengths))

    @property
    def angles(self) -> np.ndarray:
        """The stimulus values, in radians."""
        return circular.ring(self.values)

    @property
    def widths(self) -> tuple[int, int]:
        """The numbers of inputs and of outputs."""
        return RING_UNITS + (3 if self.order == "cued" else 1), RING_UNITS

    def most_steps(self, length: int) -> int:
        """The steps of the longest possible trial with `length` items."""
        return length * (self.item_steps + 1) + (length - 1) * self.gap[1] + self.delay[1] + (self.order == "cued")

    def hold_out(self, rng: np.random.Generator) -> dict[int, np.ndarray]:
        """Sequences to keep out of training: 1, 10, then 100 per length, and at most a tenth of all."""
        held_out = {}
        for length in self.train_lengths:
            possible = self.values**length if self.repeats else math.perm(self.values, length)
            chosen: dict[tuple[int, ...], None] = {}
            while len(chosen) < min(10 ** min(length - 1, 2), possible // 10):
                chosen[tuple(self._draw(rng, 1, length)[0])] = None
            held_out[length] = np.array(list(chosen), dtype=np.int16).reshape(-1, length)
        return held_out

    def sample(
        self,
        rng: np.random.Generator,
        trials: int,
        *,
        length: int | None = None,
        loss: str = "mse",
        held_out: HeldOut | None = None,
    ) -> Trials:
        """Random trials of one `length`, or of the training lengths mixed, none of them in `held_out`."""
        return self.present(self.sequences(rng, trials, length=length, held_out=held_out), rng, loss=loss)

    def sequences(
        self,
        rng: np.random.Generator,
        trials: int,
        *,
        length: int | None = None,
        held_out: HeldOut | None = None,
    ) -> np.ndarray:
        """Random sequences (trial, position): indices into `angles`, -1 past a trial's length."""
        if length is not None:
            self.check_length(length)
        choices = self.train_lengths if length is None else (length,)
        lengths = rng.choice(choices, trials)
        sequences = np.full((trials, max(choices)), -1)
        for items in choices:
            rows = np.flatnonzero(lengths == items)
            forbidden = _as_keys((held_out or {}).get(items, np.empty((0, items), int)))
            while len(rows):
                sequences[rows, :items] = self._draw(rng, len(rows), items)
                rows = rows[(_as_keys(sequences[rows, :items])[:, None] == forbidden).any(axis=1)]
        return sequences

    def schedule(self, sequences: np.ndarray, rng: np.random.Generator, cue: str | None = None) -> Events:
        """Random gaps, delays and orders for `sequences`. In a cued task, `cue` fixes the order."""
        if cue is not None and (self.order != "cued" or cue not in ("forward", "backward")):
            raise InputError(f'cue = {cue!r} is not allowed. A cued task takes "forward" or "backward".')
        shown = sequences >= 0
        lengths, position = shown.sum(axis=1), np.arange(shown.shape[1])
        gaps = rng.integers(*self.gap, size=shown.shape, endpoint=True)
        delay = rng.integers(*self.delay, size=len(shown), endpoint=True)
        onset = (1 + position * self.item_steps + gaps.cumsum(axis=1) - gaps) * shown
        after_items = onset.max(axis=1) + self.item_steps
        cued = self.order == "cued"  # the cue takes a step of its own, in the middle of the delay
        order = cue or self.order
        backward = rng.random(len(shown)) < 0.5 if order == "cued" else np.full(len(shown), order == "backward")
        go = after_items + delay + cued
        report = (go[:, None] + np.where(backward[:, None], lengths[:, None] - 1 - position, position)) * shown
        return Events(onset, go, report, backward, after_items + delay // 2 if cued else None, self.item_steps)

    def inputs(self, sequences: np.ndarray, events: Events, steps: int, out: np.ndarray | None = None) -> np.ndarray:
        """The inputs (trial, steps, input): the ring units, the go cue and, in a cued task, the two orders."""
        # Each step is a row of one table: a value's code, then a blank, the go cue, "forward", "backward".
        width, blank, every = self.widths[0], self.values, np.arange(len(sequences))
        table = np.zeros((blank + 1 + width - GO, width), np.float32)
        table[:blank, :GO], table[blank + 1 :, GO:] = circular.encode(self.angles), np.eye(width - GO)
        rows, shown = np.full((len(sequences), steps), blank), sequences >= 0
        for step in range(self.item_steps):
            rows[np.nonzero(shown)[0], events.onset[shown] - 1 + step] = sequences[shown]
        rows[every, events.go - 1] = blank + 1
        if events.cue is not None and events.backward is not None:
            rows[every, events.cue - 1] = blank + 2 + events.backward
        return table.take(rows, axis=0, out=out, mode="clip")

    def present(self, sequences: np.ndarray, rng: np.random.Generator, *, loss: str = "mse") -> Trials:
        """Trials that show `sequences`, with the loss weights of "mse" or "weighted-mse"."""
        events, shown = self.schedule(sequences, rng), sequences >= 0
        assert events.report is not None
        lengths = shown.sum(axis=1)
        steps = events.go + lengths - 1
        time = np.arange(steps.max())
        inputs, targets, weights = _allocate(len(shown), len(time), (self.widths[0], RING_UNITS, RING_UNITS))
        self.inputs(sequences, events, len(time), out=inputs)

        due = np.full((len(shown), len(time)), self.values)  # the value to report; one past the last for none
        due[np.nonzero(shown)[0], events.report[shown] - 1] = sequences[shown]
        for out, table, otherwise in (
            (targets, circular.encode(self.angles), 0),
            (weights, response_weights(self.angles, loss), 1 / RING_UNITS),
        ):
            np.vstack([table, np.full(RING_UNITS, otherwise)], dtype=np.float32).take(due, 0, out, "clip")
        # Each period's loss is a mean over its own steps.
        before = events.go[:, None] - 1
        share = np.where(time < before, 1 / before, (time < steps[:, None]) / lengths[:, None])
        weights *= share.astype(np.float32)[..., None]
        return Trials(inputs, targets, weights, steps, np.where(shown, self.angles[sequences], np.nan), events)

    def _draw(self, rng: np.random.Generator, count: int, length: int) -> np.ndarray:
        if self.repeats:
            return rng.integers(self.values, size=(count, length))
        return rng.random((count, self.values)).argsort(axis=1)[:, :length]


def response_weights(angles: np.ndarray, loss: str) -> np.ndarray:
    """The weight (..., unit) of each output's squared error while `angles` are to be reported (Eq. 4)."""
    distances = circular.distance(angles[..., None], circular.ring(RING_UNITS))
    return (distances**2 if loss == "weighted-mse" else np.ones_like(distances)) / RING_UNITS


def _allocate(trials: int, steps: int, widths: tuple[int, ...]) -> list[np.ndarray]:
    """Arrays (trials, steps, width) in one allocation. As several, they cost an epoch 3 ms in page faults."""
    ends = trials * steps * np.cumsum(widths)
    return [part.reshape(trials, steps, -1) for part in np.split(np.empty(ends[-1], np.float32), ends[:-1])]


def _as_keys(sequences: np.ndarray) -> np.ndarray:
    """One number for each sequence. Long ones wrap around 2^64, where a clash only costs a redraw."""
    return sequences.astype(np.uint64) @ np.cumprod(np.full(sequences.shape[1], 367, np.uint64))
