"""A user's table as it was saved, whatever the kind of file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.io.tables.text import as_texts

MAX_BYTES = 200_000_000  # of all files together, and of each when it is unpacked
MAX_CELLS = 50_000_000
FILE = "file"  # stands for a column with the name of each row's file or sheet


@dataclass(eq=False)
class Sheet:
    """Rows of cells under their headers.

    Attributes:
        headers: without a header, the columns' numbers from 1.
        body: its columns are numbered from 0, and its index is the row number that the user's spreadsheet shows.
        files: the name of each row's file or sheet, if there are several.
        notes: how it was read, in sentences.
        left: what was left out, likewise.
    """

    headers: list[str]
    body: pd.DataFrame
    files: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    _texts: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Sheet":
        body = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(np.arange(len(frame)) + 1)
        return cls([str(header).strip() for header in frame.columns], body)

    def __len__(self) -> int:
        return len(self.body)

    @property
    def width(self) -> int:
        """The number of the user's own columns. That of the files' names comes after them."""
        return len(self.headers) - (self.files is not None)

    @property
    def headed(self) -> bool:
        return not all(header.isdecimal() for header in self.headers[: self.width])

    def text(self, place: int) -> np.ndarray:
        if place not in self._texts:
            self._texts[place] = as_texts(self.body[place].to_numpy())
        return self._texts[place]

    def texts(self, places: Sequence[int]) -> np.ndarray:
        """(row, place)"""
        return np.stack([self.text(place) for place in places], axis=1)

    def holds_numbers(self, place: int) -> bool:
        """Whether the file keeps some of a column as numbers, and not as the text that was typed."""
        return pd.api.types.infer_dtype(self.body[place]) != "string"

    def only(self, kept: np.ndarray) -> "Sheet":
        if kept.all():
            return self
        texts = {place: text[kept] for place, text in self._texts.items()}
        return replace(self, body=self.body[kept], files=None if self.files is None else self.files[kept], _texts=texts)

    def row(self, index: int) -> str:
        """Such as "row 5", or "row 5 of ann"."""
        return f"row {self.body.index[index]}" + ("" if self.files is None else f" of {self.files[index]}")

    def rows(self, one: int, other: int) -> str:
        if self.files is None:
            return f"rows {self.body.index[one]} and {self.body.index[other]}"
        return f"{self.row(one)} and {self.row(other)}"


def limit_bytes(size: int, verb: str = "it is") -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{verb} larger than the limit of {MAX_BYTES // 10**6} MB. Remove what is not needed, or split it."
        )


def limit_cells(rows: int, columns: int, limit: int | None = None) -> None:
    if rows * columns > (limit := limit or MAX_CELLS):
        raise InputError(
            f"it spans {rows:,} rows and {columns:,} columns, and the limit is {limit:,} cells. "
            "Remove stray cells and other columns, or split it."
        )
