"""No kernel trains a network before a few steps of it have agreed with the NumPy reference."""

import functools

import numpy as np

from slotlab.core.trials import Trials
from slotlab.learners import reference
from slotlab.learners.gpu.driver import Gpu
from slotlab.learners.gpu.epochs import Epoch
from slotlab.learners.gpu.layout import Layout, Tensors
from slotlab.learners.gpu.resident import Resident, learn
from slotlab.learners.seam import DeviceError
from slotlab.learners.settings import TrainingSettings
from slotlab.models.initialize import initial_weights
from slotlab.models.rnn import RNN
from slotlab.models.settings import NetworkSettings
from slotlab.simd import noise

LOSS_TOLERANCE, WEIGHT_TOLERANCE = 1e-4, 1e-2  # those that the processor's kernel is tested to
_TRIALS, _STEPS = 5, 4


def by_reference(net: RNN, trials: Trials, key: np.ndarray, settings: TrainingSettings) -> tuple[float, Tensors]:
    """An epoch's mean loss, and the weights after it."""
    p = {name: tensor.astype(float) for name, tensor in net.weights.items()}
    drawn = noise.normal(key, range(len(trials)), trials.inputs.shape[1], net.hidden, net.dynamics.sigma)
    adam, total = reference.Adam(settings.learning_rate), 0.0
    for start in range(0, len(trials), settings.batch):
        batch, mean = range(len(trials))[start : start + settings.batch], {name: 0 * own for name, own in p.items()}
        for i in batch:
            u, y, w, eta = (own[i, : trials.steps[i]] for own in (trials.inputs, trials.targets, trials.weights, drawn))
            loss, _, own = reference.loss_and_gradients(p, net.dynamics, u, y, w, eta, settings.loss == "cross-entropy")
            total, mean = total + loss, {name: mean[name] + own[name] / len(batch) for name in p}
        norm = np.sqrt(sum(np.sum(own**2) for own in mean.values()))
        scale = min(1, settings.clip / (norm + 1e-6)) if settings.clip else 1
        adam.step(p, {name: scale * own for name, own in mean.items()})
    return total / len(trials), p


def disagreement(before: Tensors, ours: Tensors, theirs: Tensors) -> float:
    """The largest error of a tensor, as a share of how far the reference moved it. NaN if there is one."""
    norm = np.linalg.norm
    return float(np.max([norm(ours[n] - theirs[n]) / (norm(theirs[n] - before[n]) + 1e-30) for n in before]))


@functools.cache
def check(gpu: Gpu, layout: Layout) -> None:
    """Two networks side by side, which between them use all that the kernel can do."""
    rng, key = np.random.default_rng(0), np.array([1, 2], np.uint32)
    steps = max(own for own in range(1, _STEPS + 1) if layout.shared_bytes(own) <= gpu.limits.shared_bytes)
    inputs, targets = (rng.random((_TRIALS, steps, width)) for width in (layout.inputs, layout.outputs))
    trials = Trials(inputs, targets, steps=steps - np.arange(_TRIALS) % steps)
    deferred = {"batch": 2, "clip": 0.01} if layout.deferred else {}
    settings = TrainingSettings(loss="cross-entropy" if layout.cross_entropy else "mse").replace(**deferred)
    weights = initial_weights(NetworkSettings(hidden=layout.neurons, init="kaiming"), *layout[1:3], rng)
    tanh = RNN(**weights, activation="tanh", output="identity" if layout.cross_entropy else "scaled-tanh", alpha=0.7)
    # Far from the kink, where a rounding error would switch a neuron's gradient on or off.
    nets = [tanh, tanh.replace(activation="relu", output="identity", b_rec=np.resize([4, -4], layout.neurons))]
    residents = [Resident(gpu, layout, net, settings) for net in nets]
    for net, resident, loss in zip(nets, residents, learn(residents, [Epoch.of(trials, key)] * 2, [layout] * 2)):
        right_loss, right_weights = by_reference(net, trials, key, settings)
        error = disagreement(net.weights, resident.weights(), right_weights)
        if not (error <= WEIGHT_TOLERANCE and np.isclose(loss, right_loss, rtol=LOSS_TOLERANCE)):
            raise DeviceError(
                f"The {gpu.limits.name} does not agree with the reference for {layout.neurons} neurons: its loss is "
                f"{loss:.6g} for {right_loss:.6g}, and its weights are off by {error:.1%}. Please report this."
            )
