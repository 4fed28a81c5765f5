"""Refusals that know the options which would settle them, and the words of messages."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from slotlab.core.errors import InputError

Option = tuple[str, str]  # such as ("column", "trial=block,trial")
_MOST_LISTED = 30


class Refusal(InputError):
    """Why a table is not read. `options`, if there are any, are the likeliest remedy."""

    def __init__(self, message: str, *options: Option) -> None:
        super().__init__(message)
        self.options = options


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Begin the message of any InputError with the name of what was being read."""
    try:
        yield
    except InputError as error:
        raise Refusal(f"{source}: {error}", *getattr(error, "options", ())) from None


def typed(*options: Option) -> str:
    """As they are written on the command line."""
    return " ".join(f"--{name} {shlex.quote(value)}" for name, value in options)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = _MOST_LISTED) -> str:
    words = list(items)
    shown = ", ".join(" ".join(str(word).split()) for word in words[:most])
    return shown + (f" and {len(words) - most:,} more" if len(words) > most else "")
