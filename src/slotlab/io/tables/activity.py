"""A user's activity array, read a few trials at a time."""

import math
import re
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from slotlab.core.arrays import ACTIVITY, axis_order, is_named, parse_axes, unmasked
from slotlab.core.errors import InputError
from slotlab.io.tables.labels import folded

MAX_NEURONS, MAX_BINS = 4000, 10_000
_BLOCK_BYTES = 2**28


class LazyActivity:
    """Some trials of an array (trial, time, neuron). Indexing by trial reads them; `np.asarray` reads all."""

    ndim = 3

    def __init__(self, source: Callable[[], np.ndarray], rows: np.ndarray | None = None) -> None:
        whole = source()
        self._source, self._rows = source, np.arange(len(whole)) if rows is None else rows
        self.shape = (len(self._rows), *whole.shape[1:])

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> np.ndarray:
        # A file is mapped afresh for each read, so that the pages read before do not stay in memory.
        trials, *rest = index if isinstance(index, tuple) else (index,)
        read = np.asarray(unmasked(self._source()[self._rows[trials]]))
        return read[(*[slice(None)] * (read.ndim - 2), *rest)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def subset(self, rows: np.ndarray) -> "LazyActivity":
        return LazyActivity(self._source, self._rows[rows])


def open_activity(given: Any, axes: str | Sequence[str] | None = None) -> tuple[LazyActivity, dict[str, np.ndarray]]:
    """An array, an .npy file, an .npz file with one array or one named "activity", or FILE.mat or FILE.mat:NAME.

    With it come a DataArray's coordinates along its trials, by their names in lower case.
    """
    name = str(given) if isinstance(given, str | Path) else "activity"
    order = axis_order(given, name, ACTIVITY, None if axes is None else parse_axes(axes))
    try:
        if matlab := re.fullmatch(r"(.+\.mat)(?::(.*))?", name, re.IGNORECASE):
            from slotlab.io.tables.formats.matlab_activity import read_matlab_activity

            given = read_matlab_activity(Path(matlab[1]), matlab[2] or "")
        elif isinstance(given, str | Path):
            return LazyActivity(_File(Path(given), order)), {}
        array = _arranged(np.ma.asarray(given.data if is_named(given) else given, order="K"), order)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} is truncated, or is no array of plain numbers ({error}). Save it with np.save(path, activity)."
        ) from None
    coords = getattr(given, "coords", {})
    along = {folded(key): own.to_numpy() for key, own in coords.items() if own.dims == (given.dims[order[0]],)}
    return LazyActivity(array.view), along


def _arranged(array: np.ndarray, order: Sequence[int]) -> np.ndarray:
    """A view (trial, time, neuron), if the array is within the limits."""
    if array.ndim != 3 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(f"it is {array.dtype} of shape {array.shape}. Give numbers of shape (trial, time, neuron).")
    array = array.transpose(order)
    if array.shape[1] > MAX_BINS or array.shape[2] > MAX_NEURONS:
        raise InputError(
            f"it has {array.shape[1]:,} bins and {array.shape[2]:,} neurons; the limits are {MAX_BINS:,} and "
            f"{MAX_NEURONS:,}. Use wider bins or fewer neurons, or name the array's axes with --axes."
        )
    return array


class _File:
    """Maps an array in which each trial is contiguous: the user's file, or else a temporary copy."""

    def __init__(self, path: Path, order: Sequence[int]) -> None:
        self._path, self._order = path, order
        if path.suffix.lower() == ".npz":
            self._extract()
        if not self()[0].flags.forc:
            self._reorder()

    def __call__(self) -> np.ndarray:
        return _arranged(np.lib.format.open_memmap(self._path, "r"), self._order)

    def _scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="slotlab-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder, "activity.npy")

    def _extract(self) -> None:
        with zipfile.ZipFile(self._path) as archive:
            names = archive.namelist()
            if len(names) != 1 and "activity.npy" not in names:
                raise InputError(f"it holds {len(names)} arrays. Name the right one: np.savez(path, activity=...).")
            self._path = self._scratch()
            with (
                archive.open(names[0] if len(names) == 1 else "activity.npy") as member,
                self._path.open("wb") as out,
            ):
                shutil.copyfileobj(member, out)

    def _reorder(self) -> None:
        whole, copy = self(), self._scratch()
        np.lib.format.open_memmap(copy, "w+", whole.dtype, whole.shape)
        size = max(1, _BLOCK_BYTES // (whole.itemsize * math.prod(whole.shape[1:])))
        for start in range(0, len(whole), size):
            np.lib.format.open_memmap(copy, "r+")[start : start + size] = self()[start : start + size]
        self._path, self._order = copy, range(3)
