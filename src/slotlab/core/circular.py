"""Angles, in radians in [-pi, pi), and the ring code that carries them."""

import numpy as np
from numpy.typing import ArrayLike

RING_UNITS = 17
KAPPA = 5.0
CHANCE = np.pi / 2  # the mean error of a guess


def wrap(angles: ArrayLike) -> np.ndarray:
    """The same angles in [-pi, pi)."""
    turned = np.mod(np.asarray(angles, dtype=float) + np.pi, 2 * np.pi)
    return np.where(turned >= 2 * np.pi, 0.0, turned) - np.pi  # mod rounds a tiny negative up to 2 pi


def distance(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The angle between `a` and `b`, in [0, pi]."""
    difference = np.subtract(a, b)
    return np.abs(difference - 2 * np.pi * np.rint(difference / (2 * np.pi)))


def ring(count: int) -> np.ndarray:
    """`count` equally spaced angles from -pi on. Pi is the same point as -pi, and is left out."""
    return np.linspace(-np.pi, np.pi, count, endpoint=False)


def encode(angles: ArrayLike) -> np.ndarray:
    """The von Mises tuning curves (..., RING_UNITS), with a peak of 1."""
    return np.exp(KAPPA * (np.cos(np.asarray(angles)[..., None] - ring(RING_UNITS)) - 1))


def circular_mean(angles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of `angles` (n,) under `weights` (..., n), negative ones included; NaN if all are zero."""
    x, y = weights @ np.cos(angles), weights @ np.sin(angles)
    return np.where((x == 0) & (y == 0), np.nan, wrap(np.arctan2(y, x)))


def decode(outputs: np.ndarray) -> np.ndarray:
    """The angle that ring units (..., units) report; NaN where they are silent."""
    return circular_mean(ring(outputs.shape[-1]), outputs)


def error(responses: ArrayLike, stimuli: ArrayLike) -> np.ndarray:
    """The angular error, with no response (NaN) counted as a guess."""
    return np.nan_to_num(distance(responses, stimuli), nan=CHANCE)
