"""Which of a task's inputs and outputs stand for what, as its trials show."""

from dataclasses import dataclass

import numpy as np

from slotlab.core.spaces import Space
from slotlab.tasks.task import Task

_TRIALS = 2000
Units = tuple[np.ndarray, np.ndarray]  # their numbers, and the value that each prefers


@dataclass(frozen=True, eq=False)
class Ports:
    """The `inputs` that show each position's item, the `outputs` that report items, and the inputs of the `go` cue."""

    inputs: list[Units]
    outputs: Units
    go: np.ndarray

    @classmethod
    def of(cls, task: Task, rng: np.random.Generator) -> "Ports":
        trials, space = task.sample(rng, _TRIALS), task.outline.space
        stimuli, events = trials.stimuli, trials.events
        assert stimuli is not None and events is not None and events.report is not None

        def tuned(array: np.ndarray, steps: np.ndarray, items: np.ndarray) -> Units:
            return _tuned(space, array[np.nonzero(steps)[0], steps[steps > 0] - 1], items[steps > 0])

        inputs = [tuned(trials.inputs, steps, items) for steps, items in zip(events.onset.T, stimuli.T)]
        go = np.zeros(0, int)
        if events.go is not None and (events.go <= trials.steps).all():
            before, at = (trials.inputs[np.arange(len(trials)), events.go - back].mean(axis=0) for back in (2, 1))
            go = np.flatnonzero(at - before > max((at - before).max() / 2, 0))
        return cls(inputs, tuned(trials.targets, events.report, stimuli), go)


def _tuned(space: Space, activity: np.ndarray, items: np.ndarray) -> Units:
    """The units whose activity (trial, unit) is mostly a matter of the item."""
    if not len(items):
        return np.zeros(0, int), np.zeros(0)
    values = space.values(items)
    seen, which = np.unique(space.distance(items[:, None], values).argmin(axis=1), return_inverse=True)
    means = np.array([activity[which == i].mean(axis=0, dtype=float) for i in range(len(seen))])
    units = np.flatnonzero(means[which].var(axis=0) > activity.var(axis=0, dtype=float) / 2 + 1e-12)
    return units, space.read((means - means.mean(axis=0))[:, units].T @ space.features(values[seen]))
