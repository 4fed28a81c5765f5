"""What is known of one network or data set, and the small file that keeps it."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from slotlab.analysis.behavior import has_learned
from slotlab.analysis.dissection import Parts, is_older
from slotlab.models.containers import reading
from slotlab.models.files import check_version
from slotlab.tasks.fingerprint import Fingerprint

FORMAT_VERSION = 2
_ONLY_DRAWN = {
    "trajectory",
    "control_angle",
    "maps",
    "weights",
    "activity",
    "held_out_error",
}  # kept to 3 digits


class View(NamedTuple):
    """The results for one order of report. Only a cued task has two."""

    source: str
    settings: dict[str, Any]
    parts: Parts
    older: tuple[str, ...] = ()

    @property
    def type(self) -> str:
        if "behavior" not in self.parts or "type" not in (result := self.parts["behavior"]).attrs:
            return ""
        return result.attrs["type"] if has_learned(result) else "none"  # a stored type may follow a laxer rule


@dataclass(frozen=True, eq=False)
class Findings:
    """A network's or a data set's results.

    Attributes:
        name: of the network or data.
        settings: by dotted name, such as "network.hidden".
        parts: the results, as `dissect` names them.
        failure: why there are none, if the network diverged.
        seconds: of training, by processor.
        older: the parts that an earlier version of their analysis made. Only findings from a file have any.
        weights: in a study, the checksum of the weights that were analysed.
        trials: in a study of a task function, the fingerprint of its trials.
    """

    name: str
    settings: dict[str, Any]
    parts: Parts = field(default_factory=dict)
    failure: str = ""
    seconds: dict[str, float] = field(default_factory=dict)
    older: tuple[str, ...] = ()
    weights: str = ""
    trials: Fingerprint = field(default_factory=dict)

    def views(self) -> list[View]:
        cues = list(dict.fromkeys(name.split("/")[0] for name in self.parts if "/" in name))
        if not cues:
            return [View(self.name, self.settings, self.parts, self.older)]
        return [
            View(
                f"{self.name} ({cue})",
                self.settings,
                {n.split("/")[-1]: part for n, part in self.parts.items() if "/" not in n or n.startswith(cue)},
                tuple(name.split("/")[-1] for name in self.older),
            )
            for cue in cues
        ]

    def to_bytes(self) -> bytes:
        """An .npz of plain arrays, with a JSON header that names their axes."""
        arrays: dict[str, Any] = {}
        layout = {}
        for part_name, part in self.parts.items():
            dims = {name: variable.dims for name, variable in part.variables.items()}
            layout[part_name] = {"dims": dims, "coords": list(part.coords), "attrs": part.attrs}
            arrays |= {f"{part_name}.{name}": _compact(str(name), part[name].to_numpy()) for name in part.variables}
        header = {**vars(self), "parts": layout, "format_version": FORMAT_VERSION}
        del header["older"]  # which depends on who reads it
        file = io.BytesIO()
        np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
        return file.getvalue()

    @classmethod
    def read(cls, path: Path, *, header_only: bool = False) -> "Findings":
        with (
            reading(path, "Restore it, or delete it to have it computed again."),
            path.open("rb") as raw,
            np.lib.npyio.NpzFile(raw) as file,
        ):
            header = json.loads(file["header"].tobytes())
            check_version(header.pop("format_version"), FORMAT_VERSION)
            parts = {}
            for part_name, layout in ({} if header_only else header["parts"]).items():
                variables = {name: (dims, _widen(file[f"{part_name}.{name}"])) for name, dims in layout["dims"].items()}
                coords = {name: variables.pop(name) for name in layout["coords"]}
                parts[part_name] = xr.Dataset(variables, coords, layout["attrs"])
            older = tuple(name for name, layout in header["parts"].items() if is_older(name, layout["attrs"]))
            return cls(**{**header, "parts": parts}, older=older)


def _compact(name: str, array: np.ndarray) -> np.ndarray:
    if array.dtype == object:
        return array.astype(str)
    if array.dtype.kind != "f":
        return array
    return array.astype(np.float16 if name in _ONLY_DRAWN and not (np.abs(array) > 6e4).any() else np.float32)


def _widen(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32) if array.dtype == np.float16 else array
