"""A network's trials, simulated a chunk at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from slotlab.errors import InputError
from slotlab.models.dynamics import Intervention, drives, evolve
from slotlab.recording.recording import CHUNK_VALUES, Recording, read_out
from slotlab.tasks.serial_recall import SerialRecall

if TYPE_CHECKING:
    from slotlab.models.rnn import RNN

Seed = int | np.random.SeedSequence | np.random.Generator


def draw_key(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**32, size=2, dtype=np.uint32)


def trials_per_chunk(steps: int, neurons: int) -> int:
    return max(16, min(1000, CHUNK_VALUES // (steps * neurons)))


class Simulation:
    """Random trials of one length that are never held whole. Analyses take it in place of a Recording.

    Every pass over `chunks()` simulates the same trials with the same noise.

    Args:
        net: a network whose task is a `SerialRecall`.
        length: items in a sequence. By default, the longest trained length.
        trials: how many.
        seed: decides the sequences and the noise.
        intervene: a function of the step (counted from 1) and the activity (trial, neuron) that may
            change the activity in place.
        cue: in a cued task, "forward" or "backward" for every trial.
        sequences: (trial, position) indices into the task's angles, in place of random ones.
    """

    def __init__(
        self,
        net: "RNN",
        length: int | None = None,
        trials: int = 1000,
        seed: Seed = 0,
        intervene: Intervention | None = None,
        *,
        cue: str | None = None,
        sequences: np.ndarray | None = None,
    ) -> None:
        if not isinstance(net.task, SerialRecall):
            raise InputError(f"Task {net.task.kind} has no sequences to record. Use net.respond(trials).")
        if trials < 1:
            raise InputError(f"trials = {trials} is not allowed. Simulate at least one.")
        net.check_widths(*net.task.widths)
        self.net, self.task, self._intervene = net, net.task, intervene
        rng = np.random.default_rng(seed)
        length = self.task.train_lengths[-1] if length is None else length
        self._sequences = self.task.sequences(rng, trials, length=length) if sequences is None else sequences
        self.events = self.task.schedule(self._sequences, rng, cue)
        self.stimuli = self.task.angles[self._sequences]
        self._key = draw_key(rng)
        self.activity_steps = int(self.events.go.max()) + self.stimuli.shape[1] - 1
        self.chunk_size = trials_per_chunk(self.activity_steps, net.hidden)

    def drives(self, size: int | None = None) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each chunk: which trials, their inputs, and their drive (trial, time, neuron), noise included."""
        size = size or self.chunk_size
        for start in range(0, len(self.stimuli), size):
            rows = slice(start, start + size)
            inputs = self.task.inputs(self._sequences[rows], self.events[rows], self.activity_steps)
            yield rows, inputs, drives(self.net.weights, self.net.dynamics, inputs, self._key, start)

    def chunks(self, size: int | None = None) -> Iterator[Recording]:
        """The trials in order, a few at a time."""
        for rows, inputs, activity in self.drives(size):
            outputs = evolve(self.net.weights, self.net.dynamics, activity, intervene=self._intervene)
            events = self.events[rows]
            yield Recording(self.stimuli[rows], events, read_out(outputs, events), activity, inputs, outputs)

    def record(self) -> Recording:
        """All the trials as one Recording."""
        arrays: dict[str, np.ndarray] = {}
        for start, chunk in zip(range(0, len(self.stimuli), self.chunk_size), self.chunks()):
            for name in ("responses", "activity", "inputs", "outputs"):
                part = getattr(chunk, name)
                if not start:
                    arrays[name] = np.empty((len(self.stimuli), *part.shape[1:]), part.dtype)
                arrays[name][start : start + len(chunk)] = part
        return Recording(self.stimuli, self.events, **arrays)
