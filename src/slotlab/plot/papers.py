"""The papers' figures, for `sl.plot` alone. They are found by name, since nothing general imports a paper."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    return getattr(importlib.import_module("slotlab.papers.figures"), name)
