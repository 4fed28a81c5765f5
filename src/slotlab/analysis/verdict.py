"""Which code holds each item? The verdict, from the cosines between items' patterns.

| code   | the item keeps its pattern | it has another item's        |
| slot   | yes                        | no                           |
| shared | yes                        | at the same time             |
| shift  | until the next item comes  | after as many further items  |
| chain  | no                         | after as many steps          |
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import stdtr, stdtrit

from slotlab.analysis.arguments import checked
from slotlab.analysis.patterns import Patterns, Products
from slotlab.analysis.windows import NOWHERE, Windows
from slotlab.core.events import Probe
from slotlab.core.recording import Sample

CODES = ("slot", "shared", "shift", "chain")
EVIDENCE = ("stored", *CODES)
LEVEL = 0.01  # of every one-sided test and bound
SAME = 0.7  # the cosine at which two patterns share half of their variance
_FEWEST_FOLDS = 8
_FAINT = 0.02, 2.0  # a trace under this share of the strongest item, and under so many neurons' variance
# For "none", an item's upper bound must be under this share of all variance and under so many neurons' variance.
# If others are stored, a twentieth of the strongest is always enough, and over a quarter never.
_BESIDE_NOISE, _BESIDE_ITEMS = (0.01, 1.0), (0.05, 0.25)
_ABSENT = 0.1  # of an item's power: a weaker pattern is too faint to be the same


@dataclass(frozen=True, eq=False)
class _Estimate:
    """Numbers, each with its jackknife (replicate, ...)."""

    replicates: np.ndarray

    def __getitem__(self, index: Any) -> "_Estimate":
        return _Estimate(self.replicates[(slice(None), *np.index_exp[index])])

    def __sub__(self, other: "_Estimate") -> "_Estimate":
        return _Estimate(self.replicates - other.replicates)

    @property
    def value(self) -> np.ndarray:
        return self.replicates[0]

    @property
    def freedom(self) -> int:
        return len(self.replicates) - 2

    @property
    def error(self) -> np.ndarray:
        return np.sqrt(self.freedom * self.replicates[1:].var(axis=0))

    @property
    def low(self) -> np.ndarray:
        return self.value + stdtrit(self.freedom, LEVEL) * self.error

    @property
    def high(self) -> np.ndarray:
        return self.value - stdtrit(self.freedom, LEVEL) * self.error

    # Of cosines. Each needs the estimate on its side, and the opposite answer well outside the interval.
    # A NaN, which stands for a comparison that the data do not allow, is none of them.
    @property
    def same(self) -> np.ndarray:
        return (self.value > SAME) & (self.low > 0.3)

    @property
    def different(self) -> np.ndarray:
        return (self.value < SAME) & (self.high < 0.8)

    @property
    def kept(self) -> np.ndarray:
        """Less than `same`: the neurons of a brain change somewhat over any delay."""
        return (self.value > 0.5) & (self.low > 0.25)

    @property
    def lost(self) -> np.ndarray:
        return (self.value < 0.5) & (self.high < 0.75)


@checked
def which_code(sample: Sample, *, probe: Probe = None) -> xr.Dataset:
    """Say for each position whether its item is stored just before the go cue, and in which code.

    Args:
        sample: a Recording or Simulation with activity, its trials in the order in which they were recorded.
        probe: where to read memory instead: a step, or just before an event such as "cue".

    Returns:
        For each position, `code` ("slot", "shared", "shift", "chain", "none" or "undetermined"), the `reason` for
        either of the last two, and the `p` of its being stored. `transfer` and `standard_error` (position,
        evidence) are what that rests on: under "stored" the share of the variance that the item explains, and under
        each code's name the cosine that speaks for it. `slots` counts the leading slots.
    """
    patterns = Patterns(sample := sample.at(probe))
    for chunk in sample.chunks():
        patterns.add(chunk)
    return judge(patterns)


def judge(patterns: Patterns) -> xr.Dataset:
    """`which_code`, for a caller that goes through the trials anyway."""
    return _judge(patterns).assign_attrs(describe(patterns.sample))


def describe(sample: Sample) -> dict[str, Any]:
    """The attributes that tell a result's reader what its items are, and before which event they were read."""
    assert sample.events is not None
    return {**sample.space.scale._asdict(), "moment": sample.events.go_name}


def _judge(patterns: Patterns) -> xr.Dataset:
    length = len(patterns.windows.own)
    if len(patterns.folds.levels) < _FEWEST_FOLDS:
        return _withheld(length, "too few trials, or blocks of trials, to test")
    if patterns.confounded:
        return _withheld(length, "the trials are sorted by value, and the activity drifts")
    products = patterns.products()
    share = _Estimate(products.power[..., 0] / np.maximum(products.variance, 1e-12)[:, None])  # (grain, item)
    strongest, neurons = share.low.max(axis=1, keepdims=True).clip(0), max(products.neurons, 1)

    faint = np.minimum(_FAINT[0] * strongest, _FAINT[1] / neurons)
    # Where there is no signal, the jackknife doubles a product's variance. That margin is left in, for real noise.
    t = (share.value - faint) / np.maximum(share.error, 1e-12)
    grain = t.argmax(axis=0)
    p = np.minimum(len(t) * stdtr(share.freedom, -t.max(axis=0)), 1)
    beside_noise = min(_BESIDE_NOISE[0], _BESIDE_NOISE[1] / neurons)
    small = np.clip(beside_noise, *(own * strongest for own in _BESIDE_ITEMS)) if (p <= LEVEL).any() else beside_noise
    is_small = (share.high - small).max(axis=0) < 0

    cosines = _Cosines(products, patterns.windows, grain, p <= LEVEL)
    codes, reasons, evidence = [], [], []
    for item in range(length):
        code, reason = "undetermined", ""
        if p[item] <= LEVEL:
            code = cosines.code(item)
            reason = "stored, but the evidence singles out no code" * (code == "undetermined")
        elif products.common[item, item] < 0.5:
            reason = "its values cannot be told from the other items', or from the order of trials"
        elif is_small[item] and products.complete[item]:
            code = "none"
            reason = "a trace that any noise would erase" if share[:, item].low.max() > 0 else "too small, if there"
        else:
            reason = "too few trials or neurons to show it, or to rule it out"
        codes.append(code)
        reasons.append(reason)
        evidence.append([(own.value, own.error) for own in (share[grain[item], item], *cosines.evidence(item))])
    return _result(codes, reasons, p, np.array(evidence), float(-stdtrit(share.freedom, LEVEL)))


class _Cosines:
    """Each stored item's pattern in the last window against others (item, other); NaN for the other items."""

    def __init__(self, products: Products, windows: Windows, grain: np.ndarray, stored: np.ndarray) -> None:
        items = np.arange(len(grain))
        mine = np.where(stored, products.power[:, grain, items, 0].clip(1e-12), np.nan)[..., None]
        common = np.where(products.common > SAME, products.common, np.nan)

        def against(window: Any) -> _Estimate:
            cell = (slice(None), grain[:, None], items, window)
            theirs = np.maximum(products.power[cell], _ABSENT * mine)
            product = products.with_last[:, grain[:, None], items[:, None], items, window]
            # A position that has but one value has no pattern to be compared with.
            cosine = product / np.sqrt(mine * theirs) / np.where(np.diag(products.common) > 0, common, 1)
            return _Estimate(cosine)

        def where(window: np.ndarray) -> _Estimate:
            return _Estimate(np.where(window == NOWHERE, np.nan, against(window).replicates))

        self._windows, self._others = windows, ~np.eye(len(items), dtype=bool)
        self._unknown = _Estimate(np.full(len(mine), np.nan))
        self.keeps = against(-1)[items, items]
        self.keeps.replicates[:, ~windows.own.any(axis=1)] = np.nan
        self.holds = where(np.array(windows.early))[items, items]
        self.now, self.same_count, self.same_lag = against(0), where(windows.same_count), where(windows.same_lag)
        # Two items also share a place if one's values are turned or mirrored in it.
        overlap = _overlap(products.by_feature)
        clearer = (overlap.low > 0.5) & (overlap.value > np.nan_to_num(self.now.value) + 0.1) & stored[:, None]
        self.place = _Estimate(np.where(clearer, overlap.replicates, self.now.replicates))

        # The routes (item, earlier item) that both have taken, and that the earlier one has left.
        def route(then: _Estimate) -> np.ndarray:
            slowly = ((then - self.now).low > 0.1) & (self.keeps.value < SAME)
            return then.same & (self.now.different | slowly)

        by_count, by_lag = route(self.same_count), route(self.same_lag)
        steady, restless = (self.holds.low > 0.8)[:, None], (self.holds.lost | (windows.early == NOWHERE))[:, None]
        self.shift = by_count & ~restless & (self.same_lag.different | steady)
        self.chain = by_lag & (self.same_count.different | restless)
        self.moving = by_count | by_lag

    def code(self, item: int) -> str:
        keeps, others = self.keeps[item], self._others[item]
        # It may take a while to settle, if it then holds through the delay.
        stays = keeps.kept or (self.holds[item].same and keeps.low > 0.25)
        if not (keeps.kept and self._windows.outlasts[item]):
            # Having the pattern of an earlier item shows a route; so does having had a later one's, and lost it.
            taken = [own[item].any() or (own[:, item].any() and keeps.lost) for own in (self.shift, self.chain)]
            if sum(taken) == 1:
                return "shift" if taken[0] else "chain"
        if self.moving[item].any() or not (stays or np.isnan(keeps.value)):
            return "undetermined"
        settled = ~self.keeps.lost & ~self.moving.any(axis=0) & ~self.moving.any(axis=1)
        if (self.place[item].same & others & settled).any():
            return "shared" if settled[item] else "undetermined"
        earlier = self._windows.same_lag[item] != NOWHERE
        rivals = self.place[item, others], self.same_count[item, earlier], self.same_lag[item, earlier]
        return "slot" if stays and all(own.different.all() for own in rivals) else "undetermined"

    def evidence(self, item: int) -> list[_Estimate]:
        """For each code, the surest of the cosines that speak for it."""

        def surest(*candidates: _Estimate) -> _Estimate:
            every = _Estimate(np.column_stack([own.replicates for own in (self._unknown, *candidates)]))
            return every[np.nan_to_num(every.low, nan=-np.inf).argmax()]

        later = np.full(len(self._others), self.keeps[item].lost)
        routes = (surest(own[item], own[later, item]) for own in (self.same_count, self.same_lag))
        return [self.keeps[item], surest(self.place[item, self._others[item]]), *routes]


def _overlap(by_feature: np.ndarray) -> _Estimate:
    """How much of their subspaces two items share (item, other): 1 if all, however the values lie in them."""
    squares = np.sum(by_feature**2 - _Estimate(by_feature).error ** 2, axis=(2, 4)).clip(0)
    sizes = np.sqrt(np.einsum("rii->ri", np.sum(by_feature**2, axis=(2, 4)))).clip(1e-12)
    return _Estimate(np.sqrt(squares / (sizes[..., None] * np.maximum(sizes[:, None], _ABSENT * sizes[..., None]))))


def _withheld(length: int, reason: str) -> xr.Dataset:
    nothing = np.full((length, len(EVIDENCE), 2), np.nan)
    return _result(["undetermined"] * length, [reason] * length, np.ones(length), nothing, np.nan)


def _result(codes: list[str], reasons: list[str], p: np.ndarray, evidence: np.ndarray, margin: float) -> xr.Dataset:
    return xr.Dataset(
        {
            "code": ("position", codes),
            "reason": ("position", reasons),
            "p": ("position", p),
            "transfer": (("position", "evidence"), evidence[..., 0]),
            "standard_error": (("position", "evidence"), evidence[..., 1]),
            "slots": next((i for i, code in enumerate(codes) if code != "slot"), len(codes)),
        },
        {"evidence": list(EVIDENCE), "position": np.arange(1, len(codes) + 1)},
        {"margin": margin},  # the standard errors in a bound
    )
