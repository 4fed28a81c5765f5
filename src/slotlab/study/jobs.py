"""What workers do: train a network for a while, or analyse one. Neither touches a file."""

import dataclasses
import time

import numpy as np
from threadpoolctl import ThreadpoolController

from slotlab.analysis.dissection import dissect
from slotlab.analysis.findings import Findings
from slotlab.analysis.learning import held_out_error, is_monitored
from slotlab.simd.target import CPU_NAME
from slotlab.study.spec import Member
from slotlab.training.checkpoint import Checkpoint, Progress
from slotlab.training.loop import Trainer
from slotlab.training.recipe import Recipe, Stream

# Workers already fill the cores, and sums over one thread do not depend on how many there are.
_BLAS = ThreadpoolController()


def train_segment(recipe: Recipe, checkpoint: Checkpoint | None, seconds: float) -> Checkpoint:
    """Go on from `checkpoint` to the first end of an epoch after `seconds`, or to the last epoch."""
    _BLAS.limit(limits=1)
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

    trainer.run(on_epoch)
    net = trainer.network()
    if errors and net.history:
        net.history = dataclasses.replace(
            net.history, monitored_epochs=np.array(epochs, np.int32), monitored_error=np.stack(errors)
        )
    spent = dict(checkpoint.progress.seconds if checkpoint else {})
    spent[CPU_NAME] = round(spent.get(CPU_NAME, 0) + time.monotonic() - started, 2)
    progress = Progress(recipe.identity, trainer.epoch, trainer.learner.steps_taken, spent)
    return Checkpoint(net, trainer.learner.moments(), progress)


def analyze_member(member: Member, checkpoint: Checkpoint) -> bytes:
    """The content of a finished network's results file."""
    _BLAS.limit(limits=1)
    parts = dissect(checkpoint.net, member.analysis, member.recipe.stream(Stream.ANALYSIS))
    return Findings(member.name, member.keys(), parts, seconds=checkpoint.progress.seconds).to_bytes()
