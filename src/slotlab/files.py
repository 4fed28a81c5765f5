"""Writing files so that a crash or a full disk loses nothing."""

import os
import uuid
from pathlib import Path
from urllib.parse import quote

_RESERVED_ON_WINDOWS = {"con", "prn", "aux", "nul", *(f"{port}{i}" for port in ("com", "lpt") for i in range(10))}


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` whole, or leave it as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def file_stem(name: str) -> str:
    """`name` as a visible file name that every platform accepts. Different names stay different."""
    stem = quote(name, safe="")
    if stem.startswith(".") or stem.split(".")[0].lower() in _RESERVED_ON_WINDOWS:
        return f"%{ord(stem[0]):02X}{stem[1:]}"
    return stem
