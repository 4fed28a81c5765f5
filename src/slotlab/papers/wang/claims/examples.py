"""Claims about the behaviour and the codes of Networks 1 and 2, scored on every seed of their settings."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from slotlab.analysis.seam import View
from slotlab.papers.claim import NETWORK_2, Evidence, Score, both, claim, most_seeds

_LETTERS = {"slot": "S", "chain": "C", "shared": "=", "shift": ">", "none": "-"}


def recalled(view: View) -> int:
    """How many leading positions are recalled to 0.25 rad at every length."""
    return int((view.parts["behavior"].error.max("length") < 0.25).cumprod().sum())


def _in_both(
    evidence: Evidence, judge: Callable[[View], Score], other: Callable[[View], Score] | None = None
) -> Score | None:
    return both(
        most_seeds(evidence.example({}), judge, "Network 1: "),
        most_seeds(evidence.example(NETWORK_2), other or judge, "Network 2: "),
    )


def _first_four(view: View) -> xr.Dataset:
    """The geometry of those of the first four positions whose subspace beats shuffled labels."""
    geometry = view.parts["geometry"]
    real = [position for position in range(1, 5) if geometry.p.sel(position=position) < 0.01]
    return geometry.sel(position=real, other=real)


@claim(
    "Network 1 has four slots",
    "4, 5.3, Figs. 3c, 5c",
    "4",
    "In most seeds exactly four items are recalled to 0.25 rad at every length, and four are slots.",
)
def four_slots(evidence: Evidence) -> Score | None:
    def judge(view: View) -> Score:
        slots = int(view.parts["decoding"].slots)
        return Score(recalled(view) == slots == 4, f"{recalled(view)} recalled, {slots} slots")

    return most_seeds(evidence.example({}), judge)


@claim(
    "At length 10, Network 2 skips an item and runs ahead",
    "4, Fig. 3e",
    "skips item 3",
    "In most seeds the first skip is at position 3.",
)
def network_2_skips(evidence: Evidence) -> Score | None:
    def judge(view: View) -> Score:
        skip = view.parts["behavior"].attrs.get("first_skip")
        return Score(skip == 3, f"item {skip}" if skip else "no skip")

    return most_seeds(evidence.example(NETWORK_2), judge)


@claim(
    "Each item lies in a low-dimensional subspace",
    "5.1, Fig. 4a",
    "low (the text gives no number)",
    "In most seeds of both networks, the participation ratios of items 1-4 are below 5 of a possible 15.",
)
def low_dimensional(evidence: Evidence) -> Score | None:
    def judge(view: View) -> Score:
        ratios = _first_four(view).dimensionality.to_numpy()
        return Score(ratios.max() < 5, f"at most {ratios.max():.1f}") if ratios.size else Score(False, "no subspace")

    return _in_both(evidence, judge)


@claim(
    "Those subspaces are nearly orthogonal",
    "5.1, Fig. 4b",
    "near 90°, above the control",
    "In most seeds of both networks, every first principal angle is above 60° and the control's 95th percentile.",
)
def near_orthogonal(evidence: Evidence) -> Score | None:
    def judge(view: View) -> Score:
        geometry = _first_four(view)
        if geometry.position.size < 2:
            return Score(False, "no pair of subspaces")
        least = float(geometry.angle.where(geometry.position != geometry.other).min())
        return Score(least > max(60, float(geometry.control_angle.quantile(0.95))), f"at least {least:.0f}°")

    return _in_both(evidence, judge)


@claim(
    "Network 1 shows columns; Network 2 columns, then diagonals",
    "5.3, Fig. 5c",
    "Network 1: slots. Network 2: slots for items 1-2, a chain for 7-9",
    "In most seeds all of Network 1's recalled items are slots (S), and Network 2 has S at 1-2 and chain (C) at 7-9.",
)
def columns_and_diagonals(evidence: Evidence) -> Score | None:
    def letters(view: View) -> str:
        return "".join(_LETTERS.get(c, "?") for c in view.parts["decoding"].code.values)

    return _in_both(
        evidence,
        lambda view: Score(letters(view).startswith("S" * max(recalled(view), 1)), letters(view)),
        lambda view: Score(letters(view).startswith("SS") and letters(view).endswith("CCC"), letters(view)),
    )


@claim(
    "Network 1 learns its positions in order, exponentially later",
    "C.1.3, Fig. S14",
    "in order; a good fit",
    "In most seeds three or more positions are learned in order, at growing intervals, and the fit has R² ≥ 0.9.",
)
def learned_in_order(evidence: Evidence) -> Score | None:
    def judge(view: View) -> Score:
        known = view.parts["learning"].drop_dims(["epoch", "monitored"]).dropna("position")
        epochs = known.learned.to_numpy()
        words = "epochs " + ", ".join(f"{epoch:.0f}" for epoch in epochs)
        gaps = np.diff(epochs)
        if "fit" not in known or known.position[-1] != len(epochs) or gaps.min() <= 0 or np.diff(gaps).min() <= 0:
            return Score(False, words)
        return Score(np.mean((known.fit.to_numpy() - epochs) ** 2) <= 0.1 * epochs.var(), words)

    return most_seeds(evidence.example({}), judge)


CLAIMS = (
    four_slots,
    network_2_skips,
    low_dimensional,
    near_orthogonal,
    columns_and_diagonals,
    learned_in_order,
)
