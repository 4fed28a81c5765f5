"""Weights before training (C.1.2, C.1.4)."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from slotlab.models.settings import NetworkSettings


def initial_weights(settings: NetworkSettings, inputs: int, outputs: int, rng: np.random.Generator) -> dict[str, Any]:
    """U(-1/sqrt(n), 1/sqrt(n)) for a layer with n inputs, as in `torch.nn.Linear`; W_rec may be orthogonal."""
    hidden = settings.hidden

    def uniform(fan_in: int, *shape: int) -> np.ndarray:
        return rng.uniform(-1, 1, shape) / np.sqrt(fan_in)

    weights = {
        "w_rec": _orthogonal(hidden, rng) if settings.init == "orthogonal" else uniform(hidden, hidden, hidden),
        "w_in": uniform(inputs, hidden, inputs),
        "b_rec": uniform(inputs, hidden),
        "w_out": uniform(hidden, outputs, hidden),
        "b_out": uniform(hidden, outputs),
    }
    return {name: tensor.astype(np.float32) for name, tensor in weights.items()}


def _orthogonal(size: int, rng: np.random.Generator) -> np.ndarray:
    with threadpool_limits(1):  # the last bits of a QR depend on the number of threads
        q, r = np.linalg.qr(rng.standard_normal((size, size)))
    return q * np.sign(np.diag(r))  # without the signs, q is not uniform among orthogonal matrices
