"""Running a network on a batch of trials."""

from collections.abc import Callable

import numpy as np

from slotlab.errors import InputError
from slotlab.models.settings import Dynamics
from slotlab.simd import noise

# Called after each step (counted from 1) with the activity (trial, neuron), which it may change in place.
Intervention = Callable[[int, np.ndarray], None]
_LARGEST = 1e15  # so that squares of activity, and sums of them, stay finite in float32


class UnstableError(InputError):
    """A network's activity grew without bound."""


def drives(p: dict[str, np.ndarray], dynamics: Dynamics, inputs: np.ndarray, key: np.ndarray, first: int) -> np.ndarray:
    """W_in u + b_rec + noise (trial, time, neuron), for the trials numbered from `first`."""
    trials, time, width = inputs.shape
    drive = (inputs.reshape(-1, width) @ p["w_in"].T).reshape(trials, time, -1)
    drive += p["b_rec"]
    drive += noise.normal(key, range(first, first + trials), time, drive.shape[2], dynamics.sigma)
    return drive


def evolve(
    p: dict[str, np.ndarray],
    dynamics: Dynamics,
    drive: np.ndarray,
    before: np.ndarray | None = None,
    intervene: Intervention | None = None,
) -> np.ndarray:
    """Turn `drive` into activity in place, from the state `before` (zero by default), and return the outputs."""
    with np.errstate(over="ignore", invalid="ignore"):
        for t in range(drive.shape[1]):
            h = drive[:, t] + (0 if before is None else before @ p["w_rec"].T)
            if dynamics.activation == "relu":
                np.maximum(h, 0, out=h)
            elif dynamics.activation == "tanh":
                np.tanh(h, out=h)
            if dynamics.alpha < 1:
                h = dynamics.alpha * h + (0 if before is None else (1 - dynamics.alpha) * before)
            if intervene:
                intervene(t + 1, h)
            drive[:, t] = before = h
        outputs = emit(p, dynamics, drive.reshape(-1, drive.shape[2])).reshape(*drive.shape[:2], -1)
    if not (np.abs(outputs).max() < _LARGEST and np.abs(drive[:, -1]).max() < _LARGEST):
        raise UnstableError(
            f"The network's activity grows past {_LARGEST:g} within {drive.shape[1]} steps. "
            "Check its activation function and the scale of w_rec."
        )
    return outputs


def emit(p: dict[str, np.ndarray], dynamics: Dynamics, activity: np.ndarray) -> np.ndarray:
    """The outputs for activity (trial, neuron)."""
    outputs = activity @ p["w_out"].T + p["b_out"]
    return np.tanh(outputs) / 2 + 0.5 if dynamics.output == "scaled-tanh" else outputs
