"""A table's stimuli and responses as radians of the full circle, unless their meaning is in doubt."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from slotlab.core import circular
from slotlab.core.errors import InputError, suggest
from slotlab.core.ring import FULL_TURN
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.codes import NO_CODE, refuse_codes
from slotlab.io.tables.scales import are_directions, may_be_orientations, refuse_mixed_scales

UNITS = ("radians", "degrees", "index")


@dataclass(frozen=True)
class Coding:
    """What the user says of the numbers in the table."""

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
        if values is not None and (unit != "index" or values < 2):
            raise InputError(f"--values {values} is not allowed. It goes with --unit index, and is 2 or more.")
        length = None if period is None else _period(period, unit)
        if unit is None and length in (180, 360):
            unit = "degrees"
        codes = missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
        return cls(unit, values, length, tuple(str(code).strip().lower() for code in codes if code is not None))


@dataclass(frozen=True, eq=False)
class Angles:
    """A value for each row of the table."""

    stimuli: np.ndarray
    responses: np.ndarray | None  # None if no row has one
    coded: int  # responses that were a missing code
    scale: str  # how the numbers were taken, in words


def read_angles(cells: Cells, coding: Coding) -> Angles:
    read = cells.whole_numbers if coding.unit == "index" else cells.numbers
    given, coded = {"stimulus": read("stimulus")}, 0
    if "response" in cells:
        coded = cells.clear("response", coding.missing)
        if np.isfinite(responses := read("response", blanks=True)).any():
            given["response"] = responses
    _refuse_wrong_unit(cells, given["stimulus"], coding)
    first, period, scale = (_locations if coding.unit == "index" else _circle)(cells, given, coding)
    angles = {name: circular.wrap((numbers - first) * (2 * np.pi / period)) for name, numbers in given.items()}
    return Angles(angles["stimulus"], angles.get("response"), coded, scale)


def _period(given: float | str, unit: str | None) -> float:
    try:
        period = float({"pi": math.pi, "2pi": 2 * math.pi}.get(str(given).strip().lower(), given))
    except (TypeError, ValueError):
        period = math.nan
    if not 0 < period < math.inf:
        raise InputError(f"--period {given} is not allowed. Give the length of the circle, such as 180, 360 or pi.")
    if unit == "index":
        raise InputError("--period does not go with --unit index. Give the number of locations with --values.")
    if (unit == "radians" and period > FULL_TURN) or (unit == "degrees" and not FULL_TURN < period <= 360):
        raise InputError(f"--period {given} is not in {unit}. Give it in the table's own unit, or leave out --unit.")
    return period


def _refuse_wrong_unit(cells: Cells, stimuli: np.ndarray, coding: Coding) -> None:
    small, whole = np.abs(stimuli).max() <= FULL_TURN, not (stimuli % 1).any()
    if small and (coding.unit == "degrees" or (whole and not (coding.unit or coding.period))):
        hint = (
            f"All stimuli are {'whole numbers' if whole else 'angles'} below 7. Add --unit index if they number "
            "locations, --period 1 if they are turns, or else --unit radians."
        )
        cells.refuse(stimuli != 0, "stimulus", hint)


def _locations(cells: Cells, given: dict[str, np.ndarray], coding: Coding) -> tuple[float, float, str]:
    """The first location's number, how many there are, and that in words."""
    stimuli = given["stimulus"]
    cells.refuse(stimuli < 0, "stimulus", "Locations count from 0 or 1. Remove the row if no item was shown.")
    first = min(stimuli.min(), 1)
    if coding.values is None and "response" in given:
        raise InputError(
            f"its stimuli run from {stimuli.min():g} to {stimuli.max():g}, but an error's size depends on how many "
            "locations the circle has, used or not. Give that number with --values."
        )
    count = coding.values or stimuli.max() + 1 - first
    last = first + count - 1
    _refuse_outside(cells, given, first, last, f"Locations run from {first:g} to {last:g}. Check --values.")
    return first, count, f"{count:g} locations" + ("" if coding.values else ", up to the highest stimulus")


def _circle(cells: Cells, given: dict[str, np.ndarray], coding: Coding) -> tuple[float, float, str]:
    """Like `_locations`, for angles."""
    unit, period = coding.unit, coding.period
    if unit == "degrees":
        turn, limit, hint = 360.0, 360.0, "Degrees run from -360 to 360."
    elif unit is None and period:
        turn, limit, hint = period, period * FULL_TURN / (2 * np.pi), f"That is beyond --period {period:g}."
    else:
        turn, limit, hint = 2 * np.pi, FULL_TURN, "That is too large for radians. Add --unit degrees or --unit index."
    _refuse_outside(cells, given, -limit, limit, hint)
    stimuli, responses = given["stimulus"], given.get("response", np.full(len(cells.text), np.nan))
    if not (unit or period) and np.abs(stimuli).max() <= 1 and not (np.abs(responses) > 1.5).any():
        hint = "All stimuli lie within 1 of zero. Add --period 1 if they are turns, or else --unit radians."
        cells.refuse(stimuli != 0, "stimulus", hint)
    refuse_mixed_scales(cells, given, period or turn)
    if NO_CODE not in coding.missing:
        refuse_codes(cells, stimuli, responses, period or turn)
    _refuse_wrong_period(stimuli, responses, coding)
    return 0, period or turn, f"{unit or ('numbers' if period else 'radians')} on a circle of {period or turn:g}"


def _refuse_wrong_period(stimuli: np.ndarray, responses: np.ndarray, coding: Coding) -> None:
    radians, half, full = (np.pi / 180, "180", "360") if coding.unit == "degrees" else (1, "pi", "2pi")
    angles = stimuli * radians, responses * radians
    these = f"its stimuli, from {stimuli.min():g} to {stimuli.max():g},"
    if coding.period is None and may_be_orientations(*angles):
        raise InputError(
            f"{these} keep to half of the circle. "
            f"Add --period {half} if they are orientations, or --period {full} if they are directions."
        )
    if coding.period and math.isclose(coding.period * radians, np.pi, rel_tol=0.01) and are_directions(*angles):
        raise InputError(
            f"{these} go beyond one circle of {half}, and the responses tell each from its opposite. "
            f"Give --period {full} if they are directions. If they are orientations, write the stimuli modulo {half}."
        )


def _refuse_outside(cells: Cells, given: dict[str, np.ndarray], low: float, high: float, hint: str) -> None:
    for name, numbers in given.items():
        if (outside := (numbers < low) | (numbers > high)).any():
            code = f" If it means no response, add --missing {numbers[outside][0]:g}." if name == "response" else ""
            cells.refuse(outside, name, hint + code)
