"""The losses. Each replaces the outputs' drives in the trace by their errors, and returns this thread's share."""

from numba import float32, int32
from numba.cuda import libdevice

from slotlab.learners.gpu.code.intrinsics import Pointer, at, inlined
from slotlab.learners.gpu.code.passes import deltas, share, step_of, turns
from slotlab.learners.gpu.code.team import Thread
from slotlab.learners.gpu.layout import Layout


@inlined
def squared_error(layout: Layout, thread: Thread, table: Pointer, rows: Pointer, steps: int) -> float:
    loss, squash = float32(0), thread.job.squash != 0
    for turn in range(turns(layout, steps * layout.outputs)):
        mine, t, unit = share(layout, thread, steps, turn, layout.outputs)
        row = int32(layout.first_output + unit - thread.block * layout.rows)
        if mine and 0 <= row < layout.rows:
            own, target = deltas(layout, thread, t + 1, row), at(step_of(layout, table, rows, t), layout.inputs + unit)
            y = libdevice.tanhf(own[0]) * float32(0.5) + float32(0.5) if squash else own[0]
            miss, weight = y - target[0], target[layout.outputs]
            loss += weight * miss * miss
            own[0] = float32(2) * weight * miss * (float32(2) * y * (float32(1) - y) if squash else float32(1))
    return loss


@inlined
def cross_entropy(layout: Layout, thread: Thread, table: Pointer, rows: Pointer, steps: int) -> float:
    """A step to a thread of the last block, which has all the outputs."""
    loss = float32(0)
    for turn in range(turns(layout, steps)):
        t = int32(turn * layout.threads + thread.me)
        if t < steps and thread.block == layout.team - 1:
            logits = deltas(layout, thread, t + 1, layout.rows - layout.outputs)
            targets = at(step_of(layout, table, rows, t), layout.inputs)
            top, total, mass = logits[0], float32(0), float32(0)
            for o in range(layout.outputs):
                top = libdevice.fmaxf(top, logits[o])
                mass += targets[o] * targets[layout.outputs + o]
            for o in range(layout.outputs):
                total += libdevice.expf(logits[o] - top)
            for o in range(layout.outputs):
                log_p, wanted = logits[o] - top - libdevice.logf(total), targets[o] * targets[layout.outputs + o]
                loss -= wanted * log_p
                logits[o] = mass * libdevice.expf(log_p) - wanted
    return loss
