"""Networks that are in the GPU's memory, and an epoch of training for several at once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from slotlab.learners.gpu.driver import Buffer, Gpu, Launch
from slotlab.learners.gpu.epochs import Epoch
from slotlab.learners.gpu.layout import JOB, Layout, Tensors
from slotlab.learners.settings import TrainingSettings
from slotlab.models.rnn import RNN

_STEPS_PER_LAUNCH = 50_000  # well under a second, since a GPU that also draws the screen ends longer launches


class Resident:
    """A network and Adam's state, on the GPU: a `seam.State`."""

    def __init__(self, gpu: Gpu, layout: Layout, start: RNN, settings: TrainingSettings) -> None:
        self.gpu, self.layout, self.steps_taken = gpu, layout, 0
        self._size, self._names = layout.team * layout.plane, list(start.weights)
        self._planes, self._ends, self._rows, self._table = (Buffer(gpu) for _ in range(4))
        self._trace, self._mail, self._losses, self._jobs = (Buffer(gpu) for _ in range(4))
        self._constants = {
            "planes": self._planes.cleared(4 * layout.planes * self._size),
            "losses": self._losses.reserve(4 * layout.team * layout.threads),
            "relu": {"relu": True, "tanh": False}[start.activation],
            "squash": {"scaled-tanh": True, "identity": False}[start.output],
            "alpha": start.alpha,
            "sigma": start.dynamics.sigma,
            **{name: getattr(settings, name) for name in ("learning_rate", "batch", "clip")},
        }
        self._batch = settings.batch
        self.set_weights(start.weights)

    def weights(self) -> Tensors:
        """Copies, and read-only, because a change to them would not reach the GPU."""
        weights = self._read(0)
        for tensor in weights.values():
            tensor.flags.writeable = False
        return weights

    def set_weights(self, weights: Tensors) -> None:
        self._write(0, weights)

    def moments(self) -> Tensors:
        return {f"{kind}.{name}": own for i, kind in enumerate("mv", 1) for name, own in self._read(i).items()}

    def restore(self, moments: Tensors, steps_taken: int) -> None:
        for i, kind in enumerate("mv", 1):
            self._write(i, {name: moments[f"{kind}.{name}"] for name in self._names})
        self.steps_taken = steps_taken

    def _read(self, plane: int) -> Tensors:
        return self.layout.untile(self._planes.floats(self._size, plane * self._size))

    def _write(self, plane: int, tensors: Tensors) -> None:
        self.gpu.write(self._planes.address + 4 * plane * self._size, self.layout.tile(tensors))

    def _send(self, epoch: Epoch, placed: Layout) -> list[dict[str, Any]]:
        """Put an epoch on the GPU, and return a job for each launch that it takes."""
        trace_bytes = 0 if placed.trace_on_chip else 4 * placed.team * placed.trace_size(epoch.longest)
        job = self._constants | {
            "ends": self._ends.holding(epoch.ends),
            "rows": self._rows.holding(epoch.rows),
            "table": self._table.holding(epoch.table),
            "trace": self._trace.reserve(trace_bytes),
            "steps_taken": self.steps_taken,
            "trials": epoch.trials,
            "longest": epoch.longest,
            "key_a": epoch.key[0],
            "key_b": epoch.key[1],
        }
        each = math.ceil(_STEPS_PER_LAUNCH / epoch.longest)
        return [job | {"first": i, "stop": min(i + each, epoch.trials)} for i in range(0, epoch.trials, each)]


def learn(networks: Sequence[Resident], epochs: Sequence[Epoch], layouts: Sequence[Layout]) -> list[float]:
    """Train each network on its epoch, and return the mean losses: NaN where the weights are no longer finite.

    What a network computes does not depend on which others are beside it.
    """
    gpu, losses = networks[0].gpu, [0.0] * len(networks)
    jobs = [network._send(epoch, layout) for network, epoch, layout in zip(networks, epochs, layouts)]
    for turn in range(max(map(len, jobs))):
        alike, launches = defaultdict(list), []
        due = [i for i, own in enumerate(jobs) if turn < len(own)]
        for i in due:
            jobs[i][turn]["mail"] = networks[i]._mail.cleared(layouts[i].mail_bytes)
            alike[layouts[i]].append(i)
        for layout, members in alike.items():
            most = gpu.limits.multiprocessors // layout.team
            for own in (members[start : start + most] for start in range(0, len(members), most)):
                records = np.array([tuple(jobs[i][turn][name] for name in JOB.names or ()) for i in own], JOB)
                shared_bytes = layout.shared_bytes(max(epochs[i].longest for i in own))
                launches.append(Launch(layout, len(own), shared_bytes, networks[own[0]]._jobs.holding(records)))
        gpu.run(launches)
        for i in due:
            with np.errstate(invalid="ignore"):
                losses[i] += float(networks[i]._losses.floats(layouts[i].team * layouts[i].threads).sum(dtype=float))
    for network, epoch in zip(networks, epochs):
        network.steps_taken += math.ceil(epoch.trials / network._batch)
    return [loss / epoch.trials for loss, epoch in zip(losses, epochs)]
