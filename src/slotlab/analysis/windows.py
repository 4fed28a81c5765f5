"""The windows of time in which items' patterns are compared. Each trial's are cut at its own events."""

from dataclasses import dataclass

import numpy as np

from slotlab.core.events import Events

REACH = 6  # how many items back a pattern is sought
_PARTS = 4
NOWHERE = -1


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows by number. Window 0 is the *last*: the later half of the time from the last item to the probe.

    Attributes:
        start, stop: (trial, window), in steps from 0, the stop left out.
        parts: into how many equal parts each is cut, so that a code that moves fast is not averaged away.
        early: the earlier half of that time, or NOWHERE if it is a single step.
        own: (item, window), weights of the windows in which an item should be as in the last, if it stays put.
        outlasts: (item,), whether `own` lies before the arrival of another item.
        same_count: (item, earlier item), when the earlier had been followed by as many items as this one at the end.
        same_lag: (item, earlier item), when the earlier was as old as this one in the last window.
    """

    start: np.ndarray
    stop: np.ndarray
    parts: int
    early: int
    own: np.ndarray
    outlasts: np.ndarray
    same_count: np.ndarray
    same_lag: np.ndarray

    @classmethod
    def of(cls, events: Events, after: int) -> "Windows":
        """`after` is the number of steps that every trial has from the go cue on."""
        assert events.go is not None
        edges = np.column_stack([events.onset, events.go]) - 1
        length, middles = edges.shape[1] - 1, (edges[:, :-1] + edges[:, 1:]) // 2
        found: dict[bytes, tuple[int, np.ndarray, np.ndarray]] = {}

        def window(start: np.ndarray, stop: np.ndarray) -> int:
            if (stop <= start).any():
                return NOWHERE
            return found.setdefault(start.tobytes() + stop.tobytes(), (len(found), start, stop))[0]

        # Later halves, because what an item evokes takes a while to arrive and to settle.
        late = [window(middles[:, i], edges[:, i + 1]) for i in reversed(range(length))][::-1]
        settled = (middles >= edges[:, :-1] + events.item_steps).all(axis=0)
        after_item = window(edges[:, -2] + events.item_steps, middles[:, -1])
        early = window(edges[:, -2], middles[:, -1]) if after_item == NOWHERE else after_item

        own, outlasts = [], []
        for item in range(length):
            before = late[item + (not settled[item]) : -1]
            chosen = before or [after_item]
            if chosen == [NOWHERE]:
                until = edges[:, -1] + 1 if events.report is None else events.report[:, item] - 1
                chosen = [window(edges[:, -1], np.minimum(until, edges[:, -1] + after))]
            own.append([early if item == length - 1 else late[item]] if chosen == [NOWHERE] else chosen)
            outlasts.append(bool(before))

        same_count, same_lag = np.full((2, length, length), NOWHERE)
        for item in range(length):
            for other in range(max(item - REACH, 0), item):
                lag = edges[:, item] - edges[:, other]
                same_count[item, other] = late[other - item - 1]
                same_lag[item, other] = window(middles[:, -1] - lag, edges[:, -1] - lag)

        _, starts, stops = zip(*found.values())
        weights = np.array([np.isin(range(len(found)), chosen) / len(chosen) for chosen in own])
        parts = int(min(_PARTS, (stops[0] - starts[0]).min()))
        return cls(
            np.array(starts).T, np.array(stops).T, parts, early, weights, np.array(outlasts), same_count, same_lag
        )

    def means(self, activity: np.ndarray, trials: slice) -> np.ndarray:
        """The mean activity (trial, window, part, neuron) of some trials."""
        start, stop = self.start[trials], self.stop[trials]
        if not (np.ptp(start, axis=0).any() or np.ptp(stop, axis=0).any()):
            start, stop = start[:1], stop[:1]
        cuts = start[..., None] + (stop - start)[..., None] * np.linspace(0, 1, self.parts + 1)
        time = np.arange(stop.max())
        # A step that a cut divides goes to both sides, in proportion.
        weights = np.diff(np.clip(cuts[..., None] - time, 0, 1), axis=2) / np.diff(cuts)[..., None]
        read = np.asarray(activity[:, : len(time)], np.float32)
        if np.ptp(stop.max(axis=1)):  # a shorter trial may be padded with NaN
            read = np.where((time < stop.max(axis=1, keepdims=True))[..., None], read, 0)
        means = weights.reshape(len(start), -1, len(time)).astype(np.float32) @ read
        return means.reshape(len(activity), -1, self.parts, activity.shape[2])
