"""A user's activity array, read a few trials at a time."""

import math
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from slotlab.errors import InputError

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
        read = np.asarray(self._source()[self._rows[trials]])
        return read[(*[slice(None)] * (read.ndim - 2), *rest)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def subset(self, rows: np.ndarray) -> "LazyActivity":
        return LazyActivity(self._source, self._rows[rows])


def open_activity(given: str | Path | np.ndarray) -> LazyActivity:
    """An array, an .npy file, or an .npz file with one array or one named "activity"."""
    name = str(given) if isinstance(given, str | Path) else "activity"
    try:
        source = _File(Path(given)) if isinstance(given, str | Path) else np.asarray(given).view
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} is truncated, or is no array of plain numbers ({error}). Save it with np.save(path, activity)."
        ) from None
    array = source()
    if array.ndim != 3 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(
            f"{name} is {array.dtype} of shape {array.shape}. Give numbers of shape (trial, time, neuron)."
        )
    if array.shape[1] > MAX_BINS or array.shape[2] > MAX_NEURONS:
        raise InputError(
            f"{name} has {array.shape[1]:,} bins and {array.shape[2]:,} neurons; the limits are {MAX_BINS:,} and "
            f"{MAX_NEURONS:,}. Use wider bins or fewer neurons, with the axes (trial, time, neuron)."
        )
    return LazyActivity(source)


class _File:
    """Maps an array in which each trial is contiguous: the user's file, or else a temporary copy."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if path.suffix.lower() == ".npz":
            self._extract()
        if self().ndim == 3 and not self().flags.c_contiguous:
            self._reorder()

    def __call__(self) -> np.ndarray:
        return np.lib.format.open_memmap(self._path, "r")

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
        self._path = copy
