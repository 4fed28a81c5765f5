"""24 networks side by side at batch size 1, in JAX and in PyTorch, with every advantage.

All take the same length at once, so nothing is padded. Trials are random numbers made on the GPU. The gradient is
written by hand, so that each matrix's is one product, and eight trials, one of each length, are one compiled graph.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

LENGTHS, NETWORKS, INPUTS, OUTPUTS = (1, 2, 3, 4, 6, 7, 8, 9), 24, 18, 17


def initial(hidden: int) -> list[np.ndarray]:
    """w_rec, w_in, b_rec, w_out and b_out of every network."""
    rng, shapes = np.random.default_rng(0), [(hidden, hidden), (hidden, INPUTS), (1, hidden), (OUTPUTS, hidden)]
    return [rng.uniform(-1, 1, (NETWORKS, *own)).astype("f4") / hidden**0.5 for own in [*shapes, (1, OUTPUTS)]]


def gradients(xp: Any, times: Callable[[Any, Any], Any], p: list[Any], u: Any, target: Any, noise: Any) -> list[Any]:
    """Of a ReLU network's mean squared error. Arrays are (..., step, unit), and `times` is a row times a matrix."""
    drive, h, delta = u @ p[1].mT + p[2] + noise, [], []
    for t in range(steps := u.shape[-2]):
        h.append(xp.clip(drive[..., t : t + 1, :] + times(h[-1], p[0].mT) if t else drive[..., :1, :], 0, None))
    h = xp.concatenate(h, -2)
    error = (h @ p[3].mT + p[4] - target) * (2 / (steps * OUTPUTS))
    credit, slope = error @ p[3], h > 0
    for t in reversed(range(steps)):
        own = credit[..., t : t + 1, :]
        delta.append((own + times(delta[-1], p[0]) if delta else own) * slope[..., t : t + 1, :])
    delta = xp.concatenate(delta[::-1], -2)
    recurrent = delta[..., 1:, :].mT @ h[..., :-1, :]
    return [recurrent, delta.mT @ u, delta.sum(-2)[..., None, :], error.mT @ h, error.sum(-2)[..., None, :]]


def with_jax(hidden: int, trials: int, fused: bool) -> Callable[[], Any]:
    """`fused` writes a step's product as a sum, which XLA joins with its neighbours."""
    import jax
    import jax.numpy as jnp

    times = (lambda row, matrix: (row.mT * matrix).sum(0)[None]) if fused else jnp.matmul

    def every_length(state: Any, keys: Any) -> tuple[Any, None]:
        p, m, v, n = state
        for key, length in zip(keys, LENGTHS):
            u, noise = jax.random.uniform(key, (2 * length, INPUTS)), jax.random.normal(key, (2 * length, hidden))
            g, n = gradients(jnp, times, p, u, u[:, :OUTPUTS], 0.1 * noise), n + 1
            m, v = [0.9 * a + 0.1 * b for a, b in zip(m, g)], [0.999 * a + 0.001 * b * b for a, b in zip(v, g)]
            p = [w - 1e-4 / (1 - 0.9**n) * a / (jnp.sqrt(b / (1 - 0.999**n)) + 1e-8) for w, a, b in zip(p, m, v)]
        return (p, m, v, n), None

    def one_network(p: Any, key: Any) -> Any:
        zeros, keys = [jnp.zeros_like(w) for w in p], jax.random.split(key, (trials // len(LENGTHS), len(LENGTHS)))
        return jax.lax.scan(every_length, (p, zeros, zeros, jnp.float32(0)), keys)[0][0]

    given = jax.device_put(initial(hidden)), jax.random.split(jax.random.key(0), NETWORKS)
    run = jax.jit(jax.vmap(one_network))
    return lambda: jax.block_until_ready(run(*given))


def with_torch(hidden: int, trials: int) -> Callable[[], Any]:
    import torch

    p = [torch.tensor(own, device="cuda") for own in initial(hidden)]
    adam = torch.optim.Adam(p, 1e-4, fused=True, capturable=True)

    def every_length() -> None:
        for length in LENGTHS:
            u = torch.rand(NETWORKS, 2 * length, INPUTS, device="cuda")
            noise = torch.empty(NETWORKS, 2 * length, hidden, device="cuda").normal_(0, 0.1)
            for tensor, gradient in zip(p, gradients(torch, torch.bmm, p, u, u[..., :OUTPUTS], noise)):
                tensor.grad = gradient
            adam.step()

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):  # a graph must be warmed up on another stream
        every_length()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        every_length()

    def run() -> Any:
        for _ in range(trials // len(LENGTHS)):
            graph.replay()
        torch.cuda.synchronize()
        return p, adam  # which the graph uses, and does not keep alive

    return run
