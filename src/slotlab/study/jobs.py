"""What workers do: train a network for a while, or analyse one. Neither touches a file."""

import dataclasses
import time

import numpy as np
from threadpoolctl import ThreadpoolController

from slotlab.analysis.dissection import dissect
from slotlab.analysis.findings import Findings
from slotlab.analysis.learning import held_out_error, is_monitored
from slotlab.core.errors import InputError
from slotlab.io.containers import checksum
from slotlab.learners.checkpoint import Checkpoint, Progress
from slotlab.learners.loop import Trainer
from slotlab.learners.recipe import Recipe, Stream
from slotlab.models.dynamics import UnstableError
from slotlab.simd.target import CPU_NAME
from slotlab.study.spec import Member
from slotlab.tasks.fingerprint import Fingerprint, differences, measure

# Workers already fill the cores, and sums over one thread do not depend on how many there are.
_BLAS = ThreadpoolController()
_CHECKED: set[str] = set()  # tasks, with their fingerprints


def train_segment(
    recipe: Recipe, checkpoint: Checkpoint | None, seconds: float, trials: Fingerprint | None = None
) -> Checkpoint:
    """Go on from `checkpoint` to the first end of an epoch after `seconds`, or to the last epoch."""
    _BLAS.limit(limits=1)
    _check_task(recipe, trials)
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
    progress = Progress(recipe.identity, trainer.epoch, trainer.learner.steps_taken, spent, trials or {})
    return Checkpoint(net, trainer.learner.moments(), progress)


def analyze_member(member: Member, checkpoint: Checkpoint, trials: Fingerprint) -> Findings:
    """A finished network's results."""
    _BLAS.limit(limits=1)
    _check_task(member.recipe, trials)
    net, seconds = checkpoint.net, checkpoint.progress.seconds
    findings = Findings(member.name, member.keys(), seconds=seconds, weights=checksum(net.weights), trials=trials)
    try:
        return dataclasses.replace(findings, parts=dissect(net, member.analysis, member.recipe.stream(Stream.ANALYSIS)))
    except UnstableError as error:
        return dataclasses.replace(findings, failure=str(error))


def _check_task(recipe: Recipe, trials: Fingerprint | None) -> None:
    """A worker imports a task function for itself, perhaps later or from another copy. Once is enough."""
    task, tasks = recipe.task, [stage.task for stage in recipe.stages]
    if trials and (key := repr(([own.as_table() for own in tasks], trials))) not in _CHECKED:
        if changed := differences(trials, measure(*tasks)):
            raise InputError(
                f"Task {task.kind} makes other {' and '.join(changed)} in a worker than where the run began. Give "
                "every worker the same module and restart it, and draw all randomness from the function's generator."
            )
        _CHECKED.add(key)
