"""When things happen in each trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slotlab.core.arrays import plain
from slotlab.core.errors import InputError, suggest
from slotlab.core.reprs import brief

MAX_LENGTH = 64  # items in a sequence
Probe = int | str | None
_PER_ITEM, _PER_TRIAL = ("onset", "report"), ("go", "backward", "cue")


@dataclass(frozen=True, eq=False)
class Events:
    """Steps, counted from 1. A 0 marks a position that a trial does not have.

    Attributes:
        onset: (trial, position), the first step of each item. Items may come at the same step.
        go: (trial,), the step of the go cue, if there is one.
        report: (trial, position), the step at which each item is to be reported, where that is known;
            0 for an item that is never asked for.
        backward: (trial,), whether the items are to be reported last to first, where the task says.
        cue: (trial,), the step of a cue in the delay.
        item_steps: for how many steps an item is shown.
        others: (trial,) for each further event, by name. Activity is also compared just before each.
        go_name: what a page calls the event that `go` stands for.
    """

    onset: np.ndarray
    go: np.ndarray | None = None
    report: np.ndarray | None = None
    backward: np.ndarray | None = None
    cue: np.ndarray | None = None
    item_steps: int = 1
    others: Mapping[str, np.ndarray] = field(default_factory=dict)
    go_name: str = field(default="the go cue", kw_only=True)

    def __post_init__(self) -> None:
        own = vars(self)
        own["onset"] = _steps("onset", self.onset, ("trial", "position"), None)
        for name in (*_PER_ITEM[1:], *_PER_TRIAL):
            if own[name] is not None:
                axes = ("trial", "position") if name in _PER_ITEM else ("trial",)
                own[name] = _steps(name, own[name], axes, self.onset.shape[: len(axes)])
        own["others"] = {name: _steps(name, own, ("trial",), self.onset.shape[:1]) for name, own in self.others.items()}

    def __repr__(self) -> str:
        return brief(self, *_PER_ITEM, *_PER_TRIAL, "others")

    def __getitem__(self, trials: np.ndarray | slice) -> "Events":
        arrays: Any = {name: value[trials] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays, others={name: steps[trials] for name, steps in self.others.items()})

    @property
    def named(self) -> dict[str, np.ndarray]:
        """The events that come once a trial, the go cue aside."""
        return {**({} if self.cue is None else {"cue": self.cue}), **self.others}

    def in_delay(self) -> list[str]:
        """The named events that lie between the last item and the go cue, in every trial."""
        return [name for name, steps in self.named.items() if ((self.onset[:, -1] < steps) & (steps < self.go)).all()]

    def steps_of(self, names: Sequence[str]) -> np.ndarray:
        """The steps (trial, event) of some named events, the earliest first."""
        return np.sort(np.array([self.named[name] for name in names], int).reshape(-1, len(self.onset)).T, axis=1)

    def first(self, positions: int) -> "Events":
        """Those of the first positions."""
        report = None if self.report is None else self.report[:, :positions]
        return replace(self, onset=self.onset[:, :positions], report=report)

    def at(self, probe: Probe, steps: np.ndarray | int) -> "Events":
        """The events of an analysis that reads memory at `probe`, in trials of so many `steps`.

        `go` is then the step after the probe, and only the items that have been shown by then are left.
        """
        if probe in (None, "go") and self.go is not None:
            return self
        go, name = self._after(probe, steps)
        shown = int((self.onset < go[:, None]).sum(axis=1).min())
        if not shown or (go > np.add(steps, 1)).any():
            where = "after the end" if shown else "before the first item"
            raise InputError(f"probe = {probe!r} lies {where} of some trials. Choose a step or event between them.")
        return replace(self.first(shown), go=go, go_name=name)

    def _after(self, probe: Probe, steps: np.ndarray | int) -> tuple[np.ndarray, str]:
        every = np.ones(len(self.onset), int)
        if isinstance(probe, str):
            if probe not in self.named:
                known = [*self.named, *["go"] * (self.go is not None), "a step's number"]
                raise InputError(f"probe = {probe!r} is no event of these trials. {suggest(probe, known)}")
            return self.named[probe], f"the {probe}"
        if probe is not None:
            return every * (probe + 1), f"step {probe + 1}"
        if self.report is not None:
            later = self.report > self.onset[:, -1:]
            if later.any(axis=1).all():
                name = "the report after the last item" if (self.report[~later] > 0).any() else "the first report"
                return np.where(later, self.report, self.report.max()).min(axis=1), name
            if (self.report.max(axis=1) > self.onset[:, 0]).all():
                return self.report.max(axis=1), "the last report"
        return every * steps + 1, "the end of the trial"


def _steps(name: str, given: Any, axes: tuple[str, ...], shape: tuple[int, ...] | None) -> np.ndarray:
    steps = np.asarray(plain(given, name, axes, fill=0))
    whole = steps.dtype.kind in "iu" and not (steps < 0).any()
    if steps.ndim != len(axes) or shape not in (None, steps.shape) or not (whole or name == "backward"):
        raise InputError(
            f"The events' {name} must be whole steps of shape {shape or '(trial, position)'}, counted from 1, "
            f"with 0 for what does not happen. It is {steps.dtype} of shape {steps.shape}."
        )
    return steps if name == "backward" else steps.astype(int, copy=False)
