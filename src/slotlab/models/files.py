"""Networks in files: slotlab's safetensors format, anyone's five tensors, and the shipped networks."""

from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from slotlab.core.errors import InputError, expect, suggest
from slotlab.io import weights
from slotlab.io.containers import Metadata, Tensors, read_tensors, reading
from slotlab.models.rnn import RNN, TENSORS, LoadKeys
from slotlab.tasks.function import FunctionTask
from slotlab.tasks.kinds import task_from_table

SHIPPED = Path(__file__).with_name("shipped")


def decode(tensors: Tensors, metadata: Metadata, **overrides: Any) -> RNN:
    """The network in a file. Without slotlab's metadata, `overrides` must give the activation and output."""
    keys, table, history = weights.decode(tensors, metadata)
    if missing := [name for name in TENSORS if name not in tensors]:
        raise InputError(
            f"it has no tensor {missing[0]!r}, only {', '.join(sorted(tensors)[:12]) or 'nothing'}. "
            f"Save the weights under the names {', '.join(TENSORS)}."
        )
    if table is not None:
        task = task_from_table(table)
        keys |= {"task": task.inert() if isinstance(task, FunctionTask) else task, "history": history}
    keys |= {key: value for key, value in overrides.items() if value is not None}
    for key, choices in (("activation", "relu or tanh"), ("output", "identity or scaled-tanh")):
        if key not in keys:
            raise InputError(f"it does not say what its {key} is. Give --{key} ({key}= in Python): {choices}.")
    keys |= {name: tensors[name] for name in TENSORS}
    return RNN(**keys)


def load(source: str | Path, **overrides: Unpack[LoadKeys]) -> RNN:
    """Load a network.

    Args:
        source: a shipped network's name, such as "network-1"; a file that slotlab saved; or an `.npz` or
            safetensors file with the tensors `w_rec`, `w_in`, `b_rec`, `w_out` and `b_out`.
        **overrides: `activation`, `output`, `noise`, `alpha` or `task`. Files that slotlab did not save
            need the first two.
    """
    expect("source", source, str | PathLike, 'the path of a weights file, or a name such as "network-1"')
    known = list(LoadKeys.__annotations__)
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
