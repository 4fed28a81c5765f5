"""When things happen in each trial."""

from dataclasses import dataclass, replace

import numpy as np

from slotlab.errors import InputError
from slotlab.recording.arrays import plain

MAX_LENGTH = 64  # items in a sequence
_PER_ITEM, _PER_TRIAL = ("onset", "report"), ("go", "backward", "cue")


@dataclass(frozen=True, eq=False)
class Events:
    """Steps, counted from 1. A 0 marks a position that a trial does not have.

    Attributes:
        onset: (trial, position), the first step of each item.
        go: (trial,), the step of the go cue.
        report: (trial, position), the step at which each item is to be reported, where that is known;
            0 for an item that is never asked for.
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

    def __post_init__(self) -> None:
        for name in (*_PER_ITEM, *_PER_TRIAL):
            axes = ("trial", "position") if name in _PER_ITEM else ("trial",)
            vars(self)[name] = plain(getattr(self, name), name, axes, fill=0)
        if self.report is not None:
            report = np.asarray(self.report)
            if report.shape != np.shape(self.onset) or report.dtype.kind not in "iu" or (report < 0).any():
                raise InputError(
                    f"The events' report must be whole steps of shape {np.shape(self.onset)}, like their onset, "
                    "with 0 for an item that is never asked for."
                )

    def __getitem__(self, trials: np.ndarray | slice) -> "Events":
        arrays = {name: value[trials] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]
