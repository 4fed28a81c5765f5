"""Checkpoints: a network's file with Adam's state added, from which training goes on bit for bit."""

import json
from dataclasses import dataclass, field

import numpy as np

from slotlab.io.containers import Metadata, Tensors, pack
from slotlab.learners.devices import PROCESSOR
from slotlab.learners.loop import Trainer, trainer_on
from slotlab.learners.recipe import Recipe
from slotlab.learners.seam import Learner
from slotlab.models import files
from slotlab.models.rnn import RNN
from slotlab.tasks.fingerprint import Fingerprint


@dataclass(frozen=True)
class Progress:
    """What a checkpoint's header says of it."""

    identity: str
    epochs: int
    adam_steps: int
    seconds: dict[str, float] = field(default_factory=dict)  # of training, by processor
    trials: Fingerprint = field(default_factory=dict)  # of the task function that it was trained on

    @classmethod
    def of(cls, metadata: Metadata) -> "Progress":
        return cls(**json.loads(metadata["progress"]), trials=json.loads(metadata.get("trials", "{}")))

    def as_metadata(self) -> Metadata:
        own = dict(vars(self))
        return {"trials": json.dumps(own.pop("trials")), "progress": json.dumps(own)}


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A finished network may be kept without `moments`, at a third of the size. It cannot then be trained on."""

    net: RNN
    moments: dict[str, np.ndarray]
    progress: Progress

    def to_bytes(self) -> bytes:
        tensors, metadata = self.net.encoded()
        tensors |= {f"adam.{name}": moment for name, moment in self.moments.items()}
        return pack(tensors, metadata | self.progress.as_metadata())

    @classmethod
    def decode(cls, tensors: Tensors, metadata: Metadata, recipe: Recipe) -> "Checkpoint":
        net = files.decode(tensors, metadata, task=recipe.task)
        kinds = "mv" if any(name.startswith("adam.") for name in tensors) else ""
        moments = {f"{kind}.{name}": tensors[f"adam.{kind}.{name}"] for kind in kinds for name in net.weights}
        return cls(net, moments, Progress.of(metadata))

    @staticmethod
    def recipe_of(metadata: Metadata) -> Recipe:
        return Recipe.from_table(json.loads(metadata["settings"]))

    def resume(self, recipe: Recipe, learner: Learner = PROCESSOR) -> Trainer:
        assert self.net.history
        trainer = trainer_on(learner, recipe, self.net)
        trainer.losses = self.net.history.loss.tolist()
        trainer.learner.restore(self.moments, self.progress.adam_steps)
        return trainer
