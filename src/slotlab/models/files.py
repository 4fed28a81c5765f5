"""Networks in files: slotlab's safetensors format, anyone's five tensors, and the shipped networks."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from slotlab.errors import InputError, suggest
from slotlab.models.rnn import RNN, TENSORS, History
from slotlab.tasks.function import FunctionTask
from slotlab.tasks.kinds import task_from_table

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("shipped")
_CURVES = ("loss", "monitored_epochs", "monitored_error")
_VERSIONS = json.dumps({package: version(package) for package in ("slotlab", "numpy", "numba")})

Tensors = dict[str, np.ndarray]
Metadata = dict[str, str]


def encode(net: RNN) -> tuple[Tensors, Metadata]:
    """The tensors and metadata of a network's file."""
    tensors, history = dict(net.weights), net.history
    metadata = {
        "format": "slotlab",
        "format_version": str(FORMAT_VERSION),
        "versions": _VERSIONS,
        "dynamics": json.dumps(net.dynamics.as_table()),
        "task": json.dumps(net.task.as_table()),
    }
    if history:
        metadata |= {"settings": json.dumps(history.settings), "seed": str(history.settings["seed"])}
        tensors |= {f"history.{name}": getattr(history, name) for name in _CURVES}
        tensors |= {f"held_out.{length}": sequences for length, sequences in history.held_out.items()}
    return {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}, metadata


def decode(tensors: Tensors, metadata: Metadata, **overrides: Any) -> RNN:
    """The inverse of `encode`. Without slotlab's metadata, `overrides` must give the activation and output."""
    if missing := [name for name in TENSORS if name not in tensors]:
        raise InputError(
            f"it has no tensor {missing[0]!r}, only {', '.join(sorted(tensors)[:12]) or 'nothing'}. "
            f"Save the weights under the names {', '.join(TENSORS)}."
        )
    keys: dict[str, Any] = {}
    if metadata.get("format") == "slotlab":
        task = task_from_table(json.loads(metadata["task"]))
        keys = {
            **json.loads(metadata["dynamics"]),
            "task": task.inert() if isinstance(task, FunctionTask) else task,
        }
        if "settings" in metadata:
            lengths = sorted(int(name.split(".")[1]) for name in tensors if name.startswith("held_out."))
            keys["history"] = History(
                settings=json.loads(metadata["settings"]),
                held_out={length: tensors[f"held_out.{length}"] for length in lengths},
                **{name: tensors[f"history.{name}"] for name in _CURVES},
            )
    keys |= {key: value for key, value in overrides.items() if value is not None}
    for key, choices in (("activation", "relu or tanh"), ("output", "identity or scaled-tanh")):
        if key not in keys:
            raise InputError(f"it does not say what its {key} is. Give --{key} ({key}= in Python): {choices}.")
    keys |= {name: tensors[name] for name in TENSORS}
    return RNN(**keys)


def check_version(found: Any, known: int) -> None:
    if int(found) > known:
        raise InputError(f"it has format version {found}, and this slotlab reads up to {known}. Upgrade slotlab.")


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """Turn whatever is wrong with a file into one message that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (
        safetensors.SafetensorError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path} is truncated, damaged or of another kind ({error}). {remedy}") from None


def read_safetensors(path: Path, *, header_only: bool = False) -> tuple[Tensors, Metadata]:
    with safetensors.safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        if metadata.get("format") == "slotlab":
            check_version(metadata["format_version"], FORMAT_VERSION)
        return {name: file.get_tensor(name) for name in ([] if header_only else file.keys())}, metadata


def _read_npz(path: Path) -> Tensors:
    with path.open("rb") as raw, np.lib.npyio.NpzFile(raw, allow_pickle=False) as archive:
        try:
            return {name: archive[name] for name in archive.files}
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise InputError(
                "it holds a pickle, which could run code and is never loaded. "
                "Save plain arrays: np.savez(path, w_rec=..., w_in=..., b_rec=..., w_out=..., b_out=...)."
            ) from None


def load(source: str | Path, **overrides: Any) -> RNN:
    """Load a network.

    Args:
        source: a shipped network's name, such as "network-1"; a file that slotlab saved; or an `.npz` or
            safetensors file with the tensors `w_rec`, `w_in`, `b_rec`, `w_out` and `b_out`.
        **overrides: `activation`, `output`, `noise`, `alpha` or `task`. Files that slotlab did not save
            need the first two.
    """
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.safetensors"))}
    path = Path(source)
    if not path.is_file():
        if str(source) not in shipped:
            raise InputError(f"{source} is neither a file nor a shipped network. {suggest(str(source), shipped)}")
        path = shipped[str(source)]
    with reading(path, "Copy it again, or save the weights as .npz or safetensors."):
        tensors, metadata = (_read_npz(path), {}) if path.suffix.lower() == ".npz" else read_safetensors(path)
        return decode(tensors, metadata, **overrides)
