"""Slot or chain? A decoder's transfer to its own item at other times, against other items at its lag.

Transfer is the correlation of a decoder's output with an item, after a regression has taken out of both
whatever the other positions predict. The decoder's own training step is never counted as transfer.
"""

import numpy as np
import xarray as xr

from slotlab.analysis.decoders import as_complex, phasors
from slotlab.analysis.design import Design, span, without
from slotlab.recording.timeline import Timeline

EVIDENCE = ("stored", "slot", "chain")
SIGNIFICANT = 3.1  # standard errors: one-sided p < 0.001
STORED = 0.2  # the least correlation that counts as storing an item
RULED_OUT = 0.3  # an item is "none" only if two standard errors keep it below this
SHARE = 0.5  # of the stored correlation, that must transfer
_FEWEST_FREE_TRIALS = 20

Cell = tuple[int, int]  # a step counted from 1, and an item counted from 0


def judge(
    estimates: np.ndarray, stimuli: np.ndarray, design: Design, timeline: Timeline, shared: bool
) -> xr.Dataset:
    """The verdict on decoders' complex `estimates` (trial, time, position).

    `shared` says that the trials took turns at training and testing. Each pair of trials then counts
    twice, which doubles the variance.
    """
    length, indicators = stimuli.shape[1], design.indicators(stimuli)
    cells = [
        ([(timeline.probe, i)], _slot_cells(timeline, i), _chain_cells(timeline, i)) for i in range(length)
    ]
    shares = np.zeros((length, len(EVIDENCE), len(stimuli)))  # each trial's share of each correlation
    free = len(stimuli)
    for item in range(length):
        others = span(design.others(indicators, item))
        free = min(free, len(stimuli) - others.shape[1])
        truth = _unit_residuals(others, phasors(stimuli[:, [item]]))
        for position, kind in np.ndindex(shares.shape[:2]):
            listed = cells[position][kind]
            if own := [k for k, cell in enumerate(listed) if cell[1] == item]:
                read = estimates[:, [listed[k][0] - 1 for k in own], position]
                read = _unit_residuals(others, np.ascontiguousarray(read, complex).view(float))
                shares[position, kind] += (read * truth.conj()).real @ _weights(timeline, listed)[own]

    transfer = shares.sum(axis=2)
    scale = len(stimuli) * np.sqrt((1 + shared) / max(free, 1))
    # No smaller than for two unrelated signals, averaged over the cells: a silent network proves little.
    floor = np.array([[1 / (2 * max(len(listed), 1)) for listed in row] for row in cells]) / len(stimuli) ** 2
    error = scale * np.sqrt(np.where(shares.any(axis=2), shares.var(axis=2), floor))
    contrast = scale * (shares[:, 1] - shares[:, 2]).std(axis=1)
    codes = [
        _code(*row) if free >= _FEWEST_FREE_TRIALS else "undetermined"
        for row in zip(transfer, error, contrast)
    ]
    return xr.Dataset(
        {
            "code": ("position", codes),
            "transfer": (("position", "evidence"), transfer),
            "standard_error": (("position", "evidence"), error),
            "slots": next((i for i, code in enumerate(codes) if code != "slot"), length),
        },
        {"evidence": list(EVIDENCE)},
    )


def _code(transfer: np.ndarray, error: np.ndarray, contrast_error: float) -> str:
    stored, slot, chain = transfer
    significant = transfer > SIGNIFICANT * error
    if not (significant[0] and stored >= STORED):
        return "none" if stored + 2 * error[0] < RULED_OUT else "undetermined"
    best = 1 if slot > chain else 2
    if significant[best] and transfer[best] >= SHARE * stored and abs(slot - chain) > 2 * contrast_error:
        return EVIDENCE[best]
    return "undetermined"


def _slot_cells(timeline: Timeline, position: int) -> list[Cell]:
    """From after the item to before the probe; failing that, until its report; failing that, while it is shown."""
    onset, probe = timeline.onset[position], timeline.probe
    until = timeline.go + 1 if timeline.report is None else timeline.report[position]
    windows = (
        range(onset + timeline.item_steps, probe),
        range(timeline.go, min(until, timeline.steps + 1)),
        range(onset, probe),
    )
    return [(step, position) for step in next((window for window in windows if window), ())]


def _chain_cells(timeline: Timeline, position: int) -> list[Cell]:
    """Earlier items at this position's lag. The first position has only later ones, after the go cue."""
    steps = timeline.onset + timeline.probe - timeline.onset[position]
    items = range(position) if position else range(1, len(steps))
    return [(steps[item], item) for item in items if steps[item] <= timeline.steps]


def _weights(timeline: Timeline, cells: list[Cell]) -> np.ndarray:
    """Each stretch between two items weighs the same, so a long delay cannot hide a code that items move."""
    stretches = [(np.searchsorted(timeline.onset, step, "right"), item) for step, item in cells]
    return np.array([1 / stretches.count(stretch) for stretch in stretches]) / len(set(stretches))


def _unit_residuals(others: np.ndarray, columns: np.ndarray) -> np.ndarray:
    residuals = as_complex(without(others, columns))
    norms = np.linalg.norm(residuals, axis=0)
    varies = norms > 1e-5 * np.linalg.norm(as_complex(columns), axis=0)
    return residuals * (varies / np.where(varies, norms, 1))
