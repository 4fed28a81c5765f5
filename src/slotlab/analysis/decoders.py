"""Linear decoders of angles, fitted from running sums.

The paper regresses on the 17 ring units and takes their circular mean. That mean is the angle of a linear
function of the units, so regressing on the function itself, cos + i sin, gives the same decoder.
"""

from dataclasses import dataclass

import numpy as np

_RIDGES = np.logspace(-4, 3, 15)  # times the mean variance of a neuron


def phasors(angles: np.ndarray) -> np.ndarray:
    """(trial, position) angles as (trial, 2 x position) columns: cos, sin, cos, sin, ..."""
    return np.ascontiguousarray(np.exp(1j * angles)).view(float)


def as_complex(columns: np.ndarray) -> np.ndarray:
    return columns[..., ::2] + 1j * columns[..., 1::2]


def products(activity: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Z'Z for Z = [1, activity, targets]. These add up over chunks, and are all that a regression needs."""
    z = np.concatenate([np.ones((len(activity), 1)), activity, targets], axis=1)
    return z.T @ z


@dataclass(frozen=True, eq=False)
class Decoder:
    weights: np.ndarray  # (neuron, 2 x position)
    bias: np.ndarray
    jitter: np.ndarray  # (2 x position, 2 x position): turns unit noise into that of jittered activity

    @classmethod
    def fit(cls, sums: np.ndarray, neurons: int, jitter: float, tune: bool = False) -> "Decoder":
        """Ridge regression. Noise of size `jitter` on the activity is, on average, a ridge of n jitter^2.

        With `tune`, each position gets the further ridge that generalised cross-validation prefers.
        """
        count = max(sums[0, 0], 1)
        mean = sums[0, 1:] / count
        scatter = sums[1:, 1:] - count * np.outer(mean, mean)
        powers, axes = np.linalg.eigh(scatter[:neurons, :neurons])
        powers, signal = np.maximum(powers, 0), axes.T @ scatter[:neurons, neurons:]
        ridge = np.full(signal.shape[1], count * jitter**2 + 1e-10 * powers.max() + 1e-30)
        if tune:
            ridge += _best_ridges(powers, signal, np.diag(scatter)[neurons:], count)
        weights = axes @ (signal / (powers[:, None] + ridge))
        sizes, directions = np.linalg.eigh(weights.T @ weights)
        root = jitter * (directions * np.sqrt(np.maximum(sizes, 0))) @ directions.T
        return cls(weights, mean[neurons:] - mean[:neurons] @ weights, root)

    def __call__(self, activity: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Complex estimates (..., position) from jittered activity (..., neuron)."""
        flat = activity.reshape(-1, activity.shape[-1])
        estimates = flat @ self.weights.astype(np.float32) + self.bias
        estimates += rng.standard_normal(estimates.shape, np.float32) @ self.jitter
        return as_complex(estimates).astype(np.complex64).reshape(*activity.shape[:-1], len(self.bias) // 2)


def _best_ridges(powers: np.ndarray, signal: np.ndarray, totals: np.ndarray, count: float) -> np.ndarray:
    ridges = _RIDGES * max(powers.mean(), 1e-30)
    inverse = 1 / (powers + ridges[:, None])
    residual = totals - (2 * inverse - powers * inverse**2) @ signal**2
    # Counting each degree of freedom 1.4 times keeps the choice off interpolation when neurons outnumber
    # trials (Kim and Gu 2004).
    spare = count - 1 - 1.4 * (powers * inverse).sum(axis=1, keepdims=True)
    score = np.where(spare > 0, (residual[:, ::2] + residual[:, 1::2]) / np.maximum(spare, 1e-9) ** 2, np.inf)
    return np.repeat(ridges[::-1][score[::-1].argmin(axis=0)], 2)
