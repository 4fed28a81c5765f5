"""slotlab beside JAX and PyTorch, on one core, in one run. Needs the extra `bench`.

python benchmarks/speed.py [cells] [batched] [sizes] [--avx2]
"""

import functools
import itertools
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from harness import describe_machine, print_table, use_one_core

use_one_core()
if "--avx2" in sys.argv:  # JAX's matrix products ignore this, and keep to AVX-512 where there is that
    os.environ.update(
        NUMBA_CPU_NAME="haswell",
        NUMBA_CPU_FEATURES="+avx,+avx2,+fma,+bmi,+bmi2",
        XLA_FLAGS="--xla_cpu_multi_thread_eigen=false --xla_cpu_max_isa=AVX2",
        ATEN_CPU_CAPABILITY="avx2",
        MKL_ENABLE_INSTRUCTIONS="AVX2",
    )

import numpy as np
import rivals
from floor import floor_seconds, multiply_add_seconds, multiply_adds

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
BATCHED_RIVALS = {
    "JAX, autodiff": lambda net, batch: rivals.jax_batched(net, RATE, batch, by_hand=False),
    "JAX, by hand": lambda net, batch: rivals.jax_batched(net, RATE, batch, by_hand=True),
    "PyTorch, autograd": lambda net, batch: rivals.torch_batched(net, RATE, batch),
}
LEAKY = {"alpha": 0.2, "loss": "cross-entropy"}
JOBS = [  # units, activation, steps, batch
    (64, "relu", 40, 16),
    (64, "tanh", 200, 128),
    (128, "relu", 100, 32),
    (128, "tanh", 100, 32),
    (256, "relu", 40, 16),
    (256, "tanh", 200, 64),
    # The kernel was not tuned to these, which fill neither its tiles nor its groups.
    (75, "tanh", 150, 20),
    (110, "relu", 70, 100),
    (180, "relu", 120, 50),
    (230, "tanh", 55, 36),
]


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


def print_comparison(rows: dict[str, Any], names: Iterable[str]) -> None:
    print_table(
        ["µs a trial", "slotlab", "floor", *names],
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
    print_comparison(rows | {"sum": sum(rows.values())}, RIVALS)


def time_batched(hidden: int, activation: str, steps: int, batch: int) -> list[float]:
    """Microseconds a trial of slotlab, the floor and the rivals."""
    rng, count = np.random.default_rng(0), batch * max(2, round(2e9 / (hidden**2 * steps * batch)))
    trials = sl.Trials(rng.normal(size=(count, steps, 8)), np.eye(3)[rng.integers(3, size=(count, steps))])
    settings = LEAKY | {"hidden": hidden, "activation": activation, "batch": batch}
    ours, _ = time_slotlab(lambda rng: trials, 5, count, **settings)
    fresh = sl.train(lambda rng: trials, epochs=0, **settings)
    floor = multiply_adds(fresh, steps, hidden) * multiply_add_seconds() * 1e6
    return [ours, floor, *(time_rival(make(fresh, batch), lambda: trials) for make in BATCHED_RIVALS.values())]


def batched() -> None:
    """Jobs like NeuroGym's: leaky units, 8 inputs, 3 classes. Checking the rivals also compiles slotlab's kernel."""
    rng = np.random.default_rng(0)
    trials = sl.Trials(rng.normal(size=(64, 30, 8)), np.eye(3)[rng.integers(3, size=(64, 30))])
    for make, activation in itertools.product(BATCHED_RIVALS.values(), ("relu", "tanh")):
        check_rival(functools.partial(make, batch=16), trials, **LEAKY, activation=activation, batch=16)
    rows = {"{} {}, {} steps, batch {}".format(*job): time_batched(*job) for job in JOBS}
    print_comparison(rows | {"geometric mean": np.exp(np.log(list(rows.values())).mean(axis=0))}, BATCHED_RIVALS)


def sizes() -> None:
    hiddens, rows = (25, 50, 800, 2000), []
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
