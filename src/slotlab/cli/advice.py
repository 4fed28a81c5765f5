"""Reading a user's table and, if it is refused, finding the command that would read it."""

import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import slotlab
from slotlab.core.errors import InputError

if TYPE_CHECKING:
    from slotlab.core.recording import Recording

Options = list[tuple[str, str]]
_MOST_TRIES = 8


def read_or_advise(tables: list[Path], reading: dict[str, Any], context: typer.Context) -> "list[Recording]":
    """`reading` has the value of each option. A remedy is tried and shown, but never taken without the user."""
    try:
        return _read(tables, reading, [])
    except InputError as error:
        added, rest = _follow(error, tables, reading)
        if not added:
            raise
        command = shlex.join([*_as_typed(context), *(word for name, value in added for word in (f"--{name}", value))])
        if rest:
            raise InputError(f"{error}\nWith\n  {command}\nthis is still open: {rest}") from None
        raise InputError(f"{error}\nIf that is what the table means, this reads it:\n  {command}") from None


def _read(tables: list[Path], reading: dict[str, Any], added: Options) -> "list[Recording]":
    options = dict(reading)
    for name, value in added:
        options[name] = value if name in ("unit", "intervals", "backward") else [*(options[name] or ()), value]
    columns = dict(pair.split("=", 1) for pair in options.pop("column") or ())
    from slotlab.io.spikes.nwb import are_nwb

    timing = {name: own for name in ("intervals", "bin", "window") if (own := options.pop(name)) is not None}
    if are_nwb(tables):
        given = {
            name.replace("bin", "bin_width"): own for name, own in (options | timing).items() if own not in (None, [])
        }
        return slotlab.read_nwb(tables, columns=columns, **given)
    for name in timing.keys() - {"bin"} if options["activity"] else timing:
        raise InputError(f"--{name} describes the spikes of an NWB file. Give one as --trials, or leave it out.")
    return slotlab.read_trials(tables, columns=columns, bin_width=timing.get("bin"), **options)


def _follow(error: InputError, tables: list[Path], reading: dict[str, Any]) -> tuple[Options, InputError | None]:
    """The options that one refusal after another names, and the refusal that is left."""
    added: Options = []
    logging.disable(logging.WARNING)
    try:
        for _ in range(_MOST_TRIES):
            if not (new := [option for option in getattr(error, "options", ()) if option not in added]):
                break
            added += new
            try:
                _read(tables, reading, added)
                return added, None
            except InputError as another:
                error = another
        return added, error
    finally:
        logging.disable(logging.NOTSET)


def _as_typed(context: typer.Context) -> list[str]:
    words = ["slotlab", "analyze"]
    for parameter in context.command.params:
        given = context.params[parameter.name or ""]
        for value in given if isinstance(given, list | tuple) else [] if given is None else [given]:
            words += [parameter.opts[-1]] * parameter.opts[0].startswith("-") + [str(value)]
    return words
