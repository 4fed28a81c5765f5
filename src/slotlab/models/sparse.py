"""Running a ReLU network that is mostly silent, as trained ones are. Silent neurons' weights are never read.

The arithmetic is that of `RNN.step` and `RNN.observe`. Only the order of the sums differs, as it does between BLASes.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from slotlab.simd import noise as white
from slotlab.simd.block import full, if_less, nonzero, take_lowest
from slotlab.simd.memory import aligned_zeros, at, blocks_for, load, store
from slotlab.simd.target import BLOCK, compiled, entry_point

_MOST_ACTIVE = 0.25  # of the neurons. With more, a dense product of many trials at once is as fast.
_FEWEST_TRIALS, _FEWEST_NEURONS = 16, 128  # that pay for laying out the weights
_STATE, _SHOWN, _RECURRENT, _EXTERNAL, _OUTPUT, _NOISE = range(6)  # rows of the scratch array; the noise goes on


class Noise(NamedTuple):
    key: np.ndarray
    first: int  # trial
    sigma: float


def run_sparse(
    weights: Mapping[str, np.ndarray], state: np.ndarray, given: np.ndarray, noise: Noise | None = None
) -> tuple[np.ndarray, np.ndarray] | None:
    """The activity and W_out h + b_out that follow `state`; or None, if the first trial shows that this would not pay.

    `given` (trial, time, ...) is the drive. With `noise` it is the inputs, and the drive is never stored.
    """
    w_rec, w_in, b_rec, w_out, b_out = (weights[name] for name in ("w_rec", "w_in", "b_rec", "w_out", "b_out"))
    (trials, hidden), (width, outputs) = (len(given), len(w_rec)), (w_in.shape[1], len(w_out))
    fits = state.shape == (trials, hidden) and given.shape[2:] == (width if noise else hidden,)
    large = trials >= _FEWEST_TRIALS and _FEWEST_NEURONS <= hidden <= white.MAX_NEURONS
    if not (fits and large and all(own.dtype == np.float32 for own in (state, given, *weights.values()))):
        return None
    steps, widest = given.shape[1], max(hidden, width, outputs)
    matrices = _outgoing(w_rec, np.zeros(hidden)), _outgoing(w_in, b_rec), _outgoing(w_out, b_out)
    scratch = aligned_zeros(_NOISE + steps + 1, blocks_for(widest) * BLOCK), np.empty((2, widest), np.intp)
    state, given = (np.require(own, requirements=("C", "W")) for own in (state, given))  # to compile only once
    activity, observed = (np.empty((trials, steps, size), np.float32) for size in (hidden, outputs))
    key, first, sigma = noise or Noise(np.zeros(2, np.uint32), 0, 0)

    def run(rows: slice) -> None:
        arrays = (own[rows] for own in (state, given, activity, observed))
        _run(*matrices, *arrays, *scratch, noise is not None, key, int(first + rows.start), float(sigma))

    run(slice(0, 1))
    if np.count_nonzero(activity[0]) > _MOST_ACTIVE * activity[0].size:
        return None
    run(slice(1, trials))
    return activity, observed


def _outgoing(weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """A row (to) for each unit that sends, and then one for the bias."""
    rows = aligned_zeros(weights.shape[1] + 1, blocks_for(len(weights)) * BLOCK)
    rows[:-1, : len(weights)], rows[-1, : len(weights)] = weights.T, bias
    return rows


@compiled
def _find_active(rows: np.ndarray, row: int, size: int, active: np.ndarray) -> int:
    count = 0
    for block in range((size + BLOCK - 1) // BLOCK):
        mask = nonzero(load(rows, row, block))
        while mask:
            lane, mask = take_lowest(mask)
            active[row, count] = block * BLOCK + lane
            count += 1
    return count


@compiled
def _send(outgoing: np.ndarray, rows: np.ndarray, row: int, active: np.ndarray, count: int, to: int) -> None:
    for block in range(outgoing.shape[1] // BLOCK):
        total = full(0.0)
        for k in range(count):
            total += load(outgoing, active[row, k], block) * at(rows, row, active[row, k])
        store(rows, to, block, total + load(outgoing, outgoing.shape[0] - 1, block))


@entry_point
def _run(
    recurrent: np.ndarray,
    incoming: np.ndarray,
    readout: np.ndarray,
    state: np.ndarray,
    given: np.ndarray,
    activity: np.ndarray,
    observed: np.ndarray,
    rows: np.ndarray,
    active: np.ndarray,
    from_inputs: bool,
    key: np.ndarray,
    first: int,
    sigma: float,
) -> None:
    (trials, steps, width), hidden = given.shape, state.shape[1]
    # As plain numbers, or each function would be compiled again for each row.
    h, u, w_h, w_u, y = np.intp(_STATE), np.intp(_SHOWN), np.intp(_RECURRENT), np.intp(_EXTERNAL), np.intp(_OUTPUT)
    for trial in range(trials):
        if from_inputs:
            white.fill(rows, np.intp(_NOISE), steps, key, first + trial, sigma)
        for i in range(hidden):
            rows[h, i] = state[trial, i]
        count = _find_active(rows, h, hidden, active)
        for step in range(steps):
            if from_inputs:
                for i in range(width):
                    rows[u, i] = given[trial, step, i]
                _send(incoming, rows, u, active, _find_active(rows, u, width, active), w_u)
                for block in range(incoming.shape[1] // BLOCK):
                    store(rows, w_u, block, load(rows, w_u, block) + load(rows, _NOISE + step, block))
            else:
                for i in range(hidden):
                    rows[w_u, i] = given[trial, step, i]
            _send(recurrent, rows, h, active, count, w_h)
            for block in range(recurrent.shape[1] // BLOCK):
                summed = load(rows, w_u, block) + load(rows, w_h, block)
                store(rows, w_h, block, if_less(summed, 0.0, 0.0, summed))
            for i in range(hidden):  # and no further, where there is only noise
                rows[h, i] = activity[trial, step, i] = rows[w_h, i]
            count = _find_active(rows, h, hidden, active)
            _send(readout, rows, h, active, count, y)
            for i in range(observed.shape[2]):
                observed[trial, step, i] = rows[y, i]
