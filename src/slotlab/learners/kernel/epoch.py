"""The losses, and the loop over an epoch's trials."""

import math
from typing import NamedTuple

import numpy as np

from slotlab.learners.kernel.layout import Network, Trace
from slotlab.learners.kernel.passes import backward, forward
from slotlab.learners.kernel.update import adam_step, apply_deferred, learn
from slotlab.simd.subnormals import flush_subnormals, restore_mode
from slotlab.simd.target import compiled, entry_point


class Protocol(NamedTuple):
    learning_rate: float
    batch: int  # 0 takes no step, and leaves the summed gradients in the layers
    clip: float  # infinity for none
    cross_entropy: bool


@compiled
def _squared_error(net: Network, trace: Trace, targets: np.ndarray, weights: np.ndarray, steps: int) -> float:
    loss = 0.0
    for t in range(steps):
        for o in range(net.outputs):
            y = trace.y[t + 1, o]
            miss = y - targets[t, o]
            loss += weights[t, o] * miss * miss
            # For y = tanh(x) / 2 + 1 / 2, dy/dx = 2 y (1 - y).
            trace.error[t + 1, o] = 2 * weights[t, o] * miss * (2 * y * (1 - y) if net.squash else 1.0)
    return loss


@compiled
def _cross_entropy(net: Network, trace: Trace, targets: np.ndarray, weights: np.ndarray, steps: int) -> float:
    loss = 0.0
    for t in range(steps):
        logits = trace.y[t + 1]
        top, total, mass = logits[0], 0.0, 0.0
        for o in range(net.outputs):
            top = max(top, logits[o])
            mass += weights[t, o] * targets[t, o]
        for o in range(net.outputs):
            total += math.exp(logits[o] - top)
        log_total = top + math.log(total)
        for o in range(net.outputs):
            wanted = weights[t, o] * targets[t, o]
            loss -= wanted * (logits[o] - log_total)
            trace.error[t + 1, o] = mass * math.exp(logits[o] - log_total) - wanted
    return loss


@entry_point
def run_trials(
    net: Network,
    trace: Trace,
    protocol: Protocol,
    steps_taken: int,
    key: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    lengths: np.ndarray,
    start: int,
    stop: int,
) -> float:
    """Train on the trials start..stop - 1 in order, and return the sum of their losses."""
    mode = flush_subnormals()
    defer = protocol.batch != 1 or math.isfinite(protocol.clip)
    loss, waiting = 0.0, 0
    for trial in range(start, stop):
        steps = lengths[trial]
        for t in range(steps):
            for i in range(net.inputs):
                trace.u[t + 1, i] = inputs[trial, t, i]
            trace.u[t + 1, net.inputs] = 1
        forward(net, trace, steps, key, trial)
        if protocol.cross_entropy:
            loss += _cross_entropy(net, trace, targets[trial], weights[trial], steps)
        else:
            loss += _squared_error(net, trace, targets[trial], weights[trial], steps)
        backward(net, trace, steps)
        step = adam_step(protocol.learning_rate, steps_taken + 1)
        learn(net, trace, steps, step, defer)
        waiting += 1
        if waiting == protocol.batch or (protocol.batch and trial == stop - 1):
            if defer:
                apply_deferred(net, waiting, protocol.clip, step)
            steps_taken, waiting = steps_taken + 1, 0
    restore_mode(mode)
    return loss
