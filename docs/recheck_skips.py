"""A second opinion on Fig. S7: sections C.3.3 and C.3.4 in plain NumPy, with nothing of slotlab's but the weights.

python docs/recheck_skips.py RUN_FOLDER  # of the preset `paper`, with its networks/
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

import slotlab as sl

STIMULI, PREFERRED = (np.linspace(-np.pi, np.pi, count, endpoint=False) for count in (16, 17))


def ring(angles: np.ndarray) -> np.ndarray:
    return np.exp(5 * (np.cos(angles[..., None] - PREFERRED) - 1)).astype(np.float32)


def error(units: np.ndarray, angles: np.ndarray) -> float:
    return np.abs(np.angle(units @ np.exp(1j * PREFERRED) * np.exp(-1j * angles))).mean()


def states(net: sl.RNN, items: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The activity at each item and at each response. The go cue comes with the first response."""
    trials, length = items.shape
    inputs = np.zeros((2 * length, trials, 18), np.float32)
    inputs[:length, :, :17], inputs[length, :, 17] = ring(items.T), 1
    h = np.zeros((trials, net.hidden), np.float32)
    for u in inputs:
        drive = h @ net.w_rec.T + u @ net.w_in.T + net.b_rec + 0.1 * rng.standard_normal(h.shape, np.float32)
        h = np.maximum(drive, 0) if net.activation == "relu" else np.tanh(drive)
        yield h


def slot_scores(net: sl.RNN, trials: int, rng: np.random.Generator, *, ridge: bool = False) -> np.ndarray:
    """For items 1-8 of 9, the mean error from the step after the item to step 9, of the decoder of step 9.

    With `ridge`, the training noise is replaced by its expected effect, as in slotlab.
    """

    def jittered(items: np.ndarray, sigma: float) -> list[np.ndarray]:
        return [
            np.column_stack([h + sigma * rng.standard_normal(h.shape, np.float32), np.ones(trials)])
            for _, h in zip(range(9), states(net, items, rng))
        ]

    train, test = rng.choice(STIMULI, (2, trials, 9))
    x = jittered(train, 0 if ridge else 0.01)[-1]
    penalty = np.diag([ridge * trials * 0.01**2] * net.hidden + [0])
    weights = np.linalg.solve(x.T @ x + penalty, x.T @ ring(train).reshape(trials, -1))
    decoded = [(h @ weights).reshape(trials, 9, 17) for h in jittered(test, 0.01)]
    return np.array([np.mean([error(units[:, i], test[:, i]) for units in decoded[i + 1 :]]) for i in range(8)])


def skip_margins(net: sl.RNN, trials: int, rng: np.random.Generator) -> np.ndarray:
    """For responses 1-9 of 10, how much better the next item fits than the right one."""
    items = rng.choice(STIMULI, (trials, 10))
    outputs = [h @ net.w_out.T + net.b_out for h in states(net, items, rng)][10:19]
    if net.output == "scaled-tanh":
        outputs = [np.tanh(y) / 2 + 0.5 for y in outputs]
    return np.array([error(y, items[:, i]) - error(y, items[:, i + 1]) for i, y in enumerate(outputs)])


if __name__ == "__main__":
    run, rng = sl.open_run(sys.argv[1]), np.random.default_rng(0)
    table = run.table.set_index("name").query("type == '2'")[["first_non_slot", "slots", "first_skip"]].astype(int)
    again = {
        name: {
            "first_non_slot": 1 + np.argmax(slot_scores(run.network(name), 10_000, rng) > 1),
            "first_skip": 1 + np.argmax(skip_margins(run.network(name), 10_000, rng) >= 0.5),
        }
        for name in table.index
    }
    table = table.join(pd.DataFrame(again).T.add_suffix("_again"))
    print(table.to_string(), table.corr().round(2).to_string(), sep="\n\n")
