"""When things happen in each trial."""

from dataclasses import dataclass, replace

import numpy as np

MAX_LENGTH = 64  # items in a sequence


@dataclass(frozen=True, eq=False)
class Events:
    """Steps, counted from 1. A 0 marks a position that a trial does not have.

    Attributes:
        onset: (trial, position), the first step of each item.
        go: (trial,), the step of the go cue.
        report: (trial, position), the step at which each item is to be reported, where that is known.
        backward: (trial,), whether the items are to be reported last to first, where the task says.
        cue: (trial,), the step of the cue that picks that order, in a cued task.
        item_steps: for how many steps an item is shown.
    """

    onset: np.ndarray
    go: np.ndarray
    report: np.ndarray | None = None
    backward: np.ndarray | None = None
    cue: np.ndarray | None = None
    item_steps: int = 1

    def __getitem__(self, trials: np.ndarray | slice) -> "Events":
        arrays = {name: value[trials] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]
