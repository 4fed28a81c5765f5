"""Gradients and Adam. As on the processor, the moments lack their factors (1 - beta)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from numba import cuda, float32, int32
from numba.cuda import libdevice

from slotlab.learners.gpu.code.intrinsics import Pointer, Tile, at, inlined, over_root, post, unrolled
from slotlab.learners.gpu.code.passes import deltas
from slotlab.learners.gpu.code.team import Thread, mailbox, receive
from slotlab.learners.gpu.layout import LANES, Layout
from slotlab.learners.kernel.update import BETA1, BETA2, EPSILON

_LOG_BETA1, _LOG_BETA2 = math.log(BETA1), math.log(BETA2)


class Planes(NamedTuple):
    """Where this thread's first word of each is. The others follow, a block's threads apart."""

    m: Pointer
    v: Pointer
    gradient: Pointer


@inlined
def _correction(log_beta: float, number: int) -> float:
    """1 - beta^number, without losing digits. numba-cuda's expm1 works in float64, which most GPUs do slowly."""
    half = libdevice.tanhf(float32(number) * float32(-0.5 * log_beta))
    return (half + half) / (float32(1) + half)


@inlined
def adam_step(learning_rate: float, number: int) -> tuple[float, float]:
    """The rate and the epsilon of step `number`, with the missing factors and the bias corrections folded in."""
    scale = libdevice.sqrtf(float32(1 - BETA2) / _correction(_LOG_BETA2, number))
    rate = learning_rate * float32(1 - BETA1) / _correction(_LOG_BETA1, number)
    return rate / scale, float32(EPSILON) / scale


@inlined
def _adam(planes: Planes, i: int, gradient: float, step: tuple[float, float]) -> float:
    """How far the weight falls."""
    m, v = float32(BETA1) * planes.m[i] + gradient, float32(BETA2) * planes.v[i] + gradient * gradient
    planes.m[i], planes.v[i] = m, v
    return step[0] * over_root(m, v, step[1])


@inlined
def _learn_row(in_chunk: int, state: Any) -> None:
    layout, thread, w, planes, step, gradients, first = state
    a = first + in_chunk
    if a < layout.tile_rows:
        row = int32(thread.block * layout.rows + (thread.me >> 5) * layout.tile_rows + a)
        for k in range(layout.tile_columns):
            gradient, i = gradients[in_chunk, k], (a * layout.tile_columns + k) * layout.threads
            column = int32((thread.me & 31) + LANES * k)
            is_input = LANES * (k + 1) > layout.neurons and layout.neurons <= column < layout.neurons + layout.inputs
            if is_input and row >= layout.neurons:  # outputs have no weights from the inputs
                gradient = float32(0)
            if layout.deferred:
                planes.gradient[i] += gradient
            else:
                w[a, k] -= _adam(planes, i, gradient, step)


def learning(layout: Layout) -> Callable[[Any], None]:
    """The function that sends a trial's gradients from the registers into Adam or, if deferred, adds them up."""
    chunk, tile_columns, learn_rows = layout.chunk, layout.tile_columns, unrolled(_learn_row, layout.chunk)

    @inlined
    def learn_chunk(number: int, state: Any) -> None:
        thread, w, planes, step, steps = state
        gradients, first = cuda.local.array((chunk, tile_columns), float32), number * chunk
        for a in range(chunk):
            for k in range(tile_columns):
                gradients[a, k] = 0
        for p in range(int32(steps + 1)):
            x = at(thread.trace, p * layout.stride + (thread.me & 31))
            delta = deltas(layout, thread, p, (thread.me >> 5) * layout.tile_rows)
            for k in range(tile_columns):
                for a in range(chunk):
                    if first + a < layout.tile_rows:
                        gradients[a, k] += x[LANES * k] * delta[first + a]
        learn_rows((layout, thread, w, planes, step, gradients, first))

    return unrolled(learn_chunk, -(-layout.tile_rows // chunk))


@inlined
def gradient_norm(layout: Layout, thread: Thread, planes: Planes, tag: int) -> float:
    """Of the whole network's summed gradients. Every thread adds in one order, and so gets the same bits."""
    me, squares, inbox = thread.me, float32(0), at(thread.shared, layout.inbox_at)
    for i in range(layout.tile_rows * layout.tile_columns):
        squares += planes.gradient[i * layout.threads] * planes.gradient[i * layout.threads]
    at(thread.shared, me + (me >> 5))[0] = squares
    cuda.syncthreads()
    if me < layout.warps:
        squares = float32(0)
        for lane in range(LANES):
            squares += at(thread.shared, 33 * me)[lane]
        if layout.team > 1:
            post(mailbox(layout, thread, tag, thread.block * layout.warps + me), squares, tag)
        else:
            at(inbox, me)[0] = squares
    if layout.team > 1:
        receive(layout, thread, tag, 0, layout.team * layout.warps, inbox, layout.team * layout.warps)
    cuda.syncthreads()
    squares = float32(0)
    for i in range(layout.team * layout.warps):
        squares += inbox[i]
    return libdevice.sqrtf(squares)


@inlined
def apply_row(a: int, state: tuple[Layout, Tile, Planes, tuple[float, float], float]) -> None:
    """Give Adam a row of the summed gradients, scaled, and clear it."""
    layout, w, planes, step, scale = state
    for k in range(layout.tile_columns):
        i = (a * layout.tile_columns + k) * layout.threads
        w[a, k] -= _adam(planes, i, scale * planes.gradient[i], step)
        planes.gradient[i] = 0
