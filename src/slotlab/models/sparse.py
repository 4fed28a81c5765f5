"""Running a ReLU network that is mostly silent, as trained ones are. Silent neurons' weights are never read."""

import numpy as np

from slotlab.simd.block import full, nonzero, take_lowest
from slotlab.simd.memory import aligned_zeros, at, blocks_for, load, store
from slotlab.simd.target import BLOCK, entry_point

_MOST_ACTIVE = 0.25  # of the neurons. With more, a dense product of many trials at once is as fast.
_FEWEST_TRIALS, _FEWEST_NEURONS = 16, 128  # that pay for laying out the weights
_STATE, _INPUT = 0, 1  # rows of the scratch array


def evolve_sparse(w_rec: np.ndarray, state: np.ndarray, drive: np.ndarray) -> np.ndarray | None:
    """What `evolve` gives for h = relu(drive + W_rec h); or None, if the first trial shows that this would not pay."""
    hidden = len(w_rec)
    fits = state.shape == (len(drive), hidden) and drive.shape[2:] == (hidden,)
    large = len(drive) >= _FEWEST_TRIALS and hidden >= _FEWEST_NEURONS
    if not (fits and large and all(own.dtype == np.float32 for own in (w_rec, state, drive))):
        return None
    outgoing = aligned_zeros(hidden, blocks_for(hidden) * BLOCK)
    outgoing[:, :hidden] = w_rec.T
    scratch = aligned_zeros(2, outgoing.shape[1]), np.empty(hidden, np.intp)
    state, drive = (np.require(own, requirements="CW") for own in (state, drive))  # one signature, compiled once
    states = np.empty_like(drive)
    _run(outgoing, state[:1], drive[:1], states[:1], *scratch)
    if np.count_nonzero(states[0]) > _MOST_ACTIVE * states[0].size:
        return None
    _run(outgoing, state[1:], drive[1:], states[1:], *scratch)
    return states


@entry_point
def _run(
    outgoing: np.ndarray, first: np.ndarray, drive: np.ndarray, states: np.ndarray, rows: np.ndarray, active: np.ndarray
) -> None:
    trials, steps, hidden = drive.shape
    blocks = outgoing.shape[1] // BLOCK
    for trial in range(trials):
        for i in range(hidden):
            rows[_STATE, i] = first[trial, i]
        for step in range(steps):
            count = 0
            for block in range(blocks):
                mask = nonzero(load(rows, _STATE, block))
                while mask:
                    lane, mask = take_lowest(mask)
                    active[count] = block * BLOCK + lane
                    count += 1
            for block in range(blocks):
                total = full(0.0)
                for k in range(count):
                    total += load(outgoing, active[k], block) * at(rows, _STATE, active[k])
                store(rows, _INPUT, block, total)
            for i in range(hidden):
                summed = drive[trial, step, i] + rows[_INPUT, i]
                rows[_STATE, i] = states[trial, step, i] = np.float32(0) if summed < 0 else summed
