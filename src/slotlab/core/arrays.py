"""Users' arrays as plain ones: a mask becomes NaN, and the names of axes are obeyed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slotlab.core.errors import InputError

ACTIVITY = ("trial", "time", "neuron")
_OTHER_NAMES = {
    "time": ("bin", "step", "t"),
    "position": ("item",),
    "neuron": ("unit", "cell", "channel"),
    "input": ("unit",),
    "output": ("unit", "neuron"),
}


def is_named(given: Any) -> bool:
    """Whether it is a DataArray, told without the cost of importing xarray."""
    return hasattr(given, "dims") and hasattr(given, "get_axis_num")


def plain(given: Any, name: str, wanted: Sequence[str], fill: float = np.nan) -> Any:
    """`given` with no names and no mask, and its axes as `wanted`. Other things, such as arrays on disk, stay."""
    if is_named(given):
        given = given.data.transpose(axis_order(given, name, wanted)) if given.ndim == len(wanted) else given.data
    return unmasked(given, fill)


def unmasked(given: Any, fill: float = np.nan) -> Any:
    if not isinstance(given, np.ma.MaskedArray):
        return given
    if not np.ma.is_masked(given):
        return given.data
    dtype = np.result_type(given.dtype, np.float32) if np.isnan(fill) else given.dtype
    return np.ma.filled(given.astype(dtype, copy=False), fill)


def axis_order(given: Any, name: str, wanted: Sequence[str], axes: Sequence[int] | None = None) -> list[int]:
    """Where `given` has each `wanted` axis: by its own names, and failing those as `axes` says, or else in order."""
    assumed = list(range(len(wanted)) if axes is None else axes)
    if not is_named(given) or given.ndim != len(wanted):
        return assumed
    places = _places(given.dims, wanted)
    if places.count(None) <= 1:
        spare = (place for place in assumed if place not in places)
        return [next(spare) if place is None else place for place in places]
    if any(place not in (None, due) for place, due in zip(places, assumed)):
        raise InputError(f"{name} has the axes {given.dims}, which leave its order open. Name them {tuple(wanted)}.")
    return assumed


def has_axis_names(given: Any, wanted: Sequence[str]) -> bool:
    """Whether its own names settle the order of its axes."""
    return is_named(given) and _places(given.dims, wanted).count(None) <= 1


def parse_axes(axes: str | Sequence[str]) -> list[int]:
    """Where a user's list of names, such as "trial,neuron,time", puts trials, time and neurons."""
    names = axes.split(",") if isinstance(axes, str) else list(axes)
    places = [place for place in _places(names, ACTIVITY) if place is not None]
    if len(names) != 3 or len(places) != 3:
        raise InputError(
            f"axes = {axes!r} is not allowed. Give the order of your array's axes, such as trial,neuron,time."
        )
    return places


def _places(names: Sequence[Any], wanted: Sequence[str]) -> list[int | None]:
    """For each wanted axis, the place of the one name that means it."""
    words = [str(name).strip().casefold().removesuffix("s") for name in names]
    found = [[i for i, word in enumerate(words) if word in (axis, *_OTHER_NAMES.get(axis, ()))] for axis in wanted]
    return [places[0] if len(places) == 1 else None for places in found]
