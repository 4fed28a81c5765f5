"""What the benchmarks share."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path


def use_one_core() -> None:
    """Call this before NumPy is imported. Where a process cannot be pinned, thread counts must do."""
    for name in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{name}_NUM_THREADS"] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def describe_machine() -> str:
    from slotlab.simd.target import CPU_NAME, LANES

    return f"{platform.system()} {platform.machine()}, compiled for {CPU_NAME} with {32 * LANES}-bit vectors"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def run_slotlab(*arguments: object, source: str | None = None) -> tuple[float, float]:
    """The seconds of a command, and the peak memory in MB of its largest process. Linux and macOS only.

    `source` is the `src` folder of another slotlab to run.
    On Linux a child's peak starts at its parent's, so small figures are upper bounds.
    """
    started = time.perf_counter()
    command, environment = [sys.executable, "-m", "slotlab", *map(str, arguments)], {"PYTHONPATH": source}
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment if source else None)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"slotlab {arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6
