"""The errors that end a command with a message instead of a traceback."""

import difflib
from collections.abc import Iterable
from types import UnionType


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names it and says what to do."""

    exit_status = 2


class NotApplicable(InputError):
    """An analysis has nothing to say of this source. The message says why, and a page shows it in place of a result."""


class AllDivergedError(InputError):
    """A study ran, and not one of its networks came through."""

    exit_status = 1


class WorkersLostError(RuntimeError):
    """The workers are gone. What they had sent back is saved."""


def expect(name: str, given: object, kind: type | UnionType, wanted: str) -> None:
    """Raise an InputError unless the argument `name` is of this kind. `wanted` says what to give instead."""
    if not isinstance(given, kind):
        raise InputError(f"{name} is of type {type(given).__name__}. Give {wanted}.")


def suggest(given: str, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid spelling or, where none is near, all of them."""
    names = list(valid)
    near = difflib.get_close_matches(given.lower(), names, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(names)}."
