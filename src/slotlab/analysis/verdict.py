"""Slot or chain? A decoder's transfer to its own item at other times, against other items at its lag.

Transfer is the correlation of a decoder's output with an item, after a regression has taken out of both
whatever the other positions predict. The decoder's own training step is never counted as transfer.
Correlations are kept as each trial's share of them, from which their standard errors follow.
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
_REACH = 8  # positions either way, in which a chain is sought


def judge(estimates: np.ndarray, stimuli: np.ndarray, design: Design, timeline: Timeline, shared: bool) -> xr.Dataset:
    """The verdict on decoders' complex `estimates` (trial, time, position).

    `shared` says that the trials took turns at training and testing. Each pair of trials then counts
    twice, which doubles the variance.
    """
    stored, slot, pairs, free = _correlations(estimates, stimuli, design, timeline)
    positions, nothing = range(len(stored)), np.zeros(len(stimuli))

    def error(shares: np.ndarray) -> float:
        return float(len(shares) * shares.std() * np.sqrt((1 + shared) / max(free, 1)))

    def reaches(shares: np.ndarray, least: float) -> bool:
        return bool(shares.sum() > max(SIGNIFICANT * error(shares), least))

    is_stored = [reaches(stored[i], STORED) for i in positions]
    stays = [reaches(slot[i], SHARE * stored[i].sum()) for i in positions]
    moves = [is_stored[i] and not stays[i] for i in positions]
    rows, codes = [], []
    for i in positions:
        # Items that sit in slots, or nowhere, say nothing of a chain. The first item that moves has no earlier
        # one to be tried on; its evidence is that the later ones' decoders read it.
        earlier = [shares for (decoder, item), shares in pairs.items() if decoder == i]
        mates = [shares for (decoder, item), shares in pairs.items() if decoder == i and moves[item]]
        later = [shares for (decoder, item), shares in pairs.items() if item == i and moves[i] and moves[decoder]]
        chain = np.mean(mates or later or earlier or [nothing], axis=0)
        if free < _FEWEST_FREE_TRIALS:
            codes.append("undetermined")
        elif not is_stored[i]:
            codes.append("none" if stored[i].sum() + 2 * error(stored[i]) < RULED_OUT else "undetermined")
        elif abs(slot[i].sum() - chain.sum()) <= 2 * error(slot[i] - chain):
            codes.append("undetermined")
        elif slot[i].sum() > chain.sum():
            codes.append("slot" if stays[i] else "undetermined")
        else:
            codes.append("chain" if reaches(chain, SHARE * stored[i].sum()) else "undetermined")
        rows.append((stored[i], slot[i], chain))
    return xr.Dataset(
        {
            "code": ("position", codes),
            "transfer": (("position", "evidence"), np.sum(rows, axis=2)),
            "standard_error": (("position", "evidence"), [list(map(error, row)) for row in rows]),
            "slots": next((i for i, code in enumerate(codes) if code != "slot"), len(codes)),
        },
        {"evidence": list(EVIDENCE)},
    )


def _correlations(
    estimates: np.ndarray, stimuli: np.ndarray, design: Design, timeline: Timeline
) -> tuple[list[np.ndarray], list[np.ndarray], dict[tuple[int, int], np.ndarray], int]:
    """Each item with its own decoder at the probe, with that decoder at other steps, and with later decoders
    at their lags (by decoder and item); and the trials' degrees of freedom."""
    length, indicators, free = stimuli.shape[1], design.indicators(stimuli), len(stimuli)
    stored, slot = [], []
    pairs: dict[tuple[int, int], np.ndarray] = {}
    for item in range(length):
        others = span(design.others(indicators, item))
        free = min(free, len(stimuli) - others.shape[1])
        steps, decoders = _slot_steps(timeline, item), np.arange(item, min(item + _REACH + 1, length))
        lagged = timeline.probe - timeline.onset[decoders] + timeline.onset[item]
        read = np.column_stack([estimates[:, lagged - 1, decoders], estimates[:, steps - 1, item]])
        read = _unit_residuals(others, np.ascontiguousarray(read, complex).view(float))
        shares = (read * _unit_residuals(others, phasors(stimuli[:, [item]])).conj()).real.T
        stored.append(shares[0].copy())
        pairs |= {(decoder, item): own.copy() for decoder, own in zip(decoders[1:], shares[1:])}
        # Each stretch between two items weighs the same, so that a long delay cannot hide a code that items move.
        _, stretch, sizes = np.unique(
            timeline.onset.searchsorted(steps, "right"), return_inverse=True, return_counts=True
        )
        slot.append(1 / (sizes[stretch] * len(sizes)) @ shares[len(decoders) :])
    return stored, slot, pairs, free


def _slot_steps(timeline: Timeline, position: int) -> np.ndarray:
    """From after the item to before the probe; failing that, until its report; failing that, while it is shown."""
    onset, probe = timeline.onset[position], timeline.probe
    until = timeline.go + 1 if timeline.report is None else timeline.report[position]
    windows = (
        range(onset + timeline.item_steps, probe),
        range(timeline.go, min(until, timeline.steps + 1)),
        range(onset, probe),
    )
    return np.array(next((window for window in windows if window), ()), int)


def _unit_residuals(others: np.ndarray, columns: np.ndarray) -> np.ndarray:
    residuals = as_complex(without(others, columns))
    norms = np.linalg.norm(residuals, axis=0)
    varies = norms > 1e-5 * np.linalg.norm(as_complex(columns), axis=0)
    return residuals * (varies / np.where(varies, norms, 1))
