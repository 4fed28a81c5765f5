"""MATLAB's files: a matrix, a cell array, or columns as variables, fields or a struct array."""

import statistics
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from pymatreader import read_mat
from scipy.io.matlab import MatReadError, matfile_version

from slotlab.core.errors import InputError
from slotlab.io.tables.sheet import Sheet, limit_bytes, limit_cells

_COMPRESSED, _PIECE = 15, 2**14
WORKSPACE = "workspace"  # the name of the table whose columns are the file's variables


def read_variables(path: Path, limit: Callable[[int], None]) -> dict[str, Any]:
    """`limit` is told how many bytes the file unpacks to, before it is read."""
    try:
        for size in _unpacked_sizes(path):
            limit(size)
        with warnings.catch_warnings(action="ignore"):  # of objects, which are passed over
            return read_mat(path)
    except InputError:
        raise
    except (MatReadError, ValueError, TypeError, IndexError, KeyError, OSError, struct.error, zlib.error) as error:
        raise InputError(f"it is truncated, damaged or no MATLAB file ({error}). Save it again.") from None


def read_matlab(path: Path) -> dict[str, pd.DataFrame | Sheet]:
    """What might be a table, by its variable's name: bare cells, or a Sheet where the columns have names."""
    variables = read_variables(path, lambda size: limit_bytes(size, "unpacked, it is"))
    if tables := dict(_tables(WORKSPACE, {name: own for name, own in variables.items() if name[:2] != "__"})):
        return tables
    raise InputError(
        "it holds no matrix, cell array or struct of columns. Only MATLAB reads its tables and strings: "
        "use writetable, or save table2struct(T) with text as char."
    )


def _unpacked_sizes(path: Path) -> Iterator[int]:
    """A running total, so that counting can stop at the limit."""
    total, version = 0, matfile_version(path)[0]
    if version == 2:
        sizes: list[int] = []
        with h5py.File(path) as file:
            file.visititems(lambda _, own: sizes.append(own.nbytes if isinstance(own, h5py.Dataset) else 0))
        yield sum(sizes)
    elif version == 1:
        with path.open("rb") as file:
            order = "<" if file.read(128).endswith(b"IM") else ">"
            while tag := file.read(8):
                kind, size = struct.unpack(f"{order}II", tag)
                data, unpacker = file.read(size), zlib.decompressobj()
                for start in range(0, len(data), _PIECE):
                    piece = data[start : start + _PIECE]
                    total += len(unpacker.decompress(piece) if kind == _COMPRESSED else piece)
                    yield total


def _tables(name: str, value: Any) -> Iterator[tuple[str, pd.DataFrame | Sheet]]:
    if isinstance(value, dict):
        if (frame := _frame(value)) is not None:
            yield name, Sheet.of(frame)
        for field, own in value.items():
            yield from _tables(field if name == WORKSPACE else f"{name}.{field}", own)
    elif _shape(value)[1:] or (isinstance(value, list) and value and all(isinstance(row, list) for row in value)):
        limit_cells(len(value), len(value[0]))
        yield name, pd.DataFrame(value)


def _shape(value: Any) -> tuple[int, ...]:
    """Of a column or a matrix; empty for anything else."""
    if isinstance(value, list):
        return (len(value),) if value else ()
    usable = isinstance(value, np.ndarray) and value.ndim <= 2 and value.size and value.dtype.kind in "fiubU"
    return value.shape if usable else ()


def _frame(fields: dict[str, Any]) -> pd.DataFrame | None:
    """The fields that have a row for each trial or item, and those with one value for all, such as the subject."""
    shapes = {name: shape for name, own in fields.items() if (shape := _shape(own))}
    if not shapes or (len(shapes) == 1 and len(*shapes.values()) == 2):
        return None
    sides, heights = [side for shape in shapes.values() for side in shape], [shape[0] for shape in shapes.values()]
    rows = max(statistics.multimode(sides), key=lambda side: (heights.count(side), side))
    columns: dict[str, Any] = {}
    for name, own in fields.items():
        if rows not in (shape := shapes.get(name, ())):
            if isinstance(own, str | int | float) or (isinstance(own, np.ndarray) and not own.ndim):
                columns[name] = np.asarray(own).item()
        elif len(shape) == 1:
            columns[name] = np.fromiter(own, object, rows) if isinstance(own, list) else own
        else:
            limit_cells(rows, len(columns) + own.size // rows)
            columns |= {f"{name}_{i}": part for i, part in enumerate(own.T if shape[0] == rows else own, 1)}
    return pd.DataFrame(columns)
