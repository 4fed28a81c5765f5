"""Writing files so that a crash or a full disk loses nothing."""

import os
from pathlib import Path
from urllib.parse import quote

from slotlab.errors import InputError

_RESERVED_ON_WINDOWS = {
    "con",
    "prn",
    "aux",
    "nul",
    *(f"{port}{i}" for port in ("com", "lpt") for i in range(10)),
}


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` whole, or leave it as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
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


def refuse_other_files(folder: Path) -> None:
    """Raise an InputError unless `folder` is new or has hidden files only."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a new or empty output folder.")
    visible = sorted(path.name for path in folder.glob("[!.]*"))
    if visible:
        raise InputError(f"{folder} holds other files, such as {visible[0]}. Choose a new or empty output folder.")


def check_output_folder(folder: Path, command: str) -> None:
    """Like `refuse_other_files`, but a command may write over its own earlier output."""
    if not (folder / f".slotlab-{command}").exists():
        refuse_other_files(folder)


def mark_output_folder(folder: Path, command: str) -> None:
    write_atomically(
        folder / f".slotlab-{command}", f"`slotlab {command}` wrote this folder, and may write it again.\n"
    )


def file_stem(name: str) -> str:
    """`name` as a visible file name that every platform accepts. Different names stay different."""
    stem = quote(name, safe="")
    if stem.startswith(".") or stem.split(".")[0].lower() in _RESERVED_ON_WINDOWS:
        return f"%{ord(stem[0]):02X}{stem[1:]}"
    return stem
