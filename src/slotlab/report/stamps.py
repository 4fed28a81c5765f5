"""Digests that tell whether something on disk is what would be made again. This imports little."""

import hashlib
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import matplotlib as mpl

WRITTEN = ".written"  # the files of the last report, so that the next one removes those and no others
_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("jinja2", "matplotlib", "numpy", "pandas", "pillow", "scipy", "xarray")


def digest(*parts: bytes | str) -> str:
    each = (hashlib.sha256(part.encode(errors="surrogatepass") if isinstance(part, str) else part) for part in parts)
    return hashlib.sha256(b"".join(own.digest() for own in each)).hexdigest()


def content(path: Path) -> bytes:
    """Empty, if the file cannot be read."""
    try:
        return path.read_bytes()
    except OSError:
        return b""


def of_files(folder: Path, paths: Iterable[Path]) -> str:
    """Of their names and contents. Times of change say too little: copying and restoring keep or lose them."""
    return digest(*(digest(path.relative_to(folder).as_posix(), content(path)) for path in sorted(paths)))


def written(folder: Path) -> list[Path]:
    """Those tables, figures and pages in `folder` that its last report wrote."""
    names = set(content(folder / WRITTEN).decode(errors="replace").splitlines())
    found = (*folder.glob("*.csv"), *folder.glob("*.html"), *folder.glob("figures/*"))
    return [path for path in found if path.relative_to(folder).as_posix() in names]


# Taken on import, so that it is of the code that runs, even if slotlab is upgraded meanwhile.
_CODE = digest(
    of_files(_PACKAGE, (path for path in _PACKAGE.rglob("*.*") if "__pycache__" not in path.parts)),
    *map(version, _LIBRARIES),
)


def of_software() -> str:
    """Of slotlab's own files, the libraries that it draws with, and Matplotlib's present settings."""
    return digest(_CODE, repr([(key, mpl.rcParams[key]) for key in mpl.rcParams if not key.startswith("backend")]))
