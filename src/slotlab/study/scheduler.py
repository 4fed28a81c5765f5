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
from slotlab.errors import WorkersLostError
from slotlab.models.dynamics import UnstableError
from slotlab.study.folder import Run
from slotlab.study.jobs import analyze_member, train_segment
from slotlab.study.spec import Member
from slotlab.study.workers import Workers
from slotlab.training.checkpoint import Checkpoint
from slotlab.training.loop import DivergedError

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
    work = [(member, run.epochs(member) or 0) for member in members if not run.analyzed(member)]
    work.sort(key=lambda pair: -pair[0].epoch_cost * (pair[0].recipe.training.epochs + 1 - pair[1]))
    watcher.plan(work)
    waiting = deque(member for member, _ in work)
    running: dict[Future[Any], _Claim] = {}

    def proceed(claim: _Claim, checkpoint: Checkpoint | None) -> None:
        member = claim.member
        if checkpoint and checkpoint.progress.epochs == member.recipe.training.epochs:
            running[workers.submit(analyze_member, member, checkpoint)] = claim
        else:
            claim.seconds = min(2 * claim.seconds, workers.checkpoint_seconds)
            running[workers.submit(train_segment, member.recipe, checkpoint, claim.seconds)] = claim

    def take_up(member: Member) -> None:
        if not (lock := run.claim(member)):
            waiting.append(member)
        elif run.analyzed(member):
            lock.release()
            watcher.finish(member, "finished by another process")
        else:
            checkpoint = run.checkpoint(member)
            if checkpoint and checkpoint.progress.epochs == member.recipe.training.epochs:
                run.save_checkpoint(member, checkpoint)  # the epochs may have been lowered to just here
            proceed(_Claim(member, lock), checkpoint)

    def collect(future: Future[Any], claim: _Claim) -> None:
        member, outcome = claim.member, "finished"
        try:
            result = workers.result(future)
        except (DivergedError, UnstableError) as error:
            result, outcome = (
                Findings(member.name, member.keys(), failure=str(error)).to_bytes(),
                f"diverged: {error}",
            )
        if isinstance(result, Checkpoint):
            run.save_checkpoint(member, result)
            if result.net.history and result.progress.epochs:
                watcher.advance(member, result.progress.epochs, float(result.net.history.loss[-1]))
            proceed(claim, result)
        else:
            run.save_results(member, result)
            claim.lock.release()
            watcher.finish(member, outcome)

    try:
        while waiting or running:
            for _ in range(len(waiting)):
                if len(running) >= workers.capacity():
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
