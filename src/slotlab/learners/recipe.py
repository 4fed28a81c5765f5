"""A recipe: everything that decides a trained network, and the random streams that follow from it."""

import enum
import functools
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from slotlab.core.errors import InputError
from slotlab.core.reprs import brief
from slotlab.learners.settings import TrainingSettings
from slotlab.models.settings import NetworkSettings
from slotlab.tasks.kinds import task_from_table
from slotlab.tasks.task import Task


class Stream(enum.IntEnum):
    """What random numbers are for. Changing a value changes every network."""

    WEIGHTS = 0
    HELD_OUT = 1
    TRIALS = 2
    NOISE = 3
    MONITOR = 4
    ANALYSIS = 5


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a trained network. A `Trainer` takes one."""

    task: Task
    network: NetworkSettings
    training: TrainingSettings
    seed: int

    def __post_init__(self) -> None:
        if isinstance(self.seed, bool) or not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"seed = {self.seed!r} is not allowed: it must be a whole number, 0 or more.")
        if self.training.loss == "cross-entropy" and self.network.output != "identity":
            raise InputError('training.loss = "cross-entropy" takes logits. Set network.output = "identity".')
        self.task.check_training(self.training.loss, self.training.trials_per_epoch)

    def __repr__(self) -> str:
        return brief(self, "seed", "network", "training", "task")

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> "Recipe":
        return cls(
            task_from_table(table.get("task", {})),
            NetworkSettings(**table.get("network", {})),
            TrainingSettings(**table.get("training", {})),
            table.get("seed", 0),
        )

    def as_table(self) -> dict[str, Any]:
        parts = (self.task, self.network, self.training)
        return {"seed": int(self.seed), **{part.section: part.as_table() for part in parts}}

    def keys(self) -> dict[str, Any]:
        """Every setting, by dotted name."""
        return flatten(self.as_table())

    def canonical(self) -> dict[str, Any]:
        """The settings that make this network what it is.

        Left out are how long it is trained, what it is tested on, and every key at its default. So a new
        key changes no existing network, and no default may ever change.
        """
        defaults, own = _default_keys(), flatten({**self.as_table(), "task": {}})
        changed = {key: value for key, value in own.items() if key != "training.epochs" and value != defaults.get(key)}
        return dict(sorted((changed | flatten({"task": self.task.canonical()})).items()))

    @functools.cached_property
    def identity(self) -> str:
        return hashlib.sha256(json.dumps(self.canonical(), sort_keys=True).encode()).hexdigest()[:32]

    def stream(self, purpose: Stream, epoch: int = 0) -> np.random.SeedSequence:
        return np.random.SeedSequence(int(self.identity, 16), spawn_key=(int(purpose), epoch))


@functools.cache
def _default_keys() -> dict[str, Any]:
    return Recipe.from_table({}).keys()


def flatten(table: dict[str, Any]) -> dict[str, Any]:
    """{"network": {"hidden": 1}} as {"network.hidden": 1}. Deeper tables, such as ranges, stay values."""
    flat = {}
    for name, part in table.items():
        is_section = isinstance(part, dict) and "." not in name
        flat.update({f"{name}.{key}": value for key, value in part.items()} if is_section else {name: part})
    return flat
