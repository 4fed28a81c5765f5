"""Items on a circle."""

from dataclasses import dataclass, field

import numpy as np

from slotlab.core import circular
from slotlab.core.errors import InputError
from slotlab.core.spaces import Scale, Space

FULL_TURN = 2 * np.pi + 0.02  # with room for rounding
_MOST_VALUES, _BINS = 32, 16


@dataclass(frozen=True, eq=False)
class Ring(Space):
    """Angles. Its code is the paper's 17 von Mises units, and errors are in radians of the full circle.

    Attributes:
        period: the length of the circle in the items' unit: 360 for degrees, or pi for orientations in radians.
        shown: the circle's length and unit in figures, such as (180, "°"), if the items were converted from those.
            A period of 180 or 360 is shown as degrees by default.
    """

    period: float = 2 * np.pi
    shown: tuple[float, str] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not (isinstance(self.period, int | float | np.number) and 0 < self.period < np.inf):
            raise InputError(f"period = {self.period!r} is not allowed. Give the length of the circle, such as 360.")
        match self.shown:
            case None:
                pass
            case (int() | float() | np.number() as turn, str()) if 0 < turn < np.inf:
                pass
            case _:
                raise InputError(f'shown = {self.shown!r} is not allowed. Give a length and a unit, as in (180, "°").')

    @property
    def scale(self) -> Scale:
        turn, unit = self.shown or ((self.period, "°") if self.period in (180, 360) else (2 * np.pi, "rad"))
        return Scale(period=float(self.period), turn=float(turn), turn_unit=unit)

    def _radians(self, items: np.ndarray) -> np.ndarray:
        return np.asarray(items) * float(2 * np.pi / self.period)

    def _items(self, radians: np.ndarray) -> np.ndarray:
        return radians * float(self.period / (2 * np.pi))

    def encode(self, items: np.ndarray) -> np.ndarray:
        return circular.encode(self._radians(items))

    def _decode(self, outputs: np.ndarray) -> np.ndarray:
        return self._items(circular.decode(outputs))

    def features(self, items: np.ndarray) -> np.ndarray:
        # The paper regresses on the ring's units and takes their circular mean. That is the angle of these two
        # linear functions of the units, so it is the same decoder.
        return np.stack([np.cos(self._radians(items)), np.sin(self._radians(items))], axis=-1)

    def read(self, features: np.ndarray) -> np.ndarray:
        return self._items(np.arctan2(features[..., 1], features[..., 0]))

    def distance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return circular.distance(self._radians(a), self._radians(b))

    def offset(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """`distance` with the sign of `a` less `b`."""
        return circular.wrap(self._radians(np.subtract(a, b, dtype=float)))

    def values(self, items: np.ndarray) -> np.ndarray:
        values = np.unique(circular.wrap(np.unique(self._radians(items)).round(6) + 1e-5).round(6)) - 1e-5
        return self._items(circular.wrap(values + 1e-7) if len(values) <= _MOST_VALUES else circular.ring(_BINS))

    def summed_distances(self, responses: np.ndarray, stimuli: np.ndarray, groups: np.ndarray) -> np.ndarray:
        responses, stimuli = circular.wrap(self._radians(responses)), circular.wrap(self._radians(stimuli))
        # One sorted line holds every group's stimuli, each two turns and more from the next one's.
        offset, sizes = 16.0 * groups, np.bincount(groups)
        order = np.argsort(stimuli + offset)
        line, sums = (stimuli + offset)[order], np.concatenate([[0], np.cumsum(stimuli[order])])
        count, end = sizes[groups], np.cumsum(sizes)[groups]
        start = end - count

        def gaps(points: np.ndarray) -> np.ndarray:
            split = np.searchsorted(line, points + offset)
            return points * (2 * split - start - end) - (2 * sums[split] - sums[start] - sums[end])

        # On the circle, the distance that goes with a difference x is |x| - |x - pi| - |x + pi| + 2 pi.
        return gaps(responses) - gaps(responses - np.pi) - gaps(responses + np.pi) + 2 * np.pi * count

    def check(self, items: np.ndarray, name: str) -> None:
        if (np.abs(self._radians(items)) > FULL_TURN).any():
            raise InputError(
                f"{name} go beyond {'2 pi' if self.period == 2 * np.pi else self.period}. Give radians, as from "
                "np.deg2rad, or say what they are: space=slotlab.Ring(period=360), or slotlab.Categories(count)."
            )

    def weights(self, items: np.ndarray, loss: str) -> np.ndarray:
        """The weight (..., unit) of each output's squared error while `items` are to be reported (Eq. 4)."""
        distances = circular.distance(self._radians(items)[..., None], circular.ring(circular.RING_UNITS))
        return (distances**2 if loss == "weighted-mse" else np.ones_like(distances)) / circular.RING_UNITS

    def losses(self, outputs: np.ndarray, items: np.ndarray) -> dict[str, np.ndarray]:
        if self._readout is not None or outputs.shape[-1] != circular.RING_UNITS:
            return {}
        values, which = np.unique(items, return_inverse=True)
        squares = (outputs - self.encode(values)[which]) ** 2
        return {loss.replace("-", "_"): squares * self.weights(values, loss)[which] for loss in ("mse", "weighted-mse")}
