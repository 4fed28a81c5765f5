"""A worker's job: train one network for a while. It touches no file, so it can run on any machine."""

import dataclasses
import time
from collections import Counter

import numpy as np
from threadpoolctl import ThreadpoolController

from slotlab.analysis.learning import held_out_error, is_monitored
from slotlab.simd.target import CPU_NAME
from slotlab.training.checkpoint import Checkpoint, Progress
from slotlab.training.loop import Trainer
from slotlab.training.recipe import Recipe, Stream

# Workers already fill the cores, and sums over one thread do not depend on how many there are.
BLAS = ThreadpoolController()


def train_segment(recipe: Recipe, checkpoint: Checkpoint | None, seconds: float) -> Checkpoint:
    """Go on from `checkpoint` to the first end of an epoch after `seconds`, or to the last epoch."""
    started = time.monotonic()
    trainer = checkpoint.resume(recipe) if checkpoint else Trainer(recipe)
    earlier = checkpoint.net.history if checkpoint else None
    epochs = list(earlier.monitored_epochs) if earlier else []
    errors = list(earlier.monitored_error) if earlier else []

    def on_epoch(trainer: Trainer) -> bool:
        if trainer.held_out and is_monitored(trainer.epoch):
            epochs.append(trainer.epoch)
            errors.append(held_out_error(trainer.network(), recipe.stream(Stream.MONITOR, trainer.epoch)))
        return time.monotonic() - started >= seconds

    with BLAS.limit(limits=1):
        trainer.run(on_epoch)
    net = trainer.network()
    if errors and net.history:
        net.history = dataclasses.replace(
            net.history, monitored_epochs=np.array(epochs, np.int32), monitored_error=np.stack(errors)
        )
    spent = Counter(checkpoint.progress.seconds if checkpoint else {})
    spent[CPU_NAME] += round(time.monotonic() - started, 2)  # type: ignore[assignment]
    progress = Progress(recipe.identity, trainer.epoch, trainer.learner.steps_taken, dict(spent))
    return Checkpoint(net, trainer.learner.moments(), progress)
