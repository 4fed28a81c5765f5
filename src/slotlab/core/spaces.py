"""What an item is: how it is described to a regression, read from outputs, and scored."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from slotlab.core import circular


class Scale(NamedTuple):
    """How a space's errors are spoken of. Results carry these as attributes; the defaults are those of angles."""

    items: str = "angles"
    unit: str = "rad"  # of an error; empty if that is the share of wrong responses
    guess: float = circular.CHANCE  # the mean error of a guess
    recalled: float = 0.25  # the error below which an item counts as recalled
    period: float = 2 * np.pi  # after which values come round again; 0 if they have no order
    turn: float = 2 * np.pi  # the circle's length as figures and text of behaviour show it
    turn_unit: str = "rad"

    @classmethod
    def of(cls, result: Any) -> "Scale":
        return cls(**{name: result.attrs[name] for name in cls._fields if name in result.attrs})

    @property
    def label(self) -> str:
        """For an axis of errors."""
        return f"error ({self.unit})" if self.unit else "share wrong"

    @property
    def shown_label(self) -> str:
        """For an axis of `shown` errors."""
        return f"error ({self.turn_unit or f'circle of {self.turn:g}'})" if self.unit else self.label

    @property
    def suffix(self) -> str:
        """What follows a `number`, such as " rad" or "°"."""
        return " " * self.turn_unit[:1].isalpha() + self.turn_unit

    def shown(self, errors: Any) -> Any:
        """Radians of the full circle in the user's own unit and period. Shares stay as they are."""
        return errors * (self.turn / (2 * np.pi))

    def number(self, error: float) -> str:
        """One `shown` error, to about a thousandth of the circle."""
        return f"{self.shown(error):.{max(0, 3 - round(np.log10(self.turn)), int(self.turn < 1000))}f}"

    def words(self, error: float) -> str:
        """One `shown` error, with its unit."""
        return self.number(error) + self.suffix if self.unit else f"{error:.1%}"


@dataclass(frozen=True, eq=False)
class Space(ABC):
    """The values that an item can have. Items are numbers, and NaN stands for none."""

    # Turns outputs and a constant into features, for a task whose targets are not in the space's own code.
    _readout: np.ndarray | None = field(default=None, kw_only=True, repr=False)

    @property
    @abstractmethod
    def scale(self) -> Scale:
        """The unit of its errors, and their size by chance."""

    @abstractmethod
    def encode(self, items: np.ndarray) -> np.ndarray:
        """The activity (..., unit) of input or output units that stands for items."""

    @abstractmethod
    def features(self, items: np.ndarray) -> np.ndarray:
        """What a linear decoder is to predict (..., feature)."""

    @abstractmethod
    def read(self, features: np.ndarray) -> np.ndarray:
        """The items that noisy features (..., feature) point to."""

    @abstractmethod
    def distance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The error of reporting `a` for `b`; NaN if either is."""

    @abstractmethod
    def values(self, items: np.ndarray) -> np.ndarray:
        """The few values into which these items are sorted for a regression, with like ones side by side."""

    @abstractmethod
    def summed_distances(self, responses: np.ndarray, stimuli: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Each response's distances to all the stimuli of its group, summed. `groups` are numbers from 0."""

    @abstractmethod
    def check(self, items: np.ndarray, name: str) -> None:
        """Raise an InputError that speaks of `name` unless these are items of this space, or NaN."""

    @abstractmethod
    def _decode(self, outputs: np.ndarray) -> np.ndarray:
        """The inverse of `encode`."""

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        """The items that outputs (..., unit) report; NaN where they are silent."""
        matrix = self._readout
        items = self._decode(outputs) if matrix is None else self._from_readout(outputs, matrix)
        return np.where(outputs.any(axis=-1), items, np.nan)

    def _from_readout(self, outputs: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return self.read(outputs @ matrix[:-1] + matrix[-1])

    def error(self, responses: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """`distance`, with no response counted as a guess."""
        return np.nan_to_num(self.distance(responses, stimuli), nan=self.scale.guess)

    def losses(self, outputs: np.ndarray, items: np.ndarray) -> dict[str, np.ndarray]:
        """Each unit's share (..., unit) of the losses that belong to this space, by name."""
        return {}

    def reading(self, targets: np.ndarray, items: np.ndarray) -> Self | None:
        """This space, reading outputs in whatever linear code `targets` (report, unit) give `items` (report,).

        None if the targets do not give the items, as when the answer is "same" or "different".
        """

        def fits(space: Space) -> bool:
            return bool(space.error(space.decode(targets), items).mean() < 0.05 * self.scale.guess)

        if fits(self):
            return self
        features, mean = self.features(items), targets.mean(axis=0)
        weights = np.linalg.lstsq(targets - mean, features - features.mean(axis=0), rcond=1e-2)[0]
        fitted = replace(self, _readout=np.vstack([weights, features.mean(axis=0) - mean @ weights]))
        return fitted if fits(fitted) else None
