"""Tasks and analyses by name, as "module:name". slotlab's own are found like anyone's."""

import importlib
import sys
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from slotlab.core.errors import InputError

IMPORTING = ContextVar("IMPORTING", default="")  # the module that `find` is running


def look_for_modules_in(folder: Path) -> None:
    """Let a user's module lie in `folder`. It is searched last, so that it hides no installed package."""
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))


def find(name: str, key: str) -> Any:
    """What `name` stands for. `key` is the setting that gave it."""
    module, _, attribute = name.partition(":")
    if module.partition(".")[0] != "slotlab":
        look_for_modules_in(Path.cwd())
    token = IMPORTING.set(module)
    try:
        return getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise InputError(
            f"{key} = {name!r} cannot be imported ({type(error).__name__}: {error}). "
            "Name it as module:name, with the module installed, beside the study file or in the working directory."
        ) from error
    finally:
        IMPORTING.reset(token)
