"""The format of stored results: an .npz of plain arrays, with a JSON header that names their axes."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from slotlab.io.containers import check_version

FORMAT_VERSION = 2
_ONLY_DRAWN = {"trajectory", "control_angle", "maps", "weights", "activity", "held_out_error"}  # kept to 3 digits


def pack(header: dict[str, Any], parts: Mapping[str, xr.Dataset]) -> bytes:
    arrays: dict[str, Any] = {}
    layout = {}
    for key, part in parts.items():
        dims = {name: variable.dims for name, variable in part.variables.items()}
        layout[key] = {"dims": dims, "coords": list(part.coords), "attrs": part.attrs}
        arrays |= {f"{key}.{name}": _compact(str(name), part[name].to_numpy()) for name in part.variables}
    text = json.dumps({**header, "parts": layout, "format_version": FORMAT_VERSION}, default=lambda own: own.tolist())
    file = io.BytesIO()
    np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)
    return file.getvalue()


def unpack(path: Path, *, header_only: bool = False) -> tuple[dict[str, Any], dict[str, xr.Dataset]]:
    """The header and the parts. With `header_only`, the parts have nothing but their attributes."""
    with path.open("rb") as raw, np.lib.npyio.NpzFile(raw) as file:
        header = json.loads(file["header"].tobytes())
        version = header.pop("format_version")
        check_version(version, FORMAT_VERSION)
        parts = {}
        for key, layout in header.pop("parts").items():
            dims, attrs = {} if header_only else layout["dims"], layout["attrs"]
            if version == 1:  # whose keys alone said what a part was
                condition, _, name = key.rpartition("/")
                attrs = {"analysis": name, "condition": condition, "version": 1} | attrs
                attrs = {name: value for name, value in attrs.items() if value is not None}
            variables = {name: (own, _widen(file[f"{key}.{name}"])) for name, own in dims.items()}
            coords = {name: variables.pop(name) for name in layout["coords"] if name in dims}
            parts[key] = xr.Dataset(variables, coords, attrs)
        return header, parts


def _compact(name: str, array: np.ndarray) -> np.ndarray:
    if array.dtype.kind in "OT":  # which NumPy would pickle
        return np.array(array.tolist(), str)
    if array.dtype.kind != "f":
        return array
    largest = np.abs(np.nan_to_num(array)).max(initial=0)
    return array.astype(np.float16 if name in _ONLY_DRAWN and 1e-2 < largest < 6e4 else np.float32)


def _widen(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32) if array.dtype == np.float16 else array
