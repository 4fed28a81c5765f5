"""A user's own task: a function from a random generator to Trials."""

import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, PrivateAttr

from slotlab.errors import InputError
from slotlab.settings import Settings
from slotlab.tasks.trials import Trials


class FunctionTask(Settings):
    """The task that `function(rng, **options)` makes trials of.

    The function may return any number of trials; it is called until there are enough. If it has a
    parameter named `trials`, it is told how many are still needed.

    Attributes:
        kind: the function, as "module:function". The module is looked for in the working directory too.
        options: its keyword arguments.
    """

    section = "task"

    kind: str
    options: dict[str, Any] = Field(default_factory=dict)
    _function: Callable[..., Trials] | None = PrivateAttr(None)

    @classmethod
    def of(cls, function: Callable[..., Trials]) -> Self:
        named = function if hasattr(function, "__qualname__") else type(function)
        task = cls(kind=f"{named.__module__}:{named.__qualname__}")
        task._function = function
        return task

    def inert(self) -> Self:
        """A copy that will not run. A weights file may name a function, but must not get it called."""

        def refuse(*_: Any, **__: Any) -> Trials:
            raise InputError(
                "a weights file names this function, and code is not run on a file's word. "
                f"If you trust it, add --set task.kind={self.kind} or, in Python, load(path, task=function)."
            )

        task = self.replace()
        task._function = refuse
        return task

    def as_table(self) -> dict[str, Any]:
        return {"kind": self.kind, **self.options}

    @property
    def widths(self) -> tuple[int, int]:
        """The numbers of inputs and of outputs."""
        trials = self.sample(np.random.default_rng(0), 1)
        return trials.inputs.shape[2], trials.targets.shape[2]

    def check(self) -> None:
        """Call the function a few times, so that a fault shows before any training."""
        widths = self.widths
        for seed in range(1, 4):
            self.check_widths(self.sample(np.random.default_rng(seed), 8), *widths)

    def sample(self, rng: np.random.Generator, trials: int) -> Trials:
        """`trials` random trials."""
        function = self._function or _import(self.kind)
        takes_count = "trials" in inspect.signature(function).parameters
        parts, missing = [], trials
        while missing > 0:
            try:
                part = function(rng, **self.options, **({"trials": missing} if takes_count else {}))
            except InputError as error:
                raise InputError(f"Task {self.kind}: {error}") from None
            except Exception as error:
                raise InputError(f"Task {self.kind} raised {type(error).__name__}: {error}") from error
            if not isinstance(part, Trials):
                raise InputError(
                    f"Task {self.kind} returned a {type(part).__name__}. Return slotlab.Trials(inputs, targets)."
                )
            # A copy, since the function may refill its arrays. It is checked again, in case they were changed since.
            parts.append(part[np.arange(min(len(part), missing))])
            self.check_widths(part, parts[0].inputs.shape[2], parts[0].targets.shape[2])
            missing -= len(part)
        return parts[0] if len(parts) == 1 else _concatenate(parts)

    def check_widths(self, trials: Trials, inputs: int, outputs: int) -> None:
        for name, width in (("inputs", inputs), ("targets", outputs)):
            shape = getattr(trials, name).shape
            if shape[2] != width:
                raise InputError(
                    f"Task {self.kind}: Trials.{name} has shape {shape}; expected (trial, time, {width}). "
                    "A task must keep its widths from call to call."
                )


def look_for_modules_in(folder: Path) -> None:
    """Let a task's module lie in `folder`. It is searched last, so that it hides no installed package."""
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))


def _import(kind: str) -> Callable[..., Trials]:
    module, _, name = kind.partition(":")
    look_for_modules_in(Path.cwd())
    try:
        function = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise InputError(
            f"task.kind = {kind!r} cannot be imported ({type(error).__name__}: {error}). "
            "Name it as module:function, with the module installed, beside the study file or in the working directory."
        ) from error
    if not callable(function):
        raise InputError(f"task.kind = {kind!r} is not a function. Name one that returns slotlab.Trials.")
    return function


def _concatenate(parts: list[Trials]) -> Trials:
    steps = np.concatenate([part.steps for part in parts])
    arrays = {}
    for name in ("inputs", "targets", "weights"):
        arrays[name] = np.zeros((len(steps), steps.max(), getattr(parts[0], name).shape[2]), np.float32)
        start = 0
        for part in parts:
            time = part.steps.max()
            arrays[name][start : start + len(part), :time] = getattr(part, name)[:, :time]
            start += len(part)
    return Trials(arrays["inputs"], arrays["targets"], arrays["weights"], steps)
