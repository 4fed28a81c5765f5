"""Bins of time around each trial's first item, and the spikes in them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from slotlab.core.errors import InputError
from slotlab.core.recording import check_bin_width
from slotlab.io.spikes.schedule import Schedule
from slotlab.io.tables.activity import MAX_BINS

_LEAD = 0.5  # seconds before the first item, by default
_ROUNDING = 1e-7  # seconds. A spike that is on an edge, but for rounding, belongs to the bin that begins there
_JITTER = 0.1, 0.02  # of a bin, and in seconds: an event this little before an edge counts as on it


@dataclass(frozen=True)
class Bins:
    """`count` bins of `width` seconds, from `start` seconds after the first item. Each includes its first edge."""

    start: float
    width: float
    count: int

    @classmethod
    def of(cls, width: float, window: Sequence[float] | str | None, longest: float, lead: float) -> "Bins":
        """Without a `window`, they end at the `longest` time to a go cue, and begin at most `lead` before the item."""
        check_bin_width(width)
        if window is None:
            start = -width * math.floor((min(lead, _LEAD) + _ROUNDING) / width)
            count = max(int(cls(start, width, 0).step(np.array(longest))) - 1, 1)
        else:
            start, stop = _ends(window)
            count = math.floor((stop - start + _ROUNDING) / width)
        if not 0 < count <= MAX_BINS:
            raise InputError(
                f"A trial would have {count:,} bins of {width:g} s, and can have 1 to {MAX_BINS:,}. Change --bin or "
                "--window, which are in seconds."
            )
        return cls(start + 0.0, width, count)

    @property
    def stop(self) -> float:
        return self.start + self.count * self.width

    def step(self, seconds: np.ndarray) -> np.ndarray:
        """The bin, from 1, in which an event falls. So the bins before the go cue's hold nothing that it evoked."""
        return np.floor((seconds - self.start + min(_JITTER[0] * self.width, _JITTER[1])) / self.width) + 1

    def steps(self, schedule: Schedule) -> tuple[np.ndarray, np.ndarray]:
        """Of the onsets, NaN past the end of a list, and of the go cues. Those come at the end if not before."""
        first = schedule.onset[:, 0]
        onset, go = self.step(schedule.onset - first[:, None]), self.step(schedule.durations).clip(max=self.count + 1)
        if (late := (onset > self.count).any(axis=1) & (self.step(schedule.durations) > go)).any():
            raise InputError(f"row {schedule.rows[late.argmax(), 0]} has an item after the end of --window. Widen it.")
        if (close := (np.diff(onset) <= 0).any(axis=1) | (np.nanmax(onset, axis=1) >= go)).any():
            raise InputError(
                f"row {schedule.rows[close.argmax(), 0]} has two events in one bin of {self.width:g} s. "
                "Give a narrower --bin, in seconds."
            )
        return onset, go

    def counts(self, spikes: np.ndarray, observed: np.ndarray | None, schedule: Schedule, go: np.ndarray) -> np.ndarray:
        """A neuron's (trial, bin). They are NaN where it was not `observed`: throughout, if that is before `go`."""
        first = schedule.onset[:, 0]
        edges = first[:, None] + (self.start + self.width * np.arange(self.count + 1))
        counts = np.diff(spikes.searchsorted(edges - _ROUNDING)).astype(np.float32)
        if observed is not None:
            since, until = watched(observed, first)
            counts[(edges[:, 1:] > until[:, None] + _ROUNDING) & (np.arange(1, self.count + 1) >= go[:, None])] = np.nan
            needed = np.minimum(schedule.go, edges[:, -1])
            counts[~((since <= edges[:, 0] + _ROUNDING) & (until >= needed - _ROUNDING))] = np.nan
        return counts


def watched(observed: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the unbroken stretch of the intervals (interval, 2) that each time is in; NaN if it is in none."""
    if not len(observed):
        return np.full(len(times), np.nan), np.full(len(times), np.nan)
    starts, stops = observed[observed[:, 0].argsort()].T
    stops = np.maximum.accumulate(stops)
    breaks = starts[1:] > stops[:-1] + _ROUNDING
    starts, stops = starts[np.append(True, breaks)], stops[np.append(breaks, True)]
    which = starts.searchsorted(times + _ROUNDING) - 1
    inside = (which >= 0) & (times < stops[which])
    return np.where(inside, starts[which], np.nan), np.where(inside, stops[which], np.nan)


def _ends(window: Any) -> tuple[float, float]:
    try:
        start, stop = map(float, window.split(",") if isinstance(window, str) else window)
    except (TypeError, ValueError):
        start = stop = math.nan
    if not -math.inf < start <= 0 < stop < math.inf:
        raise InputError(
            f"--window {window} is not allowed. Give seconds before and after the first item's onset, as in -0.5,4."
        )
    return start, stop
