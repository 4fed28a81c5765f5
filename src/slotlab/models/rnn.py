"""The recurrent network (Eqs. 2 and 3)."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from slotlab.errors import InputError, expect
from slotlab.files import write_atomically
from slotlab.models.containers import pack
from slotlab.models.dynamics import Intervention, drives, evolve
from slotlab.models.settings import Dynamics
from slotlab.models.simulation import Seed, Simulation, draw_key, trials_per_chunk
from slotlab.recording.recording import Recording
from slotlab.tasks.kinds import Task, TaskLike, as_task
from slotlab.tasks.serial_recall import SerialRecall
from slotlab.tasks.trials import Trials

TENSORS = ("w_rec", "w_in", "b_rec", "w_out", "b_out")
ASSUMED_TASK = SerialRecall()  # this very object marks a network that was given none


@dataclass(frozen=True, eq=False)
class History:
    """How a network was trained.

    Attributes:
        settings: the seed and the [task], [network] and [training] tables.
        loss: the mean training loss of each epoch so far.
        held_out: for each trained length, the sequences (as indices of values) that training never showed.
        monitored_epochs: the epochs after which a study measured the error on those sequences.
        monitored_error: that error (epoch, trained length, position), in radians.
    """

    settings: dict[str, Any]
    loss: np.ndarray
    held_out: dict[int, np.ndarray]
    monitored_epochs: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    monitored_error: np.ndarray = field(default_factory=lambda: np.zeros((0, 0, 0), np.float32))


class RNN:
    """h[t] = f(W_rec h[t-1] + W_in u[t] + b_rec + noise), y[t] = g(W_out h[t] + b_out), with h[0] = 0.

    Weights are float32 in PyTorch's layout, (to, from).

    Args:
        activation: f: "relu", "tanh" or "linear".
        output: g: "identity" or "scaled-tanh".
        noise: the standard deviation of the noise.
        alpha: dt / tau of leaky units: h[t] = (1 - alpha) h[t-1] + alpha f(...).
        task: the task that the network is analysed on. By default, the paper's.
        history: how the network was trained, if slotlab trained it.
    """

    w_rec: np.ndarray
    w_in: np.ndarray
    b_rec: np.ndarray
    w_out: np.ndarray
    b_out: np.ndarray

    def __init__(
        self,
        *,
        w_rec: Any,
        w_in: Any,
        b_rec: Any,
        w_out: Any,
        b_out: Any,
        activation: str,
        output: str,
        noise: float = 0.1,
        alpha: float = 1.0,
        task: TaskLike | None = None,
        history: History | None = None,
    ) -> None:
        for name, tensor in zip(TENSORS, (w_rec, w_in, b_rec, w_out, b_out)):
            setattr(self, name, _checked(name, tensor))
        _check_shapes(self.weights)
        self.activation, self.output, self.noise, self.alpha = activation, output, noise, alpha
        vars(self).update(self.dynamics.as_table())  # checked, and in their usual spelling
        self.task: Task = ASSUMED_TASK if task is None else as_task(task)
        expect("history", history, History | None, "a trained network's history, or leave it out")
        self.history = history

    @property
    def dynamics(self) -> Dynamics:
        return Dynamics(**{key: getattr(self, key) for key in Dynamics.model_fields})

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """The five tensors, by name."""
        return {name: getattr(self, name) for name in TENSORS}

    @property
    def hidden(self) -> int:
        """The number of neurons."""
        return len(self.w_rec)

    @property
    def widths(self) -> tuple[int, int]:
        """The numbers of inputs and of outputs."""
        return self.w_in.shape[1], len(self.w_out)

    def simulate(
        self,
        length: int | None = None,
        trials: int = 1000,
        seed: Seed = 0,
        *,
        intervene: Intervention | None = None,
        cue: str | None = None,
        **task: Any,
    ) -> Recording:
        """Run random sequences of the network's task, with its noise.

        The arguments are those of `Simulation`. Further ones change the task, such as `delay=20`.
        """
        net = self.replace(task=self.task.replace(**task)) if task else self
        return Simulation(net, length, trials, seed, intervene, cue=cue).record()

    def respond(self, trials: Trials, seed: Seed = 0) -> np.ndarray:
        """The outputs (trial, time, output) on any trials, with the network's noise."""
        expect("trials", trials, Trials, "slotlab.Trials, such as net.task.sample(rng, 100)")
        self.check_widths(trials.inputs.shape[2], trials.targets.shape[2])
        key, size = (
            draw_key(np.random.default_rng(seed)),
            trials_per_chunk(trials.inputs.shape[1], self.hidden),
        )
        outputs = np.empty_like(trials.targets)
        for start in range(0, len(trials), size):
            drive = drives(self.weights, self.dynamics, trials.inputs[start : start + size], key, start)
            outputs[start : start + size] = evolve(self.weights, self.dynamics, drive)
        return outputs

    def save(self, path: str | Path) -> None:
        """Write the network for `slotlab.load`: as safetensors, or as NumPy's archive if the name ends in `.npz`."""
        from slotlab.models.files import encode  # that module is built on this one

        expect("path", path, str | PathLike, 'a file name, such as "net.safetensors"')
        write_atomically(Path(path), pack(*encode(self), npz=Path(path).suffix.lower() == ".npz"))

    def replace(self, **changes: Any) -> "RNN":
        """A copy with other weights, dynamics or task, such as `net.replace(noise=0)`."""
        kept = {**self.weights, **self.dynamics.as_table(), "task": self.task, "history": self.history}
        return RNN(**{**kept, **changes})

    def check_widths(self, inputs: int, outputs: int) -> None:
        """Raise an InputError unless the network fits trials of these widths."""
        if self.widths != (inputs, outputs):
            raise InputError(
                f"The task has {inputs} inputs and {outputs} outputs, but w_in has shape {self.w_in.shape} and "
                f"w_out {self.w_out.shape}. Expected ({self.hidden}, {inputs}) and ({outputs}, {self.hidden}); "
                "use the task that the network was made for."
            )

    def __repr__(self) -> str:
        return f"RNN(hidden={self.hidden}, activation={self.activation!r}, output={self.output!r})"


def _checked(name: str, given: Any) -> np.ndarray:
    if hasattr(given, "detach") and not given.is_complex():  # PyTorch's, perhaps bfloat16, which NumPy lacks
        given = given.detach().float().cpu()
    tensor = np.asarray(given)
    if not np.can_cast(tensor.dtype, np.float32, "same_kind"):
        raise InputError(f"{name} holds {tensor.dtype} values. Give real numbers.")
    with np.errstate(over="ignore"):
        tensor = np.array(tensor, np.float32, order="C")
    if not np.isfinite(tensor).all():
        raise InputError(f"{name} holds NaN or infinity. Use weights from before the training diverged.")
    return tensor


def _check_shapes(weights: dict[str, np.ndarray]) -> None:
    def size(name: str, axis: int) -> int | str:
        return (weights[name].shape[axis] if weights[name].ndim == 2 else 0) or "n"

    hidden, inputs, outputs = size("w_rec", 0), size("w_in", 1), size("w_out", 0)
    expected = ((hidden, hidden), (hidden, inputs), (hidden,), (outputs, hidden), (outputs,))
    for name, shape in zip(TENSORS, expected):
        if weights[name].shape != shape:
            raise InputError(
                f"{name} has shape {weights[name].shape}; expected {shape}. "
                "Weights are laid out (to, from), as in PyTorch: transpose them if yours are not."
            )
