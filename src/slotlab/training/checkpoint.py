"""Checkpoints: a network's file with Adam's state added, from which training goes on bit for bit."""

import json
from dataclasses import dataclass, field

import numpy as np
import safetensors.numpy

from slotlab.models import files
from slotlab.models.rnn import RNN
from slotlab.training.loop import Trainer
from slotlab.training.recipe import Recipe


@dataclass(frozen=True)
class Progress:
    """What a checkpoint's header says of it."""

    identity: str
    epochs: int
    adam_steps: int
    seconds: dict[str, float] = field(default_factory=dict)  # of training, by processor

    @classmethod
    def of(cls, metadata: files.Metadata) -> "Progress":
        return cls(**json.loads(metadata["progress"]))


@dataclass(frozen=True, eq=False)
class Checkpoint:
    net: RNN
    moments: dict[str, np.ndarray]
    progress: Progress

    def to_bytes(self) -> bytes:
        tensors, metadata = files.encode(self.net)
        tensors |= {f"adam.{name}": moment for name, moment in self.moments.items()}
        return safetensors.numpy.save(tensors, metadata | {"progress": json.dumps(vars(self.progress))})

    @classmethod
    def decode(cls, tensors: files.Tensors, metadata: files.Metadata, recipe: Recipe) -> "Checkpoint":
        net = files.decode(tensors, metadata, task=recipe.task)
        moments = {f"{kind}.{name}": tensors[f"adam.{kind}.{name}"] for kind in "mv" for name in net.weights}
        return cls(net, moments, Progress.of(metadata))

    @staticmethod
    def recipe_of(metadata: files.Metadata) -> Recipe:
        return Recipe.from_table(json.loads(metadata["settings"]))

    def resume(self, recipe: Recipe) -> Trainer:
        assert self.net.history
        trainer = Trainer(recipe, start=self.net)
        trainer.losses = self.net.history.loss.tolist()
        trainer.learner.restore(self.moments, self.progress.adam_steps)
        return trainer
