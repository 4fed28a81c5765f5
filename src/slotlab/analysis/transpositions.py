"""Transpositions: responses that are right for another place in the list."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from slotlab.analysis.arguments import checked
from slotlab.analysis.behavior import each_sample, scored_errors
from slotlab.analysis.seam import Analysis, View
from slotlab.core.errors import NotApplicable
from slotlab.core.recording import Sample


@checked
def transpositions(samples: Sample | Iterable[Sample]) -> xr.Dataset:
    """How far from its own place a wrongly reported item stood, over Recordings or Simulations of categories.

    Returns:
        `count` (distance); an item that stood twice counts at the nearer place. `expected`, what the counts would be
        if each transposition took any other item of its list alike. And the numbers of `responses`, of `errors`,
        and among those of `intrusions`, which are no item of the list.
    """
    counts, expected, totals = Counter[int](), Counter[int](), Counter[str]()
    for sample in each_sample(samples):
        if sample.space.scale.period:
            raise NotApplicable("its items are not categories, so a wrong response need not be another item")
        length = sample.stimuli.shape[1]
        if length > 1 and sample.events is not None and not np.diff(sample.events.onset, axis=1).any():
            raise NotApplicable("its items come at once, so none is nearer to another in the list")
        apart = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
        for chunk in sample.chunks():
            errors = scored_errors(chunk)
            own = np.diagonal(errors, axis1=1, axis2=2)
            trial, position = np.nonzero((own == 1) & (errors == 0).any(axis=2))
            nearest = np.where(errors[trial, position] == 0, apart[position], length).min(axis=1, initial=length)
            counts.update(dict(enumerate(np.bincount(nearest, minlength=length))))
            expected.update(
                dict(enumerate(np.bincount(apart[position].ravel(), minlength=length) / max(length - 1, 1)))
            )
            totals.update(
                responses=np.isfinite(own).sum(), errors=(own > 0).sum(), intrusions=(own == 1).sum() - len(trial)
            )
    if not (distances := sorted(counts)[1:]):
        raise NotApplicable("its lists have one item")
    by_distance = {"count": [counts[d] for d in distances], "expected": [float(expected[d]) for d in distances]}
    return xr.Dataset(
        {**{name: ("distance", own) for name, own in by_distance.items()}, **totals}, {"distance": distances}
    )


def _rows(view: View) -> pd.DataFrame:
    result = view.parts["transpositions"]
    return pd.DataFrame({"source": view.source, **{name: result[name] for name in ("distance", "count", "expected")}})


TRANSPOSITIONS = Analysis(
    "transpositions",
    lambda source, rng: transpositions(source.responses(rng)),
    tables={"transpositions.csv": _rows},
    title="Transpositions",
)
