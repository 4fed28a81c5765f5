"""A table's stimuli and responses as radians of the full circle, unless their meaning is in doubt."""

import math

import numpy as np

from slotlab.core import circular
from slotlab.core.errors import InputError
from slotlab.core.ring import FULL_TURN, Ring
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.codes import refuse_codes, refuse_outside
from slotlab.io.tables.coding import NO_CODE, Coding, Items
from slotlab.io.tables.scales import are_directions, may_be_orientations, refuse_mixed_scales


def read_angles(cells: Cells, coding: Coding) -> Items:
    if np.isnan(cells.parsed("stimulus")).all():
        hint = "That is no angle. Add --unit category for letters, digits or words."
        cells.refuse(~cells.blank("stimulus"), "stimulus", hint, ("unit", "category"))
    read = cells.whole_numbers if coding.unit == "index" else cells.numbers
    given, coded, surplus = {"stimulus": read("stimulus")}, 0, np.empty(0)
    if "response" in cells:
        coded = cells.clear("response", coding)
        if np.isfinite(responses := read("response", blanks=True)).any():
            given["response"] = responses
    _refuse_wrong_unit(cells, given["stimulus"], coding)
    first, period, scale = (_locations if coding.unit == "index" else _circle)(cells, given, coding)
    if cells.surplus:
        surplus = cells.surplus.numbers("response")
        reach = first + period * FULL_TURN / (2 * np.pi)
        refuse_outside(cells.surplus, {"response": surplus}, -reach, reach, "That is beyond the circle.")
    given["surplus"] = surplus
    angles = {name: circular.wrap((numbers - first) * (2 * np.pi / period)) for name, numbers in given.items()}
    ring = Ring(shown=_shown(coding, period))
    return Items(
        angles["stimulus"], angles.get("response"), angles["surplus"], coded, lambda _: ring, f"Angles: {scale}."
    )


def _shown(coding: Coding, period: float) -> tuple[float, str] | None:
    """The user's own circle, for figures."""
    if coding.unit in ("degrees", "index"):
        return float(period), "°" if coding.unit == "degrees" else "locations"
    unit = "rad" if coding.unit or period == np.pi else "turns" if period == 1 else "units"
    return None if period == 2 * np.pi else (period, unit)


def _refuse_wrong_unit(cells: Cells, stimuli: np.ndarray, coding: Coding) -> None:
    small, whole = np.abs(stimuli).max() <= FULL_TURN, not (stimuli % 1).any()
    if small and (coding.unit == "degrees" or (whole and not (coding.unit or coding.period))):
        hint = (
            f"All stimuli are {'whole numbers' if whole else 'angles'} below 7. Add --unit index if they number "
            "locations, --unit category if they are digits, --period 1 if they are turns, or else --unit radians."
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
    refuse_outside(cells, given, first, last, f"Locations run from {first:g} to {last:g}. Check --values.")
    return first, count, f"{count:g} locations" + ("" if coding.values else ", up to the highest stimulus")


def _circle(cells: Cells, given: dict[str, np.ndarray], coding: Coding) -> tuple[float, float, str]:
    """Like `_locations`, for angles."""
    unit, period = coding.unit, coding.period
    if unit == "degrees":
        turn, limit, hint = 360.0, 360.0, "Degrees run from -360 to 360."
    elif unit is None and period:
        turn, limit, hint = period, period * FULL_TURN / (2 * np.pi), f"That is beyond --period {period:g}."
    else:
        turn, limit, hint = 2 * np.pi, FULL_TURN, "That is too large for radians."
        sizes = np.abs(given["stimulus"])
        remedy = f"{hint} Add --unit degrees, --unit index for numbered locations, or --unit category for digits."
        cells.refuse(sizes > limit, "stimulus", remedy, *[("unit", "degrees")] * bool(45 < sizes.max() <= 360))
        hint += " Give stimuli and responses in one unit."
    refuse_outside(cells, given, -limit, limit, hint)
    stimuli, responses = given["stimulus"], given.get("response", np.full(len(cells), np.nan))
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
