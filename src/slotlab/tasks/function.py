"""A user's own task, known by its name: a function from a random generator to Trials, or a subclass of Task."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np
from pydantic import Field, PrivateAttr

from slotlab.core.errors import InputError, NotApplicable
from slotlab.core.plugins import find
from slotlab.core.reprs import brief
from slotlab.core.trials import Trials
from slotlab.tasks.outline import Outline
from slotlab.tasks.task import HeldOut, Plan, Task, check_widths, first_paragraph


class FunctionTask(Task):
    """The task that `function(rng, **options)` makes trials of.

    The function may return any number of trials; it is called until there are enough. If it has a
    parameter named `trials`, it is told how many are still needed.

    Attributes:
        kind: the function, as "module:function". The module is looked for in the working directory too.
        options: its keyword arguments.
    """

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

    def __repr__(self) -> str:
        return brief(self, "kind", "options")

    def as_table(self) -> dict[str, Any]:
        return {"kind": self.kind, **self.options}

    def defaults(self) -> dict[str, Any]:
        return {}

    def replace(self, **keys: Any) -> Self:
        """A copy with other arguments."""
        task = type(self)(kind=self.kind, options=self.options | keys)
        task._function = self._function
        return task

    def describe(self) -> str:
        with suppress(InputError):
            own = self._instance()
            if words := own.describe() if own else first_paragraph(self._function or _import(self.kind)):
                return words
        return f"The task of the function {self.kind}."

    def _instance(self) -> Task | None:
        """The task itself, if `kind` names a subclass of Task. It is imported only when trials are wanted."""
        found = None if self._function else _import(self.kind)
        return found(**self.options) if isinstance(found, type) and issubclass(found, Task) else None

    def training_trials(self, rng: np.random.Generator, trials: int, loss: str, held_out: HeldOut) -> Trials:
        if not (own := self._instance()):
            return self.sample(rng, trials)
        own.check_training(loss, trials)
        return own.training_trials(rng, trials, loss, held_out)

    def hold_out(self, rng: np.random.Generator) -> dict[int, np.ndarray]:
        return own.hold_out(rng) if (own := self._instance()) else {}

    def can_show(self, task: Mapping[str, Any]) -> bool:
        return task["kind"] == self.kind and self._instance() is not None and task == self.as_table()

    @functools.cached_property
    def outline(self) -> Outline:
        return own.outline if (own := self._instance()) else self._survey()

    def steady(self) -> Task:
        return own.steady() if (own := self._instance()) else self

    def finer(self) -> Task | None:
        return own.finer() if (own := self._instance()) else None

    def plans(self, *arguments: Any, **options: Any) -> Iterator[Plan]:
        plans = own.plans if (own := self._instance()) else super().plans
        return plans(*arguments, **options)

    def check(self) -> None:
        """Call the function a few times, so that a fault shows before any training."""
        widths = self.widths
        for seed in range(1, 4):
            check_widths(self, self.sample(np.random.default_rng(seed), 8), *widths)
        with suppress(NotApplicable):
            _ = self.outline

    def sample(self, rng: np.random.Generator, trials: int) -> Trials:
        """`trials` random trials."""
        if own := self._instance():
            return own.sample(rng, trials)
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
            check_widths(self, part, parts[0].inputs.shape[2], parts[0].targets.shape[2])
            missing -= len(part)
        return parts[0] if len(parts) == 1 else Trials.join(parts)


def _import(kind: str) -> Any:
    found = find(kind, "task.kind")
    if not callable(found):
        raise InputError(f"task.kind = {kind!r} is not a function. Name one that returns slotlab.Trials.")
    return found
