"""Worker processes on this machine. Each new one imports this module first, so it imports little."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Protocol

_HIDING = threading.Lock()


class Workers(Protocol):
    """Somewhere to run jobs."""

    checkpoint_seconds: float

    def capacity(self) -> int: ...
    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]: ...
    def result(self, future: Future[Any]) -> Any: ...
    def close(self) -> None: ...


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalWorkers:
    checkpoint_seconds = 5.0

    def __init__(self, jobs: int) -> None:
        if sys.platform == "win32":
            jobs = min(jobs, 61)  # the most that a process pool can wait for there
        self._jobs, self._others = jobs, set(multiprocessing.active_children())
        self._pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _serve_parent)

    def capacity(self) -> int:
        return self._jobs

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with _main_hidden():  # this is when the pool starts a worker
            return self._pool.submit(job, *arguments)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        # Workers write no files, so they can be ended at any moment.
        for process in set(multiprocessing.active_children()) - self._others:
            process.kill()
        self._pool.shutdown(cancel_futures=True)


@contextmanager
def _main_hidden() -> Iterator[None]:
    """A spawned process first runs its parent's script. No job needs that, and it may be what starts the study."""
    with _HIDING:
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, keep BLAS to one thread, and end when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["VECLIB_MAXIMUM_THREADS"] = "1"

    def follow() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
