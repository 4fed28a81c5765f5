"""Building epochs of trials, here or ahead of time in other processes."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol

import numpy as np

from slotlab.learners.recipe import Recipe, Stream
from slotlab.learners.seam import Learner
from slotlab.simd.noise import noise_key
from slotlab.tasks.task import HeldOut, check_widths

_EPOCHS_AHEAD = 6  # enough to go on training while the helpers also test on held-out sequences


class Helpers(Protocol):
    """Other processes of this machine."""

    def capacity(self) -> int: ...
    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]: ...


class Lessons(NamedTuple):
    """All that decides a network's trials and noise."""

    recipe: Recipe
    held_out: HeldOut
    widths: tuple[int, int]

    def prepared(self, learner: Learner, epoch: int) -> Any:
        task, training, _ = self.recipe.stage(epoch)
        rng = np.random.default_rng(self.recipe.stream(Stream.TRIALS, epoch))
        trials = task.training_trials(rng, training.trials_per_epoch, training.loss, self.held_out)
        check_widths(task, trials, *self.widths)
        return learner.prepare(trials, noise_key(self.recipe.stream(Stream.NOISE, epoch)))


class Supply:
    """The epochs of several networks, each of which asks for its own in order."""

    def __init__(self, learner: Learner, lessons: Sequence[Lessons], helpers: Helpers | None) -> None:
        self._learner, self._lessons, self._helpers = learner, lessons, helpers
        self._ordered: dict[tuple[int, int], tuple[Future[list[Any]], int]] = {}  # by (network, epoch)

    def take(self, wanted: Sequence[tuple[int, int]]) -> list[Any]:
        """What the learner takes for each (network, epoch)."""
        if not self._helpers:
            return _prepare(self._learner, [(self._lessons[i], epoch) for i, epoch in wanted])
        each = math.ceil(2 * len(wanted) / min(self._helpers.capacity(), 16))  # every job costs this process time
        for ahead in range(_EPOCHS_AHEAD):
            due = [(i, epoch + ahead) for i, epoch in wanted if epoch + ahead < self._lessons[i].recipe.training.epochs]
            due = [own for own in due if own not in self._ordered]
            for part in (due[start : start + each] for start in range(0, len(due), each)):
                future = self._helpers.submit(_prepare, self._learner, [(self._lessons[i], epoch) for i, epoch in part])
                self._ordered |= {own: (future, place) for place, own in enumerate(part)}
        return [future.result()[place] for future, place in map(self._ordered.pop, wanted)]


def _prepare(learner: Learner, epochs: Sequence[tuple[Lessons, int]]) -> list[Any]:
    return [lessons.prepared(learner, epoch) for lessons, epoch in epochs]
