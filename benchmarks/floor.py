"""What a trial's unavoidable work costs by itself on this machine."""

import functools
import timeit

import numba
import numpy as np

import slotlab as sl
from slotlab.simd.memory import aligned_zeros, blocks_for, load, store
from slotlab.simd.target import BLOCK


@numba.njit
def _multiply_adds(x: np.ndarray, repeats: int) -> None:
    first, second, factor = load(x, 0, 0), load(x, 0, 1), x[0, 2 * BLOCK]
    for _ in range(repeats):
        first, second = first * factor + factor, second * factor + factor
    store(x, 0, 0, first + second)


@numba.njit
def _touch(state: np.ndarray, repeats: int) -> None:
    for _ in range(repeats):
        for block in range(state.shape[1] // BLOCK):
            for row in range(3):
                store(state, row, block, load(state, row, block) + 1)


def _best(function: object, array: np.ndarray, repeats: int) -> float:
    return min(timeit.repeat(functools.partial(function, array, repeats), number=1, repeat=10)) / repeats


@functools.cache
def multiply_add_seconds() -> float:
    """At the processor's peak rate."""
    return _best(_multiply_adds, aligned_zeros(1, 3 * BLOCK) + np.float32(0.5), 1_000_000) / (2 * BLOCK)


def multiply_adds(net: sl.RNN, steps: float, awake: float) -> float:
    """Of a trial. W_rec and W_out are used forward, backward and in the gradient; W_in forward and in the gradient."""
    inputs, outputs = net.widths
    return 3 * awake * ((steps - 1) * net.hidden + steps * outputs) + 2 * steps * (inputs + 1) * net.hidden


def floor_seconds(net: sl.RNN) -> float:
    """A trial's multiply-adds at the peak rate, silent neurons skipped, plus one pass over w, m and v."""
    recording = net.simulate(length=6, trials=100)
    steps, awake = 2 * np.mean(net.task.train_lengths), np.mean(recording.activity != 0) * net.hidden
    weights = sum(tensor.size for tensor in net.weights.values())
    one_pass = _best(_touch, aligned_zeros(3, blocks_for(weights) * BLOCK), 50)
    return multiply_adds(net, steps, awake) * multiply_add_seconds() + one_pass
