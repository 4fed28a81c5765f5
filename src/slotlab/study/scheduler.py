"""Handing a study's networks to workers, a stretch of training at a time.

This process alone holds the locks and writes the files. A worker gets a checkpoint and returns the next
one, so local processes and a cluster are driven alike, and a lost worker costs one stretch.
"""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any, Protocol

from filelock import FileLock

from slotlab.analysis.findings import Findings
from slotlab.core.errors import WorkersLostError
from slotlab.learners.checkpoint import Checkpoint
from slotlab.learners.loop import DivergedError
from slotlab.study.folder import Run
from slotlab.study.jobs import analyze_member, train_segment
from slotlab.study.spec import Member
from slotlab.study.workers import Workers

_POLL_SECONDS = 0.5


class Watcher(Protocol):
    """Told how a run is going."""

    def plan(self, work: Sequence[tuple[Member, int]]) -> None:
        """These networks are to be finished, and have so many epochs already."""

    def advance(self, member: Member, epochs: int, loss: float) -> None: ...
    def finish(self, member: Member, outcome: str) -> None: ...
    def say(self, message: str) -> None: ...


@dataclass
class _Claim:
    member: Member
    lock: FileLock
    seconds: float = 0.5  # of the last stretch; they start short, so that progress shows at once


def complete(run: Run, members: Sequence[Member], workers: Workers, watcher: Watcher) -> None:
    """Train and analyse `members`, the longest first, waiting for any that another process has."""
    work = [(member, own.epochs) for member in members if not (own := run.stored(member).standing()).is_done]
    work.sort(key=lambda pair: -pair[0].epoch_cost * (pair[0].recipe.training.epochs + 1 - pair[1]))
    watcher.plan(work)
    waiting = deque(member for member, _ in work)
    running: dict[Future[Any], _Claim] = {}
    if work and not run.has_locks():
        watcher.say("This file system has no locks, so a second process would repeat this work instead of sharing it.")

    def proceed(claim: _Claim, checkpoint: Checkpoint | None) -> None:
        member = claim.member
        if checkpoint and checkpoint.progress.epochs == member.recipe.training.epochs:
            running[workers.submit(analyze_member, member, checkpoint, run.trials(member))] = claim
        else:
            claim.seconds = min(2 * claim.seconds, workers.checkpoint_seconds)
            running[workers.submit(train_segment, member.recipe, checkpoint, claim.seconds, run.trials(member))] = claim

    def take_up(member: Member) -> None:
        stored = run.stored(member)
        if not (lock := run.claim(member)):
            waiting.append(member)
        elif stored.standing().is_done:
            lock.release()
            watcher.finish(member, "finished by another process")
        else:
            run.check_trials(member)  # another process may have begun it, with another version of the function
            checkpoint = stored.furthest()
            if checkpoint and checkpoint.progress.epochs == member.recipe.training.epochs and stored.partway.exists():
                stored.save_checkpoint(checkpoint)  # the epochs were lowered to just here
            proceed(_Claim(member, lock), checkpoint)

    def collect(future: Future[Any], claim: _Claim) -> None:
        member = claim.member
        try:
            result = workers.result(future)
        except DivergedError as error:
            result = Findings(member.name, member.keys(), failure=str(error), trials=run.trials(member))
        if isinstance(result, Checkpoint):
            run.stored(member).save_checkpoint(result)
            if result.net.history and result.progress.epochs:
                watcher.advance(member, result.progress.epochs, float(result.net.history.loss[-1]))
            proceed(claim, result)
        else:
            run.stored(member).save_results(result)
            claim.lock.release()
            watcher.finish(member, f"diverged: {result.failure}" if result.failure else "finished")

    try:
        while waiting or running:
            capacity = workers.capacity()  # asked even when nothing waits: it notices a cluster that is gone
            for _ in range(len(waiting)):
                if len(running) >= capacity:
                    break
                take_up(waiting.popleft())
            if waiting and not running:
                time.sleep(_POLL_SECONDS)
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                collect(future, running[future])
                del running[future]
    except BrokenExecutor as error:
        raise WorkersLostError("A worker process was killed, perhaps for want of memory.") from error
    finally:
        for claim in running.values():
            claim.lock.release()
