"""Signs that a table's angles, or some of them, are on another circle than the user said."""

import math

import numpy as np
import pandas as pd

from slotlab.core import circular
from slotlab.core.ring import FULL_TURN
from slotlab.io.tables.cells import Cells

ROUNDING = 0.01  # radians


def refuse_mixed_scales(cells: Cells, given: dict[str, np.ndarray], period: float) -> None:
    """Refuse a column, or one subject's part of it, that keeps below 7 where other angles seldom do."""
    subjects = cells.labels("subject") if "subject" in cells else np.zeros(len(cells))
    sizes = pd.DataFrame(given).abs().replace(0, np.nan)  # zero is the same on every scale
    by_subject = sizes.groupby(subjects)
    small = by_subject.transform("max") <= FULL_TURN
    others = sizes.to_numpy()[(~small & sizes.notna()).to_numpy()]
    if not others.size or (chance := max((others <= FULL_TURN).mean(), FULL_TURN / period)) > 1 / 4:
        return
    wrong = small & sizes.notna() & (chance ** by_subject.transform("nunique") < 1e-4)
    for name in given:
        if wrong[name].any():
            whose = "" if small[name][sizes[name].notna()].all() else f" of subject {subjects[wrong[name].argmax()]}"
            hint = (
                f"Every {name}{whose} is below 7, as if in radians, but other angles reach {others.max():g}. "
                f"Convert them, so that all stimuli and responses are on the circle of {period:g}."
            )
            cells.refuse(wrong[name], name, hint)


def may_be_orientations(stimuli: np.ndarray, responses: np.ndarray) -> bool:
    """Whether angles, in radians as they were written, could as well be on a circle of pi."""
    span, from_first = np.ptp(stimuli), circular.distance(2 * stimuli, 2 * stimuli[0])
    if span > np.pi + 2 * ROUNDING or (span > np.pi / 2 and from_first.max() < 2 * ROUNDING):
        return False  # too wide, or two opposite directions, which would be one orientation
    answered = np.isfinite(responses)
    shown, responses = stimuli[answered], responses[answered]
    errors = np.degrees(circular.distance(responses, shown))
    for middle in (0, np.pi / 2):
        if np.abs(stimuli - middle).max() > np.pi / 2 + ROUNDING:
            continue
        outside = np.abs(responses - middle) > np.pi / 2 + ROUNDING
        if not outside.any():  # within a quarter, both circles give the same distances
            return bool(np.ptp(np.concatenate([stimuli, responses])) > np.pi / 2 + ROUNDING)
        # An orientation that was not wrapped is within 90 degrees of its stimulus. A guessed direction need not be.
        if _fill_half(stimuli) and (outside & (errors > 100) & (errors < 150)).mean() < 0.01:
            return True
    # Where responses go all round, an orientation shows in their pointing opposite to the stimulus.
    return outnumber(errors > 150, np.abs(errors - 90) < 15)


def are_directions(stimuli: np.ndarray, responses: np.ndarray) -> bool:
    """Whether responses tell a stimulus from its opposite, as those to an orientation cannot. Both are in radians."""
    if np.ptp(stimuli) < 1.25 * np.pi:
        return False
    errors = circular.distance(responses, stimuli)
    same, opposite = errors < np.pi / 4, errors > 3 * np.pi / 4
    # Orientations that are always reported by one end agree with half of the stimuli.
    first = stimuli < stimuli.min() + np.pi
    return all(outnumber(same[half], opposite[half], times=2) for half in (first, ~first))


def _fill_half(stimuli: np.ndarray) -> bool:
    """Whether, on a circle of pi, the gap between the last stimulus and the first is like their other gaps."""
    gaps = np.diff(np.unique(stimuli))
    return bool(len(gaps) > 1 and np.pi - gaps.sum() <= min(max(1.5 * gaps.max(), np.pi / 18), np.pi / 3 + ROUNDING))


def outnumber(these: np.ndarray, those: np.ndarray, times: int = 1) -> bool:
    """Whether more than `times` as many rows are marked in `these`, by three standard errors."""
    many, few = these.sum(), those.sum()
    return bool(many - times * few > 3 * math.sqrt(many + times**2 * few))
