"""Which trial of an activity array is which trial of the table, and in which bins its events lie."""

from typing import Any

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.core.padding import Coverage, coverage
from slotlab.core.recording import CHUNK_VALUES
from slotlab.io.tables.activity import LazyActivity
from slotlab.io.tables.advice import Refusal
from slotlab.io.tables.cells import HEADERS, Cells
from slotlab.io.tables.grouping import TableTrials
from slotlab.io.tables.labels import disputed_order, folded, ranks

_AXES_HINT = "If its axes are not trial,time,neuron, name them with --axes."
_RISING = 0.75  # of the steps from one trial's number to the next, in rows that may be as they were recorded


class Alignment:
    """Activity that has been matched to a table's trials, and checked.

    Attributes:
        activity: its trials, in the table's sorted order.
        matched: the labels that they were matched by, if the array had any.
        span: the array's first and last trial in words, if it had none.
        recorded: the table's trials, in the order in which they were recorded.
        onset: for each row of the table.
        go: for each trial.
        complete: how many bins each trial has before any padding.
        unrecorded: how many trials of a neuron are NaN throughout.
    """

    def __init__(self, trials: TableTrials, whole: TableTrials, activity: LazyActivity, coords: dict[str, Any]) -> None:
        """The array has the trials of `whole`, of which --where may have kept only some."""
        if len(activity) != len(whole):
            after = f" ({len(trials)} after --where)" * (len(trials) != len(whole))
            raise InputError(
                f"it has {len(whole)} trials{after}, but the activity has {len(activity)}: its shape is "
                f"{activity.shape}. Give activity for exactly the table's trials. {_AXES_HINT}"
            )
        labels = _labels(whole, coords)
        places = _places(whole, labels, np.arange(len(whole)))
        _refuse_open_order(whole, labels, places)
        kept = np.arange(len(whole))
        if whole is not trials:
            of_row = {whole.cells.row(row): trial for row, trial in enumerate(whole.of_row)}
            kept = np.array([of_row[trials.cells.row(row)] for row in trials.first_rows])
        self.activity, self.matched = activity.subset(places[kept]), list(labels)
        self.span = f"{whole.name(0)} to {whole.name(len(whole) - 1)}"
        # Numbers tell when a trial was run. Names do not, but then the array's own order does.
        self.recorded = (places[kept] if whole.labels["trial"].dtype.kind == "U" else kept).argsort()
        self.onset, self.go = _timing(trials, activity.shape[1])
        size = max(1, CHUNK_VALUES // (activity.shape[1] * activity.shape[2]))
        chunks = (self._check(trials, start, size) for start in range(0, len(trials), size))
        self.complete, recorded = map(np.concatenate, zip(*chunks))
        self.unrecorded = int(recorded.size - recorded.sum())
        if not recorded.any():
            raise InputError("the activity is NaN throughout. Give trials on which a neuron was recorded.")

    def _check(self, trials: TableTrials, start: int, size: int) -> Coverage:
        own = slice(start, start + size)
        return coverage(self.activity[own], self.go[own], lambda i: trials.name(start + i))


def _labels(trials: TableTrials, coords: dict[str, Any]) -> dict[str, np.ndarray]:
    """The array's own `subject` and `trial` for each of its trials, as far as it has them."""
    labels = {}
    for name, known in trials.labels.items():
        headers = (folded(trials.cells.headers[name]), *HEADERS[name], f"{name}s")
        own = next((coords[header] for header in headers if header in coords), None)
        if own is None or (own.dtype == object and isinstance(own[0], tuple)):  # a MultiIndex counts by its levels
            continue
        try:
            own = Cells(pd.DataFrame({name: own, "position": 1}), [name], {}).labels(name)
        except InputError:
            raise InputError(f"the activity's coordinate {name!r} has gaps. Fill them in, or drop it.") from None
        counts = name == "trial" and any(np.array_equal(own, np.arange(len(own)) + first) for first in (0, 1))
        if not counts or np.array_equal(np.sort(known), own):  # a mere count says no more than the order does
            labels[name] = own
    return labels


def _refuse_open_order(trials: TableTrials, labels: dict[str, np.ndarray], places: np.ndarray) -> None:
    """Numbers alone are sorted. Where they start again, the subjects or sessions may be in another order."""
    outer = {} if "trial" in labels else dict(list(trials.key.items())[:-1])
    if "trial" not in labels:
        trials.cells.whole_numbers("trial")  # names such as t2 and t10 could be sorted in more than one way
    if trials.repeated and "subject" not in labels:
        outer = {"subject": trials.labels["subject"], **outer}
    if not outer:
        return
    by_rows, rising = pd.unique(trials.of_row), True
    if len(trials.key) == 1:
        steps = pd.Series(ranks(trials.key["trial"])[by_rows]).groupby(outer["subject"][by_rows]).diff().dropna()
        rising = (steps > 0).sum() >= _RISING * len(steps)
    if pair := next(filter(None, map(disputed_order, outer.values())), None):
        cause, otherwise = f"programs differ on whether {pair[0]!r} or {pair[1]!r} sorts first", ""
    elif rising and (differ := _places(trials, labels, by_rows) != places[by_rows]).any():
        first = int(differ.argmax())
        cause = f"its rows have {trials.name(by_rows[first])} where sorting puts {trials.name(first)}"
        otherwise = " If the array is sorted, sort the rows too."
    else:
        return
    if trials.cells.spread_out:
        otherwise += " If it follows the rows, add --column trial= with nothing after it."
    raise Refusal(
        f"its trial numbers start again, and {cause}, so the order of the activity is open. "
        f"Number the trials through, in the array's order.{otherwise}",
        *[("column", "trial=")] * trials.cells.spread_out,
    )


def _places(trials: TableTrials, labels: dict[str, np.ndarray], order: np.ndarray) -> np.ndarray:
    """Where the array has each trial of `order`. Trials that its labels do not tell apart keep that order."""
    if not labels:
        return np.arange(len(trials))

    def keys(given: dict[str, np.ndarray]) -> pd.MultiIndex:
        frame = pd.DataFrame({name: list(map(folded, given[name])) for name in labels})
        return pd.MultiIndex.from_frame(frame.assign(occurrence=frame.groupby(list(labels)).cumcount()))

    places = keys(labels).get_indexer(keys({name: own[order] for name, own in trials.labels.items()}))
    if (places < 0).any():
        raise InputError(
            f"it has {trials.name(order[places.argmin()])}, which the activity's {' and '.join(labels)} coordinates "
            "lack. Give both the same labels."
        )
    return places


def _timing(trials: TableTrials, bins: int) -> tuple[np.ndarray, np.ndarray]:
    cells, outside = trials.cells, f"That is outside the activity, whose bins run from 1 to {bins}. {_AXES_HINT}"
    onset, given = cells.whole_numbers("onset"), cells.whole_numbers("go", blanks=True)
    go = pd.Series(given).groupby(trials.of_row).transform("first").to_numpy()
    cells.refuse(np.isnan(go), "go", "Give the bin of the go cue in at least one row of each trial.")
    cells.refuse(np.abs(given - go) > 0, "go", "Another row of that trial has another go. Give one go a trial.")
    cells.refuse((onset < 1) | (onset > bins), "onset", outside)
    cells.refuse(given > bins + 1, "go", outside)
    cells.refuse(onset >= go, "onset", "Items must come before the go cue.")
    earlier = np.zeros(len(onset))
    earlier[trials.order[1:]] = onset[trials.order[:-1]]
    cells.refuse((trials.position > 1) & (onset <= earlier), "onset", "Each item must come after the one before it.")
    return onset.astype(int), go[np.unique(trials.of_row, return_index=True)[1]].astype(int)
