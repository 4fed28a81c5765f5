"""One time axis for trials whose events come at different steps."""

from dataclasses import dataclass

import numpy as np

from slotlab.core.events import Events
from slotlab.core.recording import Recording, Sample


@dataclass(frozen=True, eq=False)
class Timeline:
    """The steps that all trials share, counted from 1.

    The stretch from each event to the next is cut to its shortest length. Where the delay varies, its last
    step is each trial's own step before the go cue. With fixed timing nothing is cut. It ends where the
    shortest trial does, padding not counted.
    """

    onset: np.ndarray  # (position,)
    go: int
    report: np.ndarray | None  # (position,), where all trials have the same order; 0 if never asked for
    item_steps: int
    steps: int
    bin_width: float | None  # in seconds
    _anchor: np.ndarray  # for each step, the event that it is counted from: a position, or -1 for go
    _offset: np.ndarray
    _named: list[str]  # the events in the delay, which are anchors after the positions

    @classmethod
    def of(cls, sample: Sample) -> "Timeline":
        events = sample.events
        assert events is not None and events.go is not None, "take sample.at() first"
        onset, go = events.onset, events.go
        named = events.in_delay()
        stretches = np.diff(np.column_stack([onset, events.steps_of(named), go]), axis=1)
        lead = int(onset[:, 0].min()) - 1
        cells, onsets = [(0, offset) for offset in range(-lead, 0)], []
        for position, shortest in enumerate(stretches.min(axis=0)):
            onsets.append(len(cells) + 1)
            cells += [(position, offset) for offset in range(shortest)]
        if np.ptp(stretches[:, -1]):
            if stretches[:, -1].min() > 1:
                cells.pop()
            cells.append((-1, -1))
        go_step = len(cells) + 1
        after = sample.steps_from_go if isinstance(sample, Recording) else sample.activity_steps - int(go.max()) + 1
        cells += [(-1, offset) for offset in range(after)]
        report = None
        if events.report is not None:
            steps = np.where(events.report > 0, events.report.astype(int) - go[:, None] + go_step, 0)
            report = None if np.ptp(steps, axis=0).any() or steps.min() < 0 else steps[0]
        anchor, offset = np.array(cells).T
        shown = np.array(onsets[: onset.shape[1]])
        width = sample.bin_width if isinstance(sample, Recording) else None
        return cls(shown, go_step, report, events.item_steps, len(cells), width, anchor, offset, named)

    @property
    def probe(self) -> int:
        """The last step before the go cue, where memory is read."""
        return self.go - 1

    @property
    def late(self) -> slice:
        """The steps, from 0, over which memory is read. A bin of spikes says little: they get half of the delay."""
        begin = int(np.flatnonzero((self._offset == 0) & (self._anchor >= 0))[-1])
        return slice((begin + self.probe) // 2 if self.bin_width else self.probe - 1, self.probe)

    def memory(self, chunk: Recording) -> np.ndarray:
        """A chunk's mean activity (trial, neuron) over the `late` steps."""
        return self.cut(chunk)[:, self.late].mean(axis=1)

    def cut(self, chunk: Recording) -> np.ndarray:
        """A chunk's activity (trial, step, neuron) on this timeline, in float32."""
        assert chunk.activity is not None and chunk.events is not None
        rows, activity = self._rows(chunk.events), np.asarray(chunk.activity, np.float32)
        if rows.shape[1] == activity.shape[1] and (rows == np.arange(self.steps)).all():
            return activity
        return activity[np.arange(len(rows))[:, None], rows]

    def _rows(self, events: Events) -> np.ndarray:
        assert events.go is not None
        return (
            np.column_stack([events.onset, events.steps_of(self._named), events.go])[:, self._anchor] + self._offset - 1
        )

    def coords(self) -> dict[str, object]:
        """Coordinates that tell a result's reader when things happened.

        With a bin width, `seconds` are the bins' middles, from the first item's onset, and `late` is the first step
        at which memory is read.
        """
        positions = np.arange(1, len(self.onset) + 1)
        coords = {
            "position": positions,
            "time": np.arange(1, self.steps + 1),
            "onset": ("position", self.onset),
        }
        if self.bin_width:
            coords["seconds"] = ("time", (np.arange(1, self.steps + 1) - self.onset[0] + 0.5) * self.bin_width)
            coords |= {"bin_width": self.bin_width, "late": self.late.start + 1}
        return {
            **coords,
            "go": self.go,
            **({} if self.report is None else {"report": ("position", self.report)}),
        }
