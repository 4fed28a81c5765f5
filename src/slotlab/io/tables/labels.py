"""The names of subjects and trials: when two are the same, and how they sort."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def folded(label: object) -> str:
    """What is left of a label without its letter case."""
    return unicodedata.normalize("NFKC", str(label)).casefold()


def natural(label: str) -> tuple[Any, ...]:
    """A key that puts S2 before S10, and is the same for S1, s01 and S_1."""
    runs = re.findall(r"\d+|[^\d\s._-]+", folded(label))
    return tuple((0, len(run.lstrip("0")), run.lstrip("0")) if run.isdecimal() else (1, 0, run) for run in runs)


def _unaccented(label: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFD", folded(label)) if not unicodedata.combining(char))


def ranks(labels: np.ndarray) -> np.ndarray:
    """Each label's place among the distinct ones, in the order in which a person would count them."""
    which, distinct = pd.factorize(labels, sort=True)
    if labels.dtype.kind != "U":
        return which
    return np.argsort(sorted(range(len(distinct)), key=lambda i: natural(distinct[i])))[which]


def disputed_order(labels: np.ndarray) -> tuple[str, str] | None:
    """Two labels that Python, a spreadsheet and a person would not all sort alike, if there are any."""
    if labels.dtype.kind == "U":
        names: list[str] = np.unique(labels).tolist()
        keys: tuple[Callable[[str], Any], ...] = (folded, _unaccented, natural)
        for key in keys:
            for one, other in zip(names, sorted(names, key=key)):
                if one != other:
                    return one, other
    return None
