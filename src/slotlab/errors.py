"""The errors that end a command with a message instead of a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names it and says what to do."""


class WorkersLostError(RuntimeError):
    """The workers are gone. What they had sent back is saved."""


def suggest(given: str, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid spelling or, where none is near, all of them."""
    names = list(valid)
    near = difflib.get_close_matches(given.lower(), names, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(names)}."
