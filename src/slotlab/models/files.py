"""Networks in files: slotlab's safetensors format, anyone's five tensors, and the shipped networks."""

import json
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from slotlab.errors import InputError, expect, suggest
from slotlab.models.containers import Metadata, Tensors, read_tensors, reading
from slotlab.models.rnn import RNN, TENSORS, History
from slotlab.models.settings import Dynamics
from slotlab.tasks.function import FunctionTask
from slotlab.tasks.kinds import task_from_table

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("shipped")
_CURVES = ("loss", "monitored_epochs", "monitored_error")
_VERSIONS = json.dumps({package: version(package) for package in ("slotlab", "numpy", "numba")})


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
    if metadata.get("format") == "slotlab":
        check_version(metadata["format_version"], FORMAT_VERSION)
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


def load(source: str | Path, **overrides: Any) -> RNN:
    """Load a network.

    Args:
        source: a shipped network's name, such as "network-1"; a file that slotlab saved; or an `.npz` or
            safetensors file with the tensors `w_rec`, `w_in`, `b_rec`, `w_out` and `b_out`.
        **overrides: `activation`, `output`, `noise`, `alpha` or `task`. Files that slotlab did not save
            need the first two.
    """
    expect("source", source, str | PathLike, 'the path of a weights file, or a name such as "network-1"')
    known = [*Dynamics.model_fields, "task", "history"]
    for key in overrides.keys() - known:
        raise InputError(f"load() has no setting {key!r}. {suggest(key, known)}")
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.safetensors"))}
    path = Path(source)
    if not path.is_file():
        if str(source) not in shipped:
            raise InputError(f"{source} is neither a file nor a shipped network. {suggest(str(source), shipped)}")
        path = shipped[str(source)]
    with reading(path, "Copy it again, or save the weights as .npz or safetensors."):
        return decode(*read_tensors(path), **overrides)
