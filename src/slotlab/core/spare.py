"""Working ahead on spare cores. Whoever asks for it does the ordinary way whatever is not handed back."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits


class Job(NamedTuple):
    """`function(*arguments, *the results of the jobs that it comes after)`. All of it must be picklable.

    A function that finds that it needs more may return another Job, which takes this one's place.
    """

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    after: Sequence[int] = ()  # by their keys


class Spare(NamedTuple):
    """Another process. It takes no job until it has `started`, so that nothing ever waits for its imports."""

    started: Future[Any]
    submit: Callable[..., Future[Any]]


SPARES = ContextVar[Sequence[Spare]]("SPARES", default=())
_T = TypeVar("_T")


def work_ahead(jobs: dict[int, Job]) -> dict[int, Any]:
    """Share jobs between this process and the spare ones. Without any, nothing is done.

    A job that fails, or whose process dies, has no result, and nor have those after it. So it is the caller who
    meets an error, in its own order and with its own traceback.
    """
    if not (jobs and (spares := SPARES.get())):
        return {}
    board, token = _Board(jobs), SPARES.set(())  # a job does not fan out again
    try:
        for spare in spares:
            threading.Thread(target=board.serve, args=(spare,), daemon=True).start()
        with threadpool_limits(1):  # the cores are full
            while taken := board.take():
                board.do(*taken, lambda function, *arguments: function(*arguments))
        return board.results
    finally:
        board.close()
        SPARES.reset(token)


def meanwhile(function: Callable[[], _T]) -> Callable[[], _T]:
    """Let a spare process begin on `function`. What is returned gives its result, from there or else from here."""
    with suppress(Exception):  # there is none, or it is gone
        future: Future[_T] = SPARES.get()[0].submit(function)
        return lambda: function() if future.cancel() or future.exception() else future.result()
    return function


class _Board:
    """The jobs that nobody has taken yet. Those that most others wait for go first."""

    def __init__(self, jobs: dict[int, Job]) -> None:
        awaited = Counter(key for job in jobs.values() for key in job.after)
        self._waiting = dict(sorted(jobs.items(), key=lambda pair: -awaited[pair[0]]))
        self._running, self._changed = 0, threading.Condition()
        self.results: dict[int, Any] = {}

    def take(self) -> tuple[int, Job] | None:
        """The next job that is ready, or None once there will be no more and all are back."""
        with self._changed:
            while True:
                for key, job in self._waiting.items():
                    if all(own in self.results for own in job.after):
                        self._running += 1
                        return key, self._waiting.pop(key)
                if not self._running:
                    return None
                self._changed.wait(0.5)  # on Windows, Ctrl-C ends only a wait that has a limit

    def do(self, key: int, job: Job, call: Callable[..., Any]) -> bool:
        """Whether it went well."""
        try:
            result = call(job.function, *job.arguments, *(self.results[own] for own in job.after))
            with self._changed:
                (self._waiting if isinstance(result, Job) else self.results)[key] = result
            return True
        except Exception:
            return False
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def serve(self, spare: Spare) -> None:
        with suppress(Exception):
            spare.started.result()
            while taken := self.take():
                if not self.do(*taken, lambda *job: spare.submit(*job).result()):
                    spare.submit(int).result()  # raises if the process is gone, which then takes no more

    def close(self) -> None:
        with self._changed:
            self._waiting.clear()
