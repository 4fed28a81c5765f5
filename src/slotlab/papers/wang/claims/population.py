"""Claims about the whole population of networks."""

import numpy as np
import scipy  # which imports scipy.stats, a slow one, on first use

from slotlab.analysis.seam import View
from slotlab.papers.claim import NETWORK_2, PAPER_NETWORKS, PAPER_TYPE_1, Evidence, Score, claim, share
from slotlab.papers.wang.types import type_of


def _type_1(views: list[View]) -> int:
    return sum(type_of(view) == "1" for view in views)


def _with_mse(views: list[View]) -> list[View]:
    return [view for view in views if view.settings["training.loss"] == "mse"]


@claim(
    "Networks fall into two types",
    "4, Fig. 3a",
    "27 of type 1, 45 of type 2",
    "Both types occur, and 27/72 lies in the 95% interval of our share of type 1.",
)
def two_types(evidence: Evidence) -> Score | None:
    if not (views := evidence.population()):
        return None
    low, high, words = share(_type_1(views), len(views))
    type_2 = sum(type_of(view) == "2" for view in views)
    holds = _type_1(views) > 0 and type_2 > 0 and low <= PAPER_TYPE_1 / PAPER_NETWORKS <= high
    return Score(holds, f"type 1: {words}; type 2: {type_2}")


@claim("Plain MSE never gives type 1", "4, Fig. 3a", "0 of 36", "None of ours is type 1.")
def mse_gives_no_type_1(evidence: Evidence) -> Score | None:
    if not (views := _with_mse(evidence.population())):
        return None
    return Score(_type_1(views) == 0, share(_type_1(views), len(views))[2])


@claim(
    "Type 2 networks are no worse on held-out sequences",
    "4, Fig. S3",
    "low errors at trained lengths",
    "Averaged over trained lengths, the 95% interval of the extra error stays below 0.05 rad.",
)
def held_out_no_worse(evidence: Evidence) -> Score | None:
    parts = [view.parts for view in evidence.population() if type_of(view) == "2"]
    if len(parts) < 3:
        return None
    extra = [float((p["held_out"].mean_error - p["behavior"].mean_error)[p["behavior"].trained].mean()) for p in parts]
    margin = scipy.stats.t.ppf(0.975, len(extra) - 1) * np.std(extra, ddof=1) / np.sqrt(len(extra))
    return Score(np.mean(extra) + margin < 0.05, f"{np.mean(extra):+.3f} ± {margin:.3f} rad, {len(extra)} networks")


def slots_and_skips(views: list[View]) -> list[tuple[View, int, int]]:
    """Each type 2 network that skips, with its first non-slot position and its first skip (C.3.4)."""
    return [
        (view, int(view.parts["decoding"].first_non_slot), skip)
        for view in views
        if type_of(view) == "2"
        and "decoding" in view.parts
        and (skip := view.parts["behavior"].attrs.get("first_skip"))
    ]


@claim(
    "Order errors begin where slots end",
    "C.3.4, Fig. S7",
    "r = 0.75, 45 networks",
    "Over the type 2 networks that skip, 0.75 lies in the 95% interval of our r, and 0 does not.",
)
def slots_predict_skips(evidence: Evidence) -> Score | None:
    pairs = np.array([pair for _, *pair in slots_and_skips(evidence.population())])
    if len(pairs) < 4:
        return None
    if not np.ptp(pairs, axis=0).all():
        return Score(False, f"no variation in {len(pairs)} networks")
    result = scipy.stats.pearsonr(*pairs.T)
    low, high = result.confidence_interval()
    return Score(
        0 < low <= 0.75 <= high,
        f"r = {result.statistic:.2f} ({low:.2f} to {high:.2f}), {len(pairs)} networks",
    )


@claim(
    "Kaiming initialisation gives the same picture",
    "C.1.4, Fig. S15",
    "both types, and both codes",
    "Both types occur; in most seeds Network 1's settings give a first slot, and Network 2's a chain at item 9.",
)
def kaiming_is_alike(evidence: Evidence) -> Score | None:
    kaiming = {"network.init": "kaiming"}
    if not (views := evidence.population(kaiming)):
        return None
    first, second = (
        [str(v.parts["decoding"].code.values[i]) if v.parts else "diverged" for v in evidence.seeds_of(kaiming | own)]
        for i, own in ((0, {}), (-1, NETWORK_2))
    )
    codes = first.count("slot") > len(first) / 2 and second.count("chain") > len(second) / 2
    return Score(
        {"1", "2"} <= {type_of(view) for view in views} and codes,
        f"type 1: {share(_type_1(views), len(views))[2]}; item 1: {', '.join(first)}; item 9: {', '.join(second)}",
    )


@claim(
    "At a learning rate of 1e-3, plain MSE gives type 1",
    "Fig. S4",
    '"a large fraction"',
    "At least a quarter of those that learned anything are type 1.",
)
def fast_mse_gives_type_1(evidence: Evidence) -> Score | None:
    if not (views := _with_mse(evidence.population({"training.learning_rate": 1e-3}))):
        return None
    if not (learned := [view for view in views if type_of(view) in ("1", "2")]):
        return Score(False, "none learned")
    return Score(_type_1(learned) >= len(learned) / 4, share(_type_1(learned), len(learned))[2])


CLAIMS = (
    two_types,
    mse_gives_no_type_1,
    held_out_no_worse,
    slots_predict_skips,
    kaiming_is_alike,
    fast_mse_gives_type_1,
)
