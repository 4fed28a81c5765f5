"""Gaps in activity: NaN may pad a trial from its go cue on, and stand nowhere else."""

from collections.abc import Callable

import numpy as np

from slotlab.core.errors import InputError


def complete_steps(array: np.ndarray, go: np.ndarray | None, name_trial: Callable[[int], str]) -> np.ndarray:
    """How many steps each trial of (trial, time, neuron) has before any padding. Other gaps raise an InputError."""
    array = np.asarray(array)
    finite, (trials, steps, _) = np.isfinite(array), array.shape
    if finite.all():
        return np.full(trials, steps)
    allowed = finite
    if go is not None:
        trailing = np.logical_and.accumulate(np.isnan(array)[:, ::-1], axis=1)[:, ::-1]
        allowed = finite | (trailing & (np.arange(1, steps + 1) >= go[:, None])[..., None])
    if not allowed.all():
        trial, step, neuron = map(int, np.unravel_index(allowed.argmin(), allowed.shape))
        raise InputError(
            f"the activity of {name_trial(trial)} is {array[trial, step, neuron]} in bin {step + 1} "
            f"of neuron {neuron}. Remove that trial or neuron: NaN or a mask may only pad a trial's end, from go on."
        )
    return finite.all(axis=2).sum(axis=1)
