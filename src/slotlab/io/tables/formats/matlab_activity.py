"""Activity from a MATLAB file: an array with three axes, or a cell array with a matrix for each trial."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from slotlab.core.errors import InputError, suggest
from slotlab.core.sessions import check_size, padded
from slotlab.io.tables.advice import listed
from slotlab.io.tables.formats.matlab import read_variables

MAX_BYTES = 2_000_000_000  # of the file when it is unpacked


def read_matlab_activity(path: Path, variable: str) -> np.ndarray:
    """`variable` may name a field, as in data.rates. Without it, the file must have only one that could be meant."""
    found = dict(_numbers("", read_variables(path, _limit)))
    cubes = [name for name, own in found.items() if isinstance(own, list) or own.ndim == 3]
    if variable and variable not in found:
        raise InputError(f"it has no array {variable!r}. {suggest(variable, cubes or found)}")
    if not variable and len(cubes) != 1:
        shapes = (
            f"{name} {np.shape(own) if isinstance(own, np.ndarray) else '(cells)'}" for name, own in found.items()
        )
        raise InputError(
            f"it has {len(cubes)} arrays with three axes. It holds {listed(shapes) or 'no numbers'}. "
            f"Name the activity after a colon, as in {path}:{next(iter(cubes or found), 'NAME')}"
        )
    if isinstance(own := found[variable or cubes[0]], list):
        check_size((len(own), *np.max([trial.shape for trial in own], axis=0).tolist()))
        return padded([trial[None] for trial in own])
    return np.atleast_3d(own)  # MATLAB drops a last axis of one neuron


def _limit(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"unpacked, it is larger than the limit of {MAX_BYTES // 10**9} GB. Save the activity alone, "
            "as single or uint8, or as .npy, which is read a few trials at a time."
        )


def _numbers(name: str, value: Any) -> Iterator[tuple[str, np.ndarray | list[np.ndarray]]]:
    if isinstance(value, dict):
        for field, own in value.items():
            yield from _numbers(f"{name}.{field}".lstrip("."), own)
    elif _has_axes(value, 2, 3) or (isinstance(value, list) and value and all(_has_axes(own, 2) for own in value)):
        yield name, value


def _has_axes(value: Any, *counts: int) -> bool:
    return isinstance(value, np.ndarray) and value.ndim in counts and value.dtype.kind in "fiub"
