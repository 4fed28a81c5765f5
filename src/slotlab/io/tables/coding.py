"""What the user says of the stimuli and responses, and what they are read as."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from slotlab.core.errors import InputError, suggest
from slotlab.core.events import MAX_LENGTH
from slotlab.core.ring import FULL_TURN
from slotlab.core.spaces import Space
from slotlab.io.tables.text import meaning

UNITS = ("radians", "degrees", "index", "category", "position")
NO_CODE = "none"  # as a missing code: what looks like one is a response


@dataclass(frozen=True)
class Coding:
    unit: str | None
    values: int | None
    period: float | None
    missing: tuple[str, ...]

    @classmethod
    def of(
        cls, unit: str | None, values: int | None, period: float | str | None, missing: Iterable[object] | float | None
    ) -> "Coding":
        if unit is not None and unit not in UNITS:
            raise InputError(f"There is no unit {unit!r}. {suggest(unit, UNITS)}")
        most = {"index": math.inf, "position": MAX_LENGTH}.get(unit or "", 0)
        if values is not None and not 2 <= values <= most:
            raise InputError(
                f"--values {values} is not allowed. It goes with --unit index, and is 2 or more; "
                f"or with --unit position, and is 2 to {MAX_LENGTH}."
            )
        length = None if period is None else _period(period, unit)
        if unit is None and length in (180, 360):
            unit = "degrees"
        codes = missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
        return cls(unit, values, length, tuple(str(code).strip().lower() for code in codes if code is not None))

    def coded(self) -> Callable[[str], bool]:
        """Tells whether a cell is one of the missing codes."""
        codes = {meaning(code) for code in self.missing if code != NO_CODE} - {""}
        return lambda text: bool(codes) and meaning(text) in codes


@dataclass(frozen=True, eq=False)
class Items:
    """A value for each row of the long form."""

    stimuli: np.ndarray
    responses: np.ndarray | None  # None if no row has one
    surplus: np.ndarray  # for each response past the end of its list
    coded: int  # responses that were a missing code
    space: Callable[[int], Space]  # for lists of a length
    scale: str  # how the cells were taken, as a sentence


def _period(given: float | str, unit: str | None) -> float:
    try:
        period = float({"pi": math.pi, "2pi": 2 * math.pi}.get(str(given).strip().lower(), given))
    except (TypeError, ValueError):
        period = math.nan
    if not 0 < period < math.inf:
        raise InputError(f"--period {given} is not allowed. Give the length of the circle, such as 180, 360 or pi.")
    if unit == "index":
        raise InputError("--period does not go with --unit index. Give the number of locations with --values.")
    if unit in ("category", "position"):
        raise InputError(f"--period does not go with --unit {unit}, which has no circle. Leave it out.")
    if (unit == "radians" and period > FULL_TURN) or (unit == "degrees" and not FULL_TURN < period <= 360):
        raise InputError(f"--period {given} is not in {unit}. Give it in the table's own unit, or leave out --unit.")
    return period
