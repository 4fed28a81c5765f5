"""Reprs that fit in a few lines, however much an object holds."""

import reprlib
from pathlib import PurePath
from typing import Any

_MOST_CHARACTERS = 360


class _Short(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxtuple, self.maxstring, self.maxother = 3, 10, 80, _MOST_CHARACTERS

    def repr1(self, x: Any, level: int) -> str:
        if isinstance(shape := getattr(x, "shape", None), tuple):
            return f"<{' x '.join(map(str, shape))}>" if shape else str(x)
        return super().repr1(str(x) if isinstance(x, PurePath) else x, level)


def brief(owner: object, /, *attributes: str, **others: Any) -> str:
    """`Class(name=value, ...)`, with arrays as their shapes and long lists cut. What is None or empty is left out."""
    shown = {name: own for name in attributes if not _is_blank(own := getattr(owner, name))} | others
    text = ", ".join(f"{name}={_Short().repr(own)}" for name, own in shown.items())
    return f"{type(owner).__name__}({text[:_MOST_CHARACTERS]}{'...' * (len(text) > _MOST_CHARACTERS)})"


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str | tuple | list | dict) and not value)
