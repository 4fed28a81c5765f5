"""Named arrays and their metadata in a safetensors or .npz file, under a checksum."""

import errno
import hashlib
import io
import json
import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors
import safetensors.numpy

from slotlab.core.errors import InputError

Tensors = dict[str, np.ndarray]
Metadata = dict[str, str]

CHECKSUM = "slotlab_checksum"
_METADATA = "__metadata__"
_LONGEST_HEADER = 100_000_000  # bytes, as safetensors has it
_TYPES = {"BOOL": "?"} | {
    f"{kind.upper()}{8 * size}": f"<{kind}{size}"
    for kind, sizes in (("f", (2, 4, 8)), ("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)))
    for size in sizes
}


def checksum(tensors: Tensors, metadata: Metadata | None = None) -> str:
    """SHA-256 of the names, types, shapes and values, whatever their order or container."""
    layout = {name: (tensor.dtype.name, tensor.shape) for name, tensor in tensors.items()}
    digest = hashlib.sha256(json.dumps([layout, metadata], sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()


def pack(tensors: Tensors, metadata: Metadata, *, npz: bool = False) -> bytes:
    """A file's content."""
    metadata = metadata | {CHECKSUM: checksum(tensors, metadata)}
    if not npz:
        return safetensors.numpy.save(tensors, metadata)
    file = io.BytesIO()
    arrays: dict[str, Any] = tensors | {_METADATA: np.array(json.dumps(metadata))}
    np.savez(file, **arrays)
    return file.getvalue()


def read_tensors(path: Path) -> tuple[Tensors, Metadata]:
    """A file of either kind, whatever its name. If it has a checksum, that is checked."""
    # Opened here, because safetensors calls every failure to open a file FileNotFoundError.
    with path.open("rb") as file:
        is_zip = file.read(4) in (b"PK\3\4", b"PK\5\6")
        file.seek(0)
        tensors, metadata = _read_npz(file) if is_zip else _read_safetensors(file)
    others = {key: value for key, value in metadata.items() if key != CHECKSUM}
    if CHECKSUM in metadata and metadata[CHECKSUM] != checksum(tensors, others):
        raise ValueError("its checksum does not match")
    return tensors, metadata


def read_metadata(path: Path) -> Metadata:
    """A safetensors file's metadata, without reading its tensors."""
    with path.open("rb") as file:
        return _read_header(file)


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
        tokenize.TokenError,
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,  # of zipfile, where damage looks like encryption or an unknown compression
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        if isinstance(error, OSError) and error.errno not in (errno.EINVAL, None):  # as from a seek before the start
            raise
        raise InputError(f"{path} is truncated, damaged or of another kind ({error}). {remedy}") from None


def _read_header(file: BinaryIO) -> Metadata:
    length, size = int.from_bytes(file.read(8), "little"), os.fstat(file.fileno()).st_size
    if not 0 < length <= min(size - 8, _LONGEST_HEADER):
        raise ValueError("it begins like neither safetensors nor .npz")
    header = json.loads(file.read(length))
    metadata = header.pop(_METADATA, None) or {}
    expected = 8 + length + max((entry["data_offsets"][1] for entry in header.values()), default=0)
    if size != expected:
        raise ValueError(f"it has {size:,} bytes instead of {expected:,}")
    return metadata


def _read_safetensors(file: BinaryIO) -> tuple[Tensors, Metadata]:
    metadata = _read_header(file)
    file.seek(0)
    return {name: _array(name, **entry) for name, entry in safetensors.deserialize(file.read())}, metadata


def _array(name: str, dtype: str, shape: list[int], data: bytes) -> np.ndarray:
    if dtype == "BF16":  # which NumPy lacks: the upper half of a float32
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32).reshape(shape)
    if dtype not in _TYPES:
        raise InputError(f"its tensor {name!r} is of type {dtype}. Save it as float32.")
    return np.frombuffer(data, _TYPES[dtype]).reshape(shape)


def _read_npz(file: BinaryIO) -> tuple[Tensors, Metadata]:
    with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        try:
            tensors = {name: archive[name] for name in archive.files}
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            tensors = None
    if tensors is None or any(name.endswith(".pkl") for name in tensors):  # the second is torch.save's
        raise InputError(
            "it holds a pickle, which could run code and is never loaded. "
            "Save plain arrays: np.savez(path, w_rec=..., w_in=..., b_rec=..., w_out=..., b_out=...)."
        )
    metadata = json.loads(tensors.pop(_METADATA).item()) if _METADATA in tensors else {}
    return tensors, metadata
