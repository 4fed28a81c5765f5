"""Kinds of key that the built-in tasks share."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from slotlab.core import circular
from slotlab.core.categories import MAX_CATEGORIES, Categories
from slotlab.core.errors import InputError
from slotlab.core.events import MAX_LENGTH
from slotlab.core.ring import Ring
from slotlab.core.settings import Converted

MAX_TRIAL_STEPS = 2000
FINE_ANGLES = MAX_CATEGORIES  # the most that a task can have
MAX_EPOCH_VALUES = 260_000_000  # of inputs, targets and weights, padding included: about 1 GB


def _read_range(given: Any) -> tuple[int, int]:
    if isinstance(given, Mapping) and set(given) == {"min", "max"}:
        given = (given["min"], given["max"])
    low, high = given if isinstance(given, tuple) and len(given) == 2 else (given, given)
    if not (all(isinstance(end, int | np.integer) for end in (low, high)) and 0 <= low <= high):
        raise ValueError("give a whole number of steps, 0 or more, or a range such as {min = 0, max = 5}")
    return int(low), int(high)


def _write_range(ends: tuple[int, int]) -> int | dict[str, int]:
    return ends[0] if ends[0] == ends[1] else {"min": ends[0], "max": ends[1]}


def _sort(lengths: tuple[int, ...]) -> tuple[int, ...]:
    if len(set(lengths)) < len(lengths):
        raise ValueError("name each length once")
    return tuple(sorted(lengths))


if TYPE_CHECKING:
    Steps = Converted[int | np.integer | tuple[int, int] | Mapping[str, int], tuple[int, int]]
    Lengths = Converted[Iterable[int | np.integer], tuple[int, ...]]
else:
    Steps = Annotated[tuple[int, int], BeforeValidator(_read_range), PlainSerializer(_write_range)]
    Lengths = Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_LENGTH)], ...], AfterValidator(_sort)]
Values = Annotated[int, Field(ge=2, le=MAX_CATEGORIES)]
Items = Literal["angles", "categories"]


def vocabulary(items: Items, values: int) -> tuple[Ring | Categories, np.ndarray]:
    """The space that the keys `items` and `values` name, and those values in it."""
    return (Ring(), circular.ring(values)) if items == "angles" else (Categories(values), np.arange(float(values)))


def in_words(steps: tuple[int, int]) -> str:
    return f"{steps[0]} to {steps[1]} steps" if steps[0] < steps[1] else f"{steps[0]} step{'s' * (steps[0] != 1)}"


def check_steps(steps: int, keys: str) -> None:
    if steps > MAX_TRIAL_STEPS:
        raise InputError(f"A trial could take {steps} steps; the limit is {MAX_TRIAL_STEPS}. Lower {keys}.")


def check_epoch(items: Items, loss: str, steps: int, widths: tuple[int, int]) -> None:
    """Raise an InputError unless these items go with the loss, and an epoch of so many steps can be held."""
    if loss == "cross-entropy" and items == "angles":
        raise InputError(
            'Angles have no classes. Set training.loss to "mse" or "weighted-mse", or task.items = "categories".'
        )
    if steps > (most := MAX_EPOCH_VALUES // (widths[0] + 2 * widths[1])):
        raise InputError(
            f"An epoch would hold {steps:,} steps; the limit is {most:,}. "
            "Lower training.trials_per_epoch and raise training.epochs."
        )
