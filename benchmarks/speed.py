"""slotlab beside JAX and PyTorch, on one core, in one run. Needs the extra `bench`.

python benchmarks/speed.py [cells] [batched] [sizes] [--avx2]
"""

import os
import sys
import time
from collections.abc import Callable

from harness import describe_machine, print_table, use_one_core

use_one_core()
if "--avx2" in sys.argv:
    os.environ.update(
        NUMBA_CPU_NAME="haswell",
        NUMBA_CPU_FEATURES="+avx,+avx2,+fma,+bmi,+bmi2",
        XLA_FLAGS="--xla_cpu_multi_thread_eigen=false --xla_cpu_max_isa=AVX2",
        ATEN_CPU_CAPABILITY="avx2",
        MKL_ENABLE_INSTRUCTIONS="AVX2",
    )

import numpy as np
import rivals
from floor import floor_seconds

import slotlab as sl

TASK, RATE = sl.SerialRecall(), 1e-4
LENGTHS = [2 * length for length in TASK.train_lengths]
EPOCHS, RIVAL_EPOCHS = 40, 3  # the rivals are dense, so every epoch costs them the same
RIVALS = {
    "JAX, autodiff": lambda net: rivals.jax_trainer(net, RATE, LENGTHS, by_hand=False),
    "JAX, by hand": lambda net: rivals.jax_trainer(net, RATE, LENGTHS, by_hand=True),
    "PyTorch, autograd": lambda net: rivals.torch_autograd_trainer(net, RATE),
    "PyTorch, by hand": lambda net: rivals.torch_trainer(net, RATE),
}


def time_slotlab(task: object, epochs: int, trials: int = 1000, **settings: object) -> tuple[float, sl.RNN]:
    """Microseconds a trial of `sl.train`, from a fresh initialisation, everything but compilation included."""
    started = time.perf_counter()
    net = sl.train(task, epochs=epochs, trials_per_epoch=trials, **({"loss": "mse"} | settings))
    return (time.perf_counter() - started) / epochs / trials * 1e6, net


def time_rival(epoch: rivals.Epoch, draw: Callable[[], sl.Trials]) -> float:
    """Microseconds a trial in its best epoch, the drawing of trials included."""
    times = []
    for _ in range(RIVAL_EPOCHS):
        started = time.perf_counter()
        epoch(trials := draw())
        times.append((time.perf_counter() - started) / len(trials) * 1e6)
    return min(times)


def check_rival(make: Callable[[sl.RNN], rivals.Epoch], trials: sl.Trials, **settings: object) -> None:
    """Without noise, a rival must end where slotlab does."""
    settings |= {"hidden": 20, "noise": 0, "trials_per_epoch": len(trials)}
    start, ours = (sl.train(lambda rng: trials, epochs=epochs, **settings) for epochs in (0, 1))
    theirs = np.asarray(make(start)(trials)["w_rec"])
    assert np.linalg.norm(theirs - ours.w_rec) < 1e-2 * np.linalg.norm(ours.w_rec - start.w_rec)


def cells() -> None:
    rng, rows = np.random.default_rng(0), {}
    for make in RIVALS.values():
        check_rival(make, TASK.sample(rng, 50), activation="relu")
    for hidden in (100, 200, 400):
        for activation in ("relu", "tanh"):
            ours, net = time_slotlab(TASK, EPOCHS, hidden=hidden, activation=activation)
            fresh = sl.train(TASK, hidden=hidden, activation=activation, epochs=0)
            theirs = [time_rival(make(fresh), lambda: TASK.sample(rng, 1000)) for make in RIVALS.values()]
            rows[f"{hidden} {activation}"] = np.array([ours, floor_seconds(net) * 1e6, *theirs])
    rows["sum"] = sum(rows.values())
    print_table(
        ["µs a trial", "slotlab", "floor", *RIVALS],
        [
            [
                name,
                f"{ours:.0f}",
                f"{floor:.0f} (slotlab {ours / floor:.1f}x)",
                *(f"{t:.0f} ({t / ours:.1f}x)" for t in theirs),
            ]
            for name, (ours, floor, *theirs) in rows.items()
        ],
    )


def batched() -> None:
    """A job of NeuroGym's size: 128 leaky units, 100 steps, batches of 32, cross-entropy."""
    rng = np.random.default_rng(0)
    trials = sl.Trials(rng.normal(size=(1280, 100, 8)), np.eye(3)[rng.integers(3, size=(1280, 100))])
    settings = {"activation": "relu", "alpha": 0.2, "loss": "cross-entropy", "batch": 32}
    makers = [lambda net, make=make: make(net, RATE, 32) for make in (rivals.jax_batched, rivals.torch_batched)]
    for make in makers:
        check_rival(make, trials[:128], **settings)
    ours, _ = time_slotlab(lambda rng: trials, 5, len(trials), hidden=128, **settings)
    fresh = sl.train(lambda rng: trials, hidden=128, epochs=0, **settings)
    theirs = [time_rival(make(fresh), lambda: trials) for make in makers]
    print_table(
        ["µs a trial", "slotlab", "JAX", "PyTorch"],
        [
            [
                "128 leaky units, 100 steps, batch 32",
                f"{ours:.0f}",
                *(f"{t:.0f} ({t / ours:.1f}x)" for t in theirs),
            ]
        ],
    )


def sizes() -> None:
    hiddens, rows = (25, 50, 100, 200, 400, 800, 2000), []
    for activation in ("relu", "tanh"):
        timed = [
            time_slotlab(TASK, max(1, 4 * 400**2 // (n + 100) ** 2), hidden=n, activation=activation) for n in hiddens
        ]
        rows.append([activation, *(f"{ours:.0f} ({ours / floor_seconds(net) / 1e6:.1f}x)" for ours, net in timed)])
    print_table(["µs a trial (multiple of the floor)", *map(str, hiddens)], rows)


if __name__ == "__main__":
    print(describe_machine(), end="\n\n")
    sl.train(TASK, hidden=1, epochs=1)  # compiles
    for part in [part for part in (cells, batched, sizes) if part.__name__ in sys.argv] or (
        cells,
        batched,
        sizes,
    ):
        part()
