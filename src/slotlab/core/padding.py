"""Gaps in activity: NaN may fill a neuron's whole trial, or pad a trial from its go cue on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from slotlab.core.errors import InputError


class Coverage(NamedTuple):
    """`steps` (trial,) before any padding, and whether each neuron was `recorded` (trial, neuron) at all."""

    steps: np.ndarray
    recorded: np.ndarray


def coverage(array: np.ndarray, go: np.ndarray | None, name_trial: Callable[[int], str]) -> Coverage:
    """Of an array (trial, time, neuron). Any other gap raises an InputError."""
    array = np.asarray(array)
    finite, (trials, steps, neurons) = np.isfinite(array), array.shape
    if finite.all():
        return Coverage(np.full(trials, steps), np.broadcast_to(True, (trials, neurons)))
    trailing = np.logical_and.accumulate(np.isnan(array)[:, ::-1], axis=1)[:, ::-1]
    absent = trailing[:, :1]
    allowed = finite | absent
    if go is not None:
        allowed |= trailing & (np.arange(1, steps + 1) >= go[:, None])[..., None]
    if not allowed.all():
        trial, step, neuron = map(int, np.unravel_index(allowed.argmin(), allowed.shape))
        raise InputError(
            f"the activity of {name_trial(trial)} is {array[trial, step, neuron]} in bin {step + 1} of neuron "
            f"{neuron}. To leave that neuron out of that trial, make all its bins NaN. Otherwise NaN or a mask may "
            "only pad a trial's end, from go on."
        )
    return Coverage((finite | absent).all(axis=2).sum(axis=1), ~absent[:, 0])
