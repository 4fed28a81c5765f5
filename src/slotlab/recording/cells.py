"""The cells of a user's table, from a file as people save it or from a DataFrame."""

import csv
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from slotlab.errors import InputError, suggest

COLUMNS = ("trial", "position", "stimulus", "response", "subject", "onset", "go")
MAX_BYTES = 200_000_000
_HEADER_WITHIN = 100  # lines
_BLANK = ("", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "-")
_GROUPED = r"\d{1,3}(?:[.,'\s]\d{3})+"


class Cells:
    """The text of the known columns. Its index is the row number that the user's spreadsheet shows."""

    def __init__(self, table: Path | pd.DataFrame, required: Sequence[str], renamed: Mapping[str, str]) -> None:
        for name in renamed.keys() - set(COLUMNS):
            raise InputError(f"--column {name}=... names no column that slotlab reads. {suggest(name, COLUMNS)}")
        claimed = {_plain(theirs) for theirs in renamed.values()}
        self._headers = {
            name: _plain(renamed.get(name, name)) for name in COLUMNS if name in renamed or name not in claimed
        }
        self._required = [*required, *renamed]
        if isinstance(table, pd.DataFrame):
            places = self._places([str(header) for header in table.columns])
            text = table.iloc[:, list(places.values())].astype("string").fillna("").set_axis(list(places), axis=1)
            text = text.set_axis(np.arange(1, len(table) + 1))
        else:
            text = self._read(table)
        text = pd.DataFrame({name: _each_distinct(text[name], lambda own: own.str.strip()) for name in text})
        filled = text != ""
        self.text = text.loc[filled.any(axis=1), filled.any() | text.columns.isin(self._required)]
        if self.text.empty:
            raise InputError("it has no rows of data. Give a row for each item of each trial.")

    def __contains__(self, name: str) -> bool:
        return name in self.text

    def refuse(self, wrong: np.ndarray | pd.Series, name: str, problem: str) -> None:
        """Raise an InputError that names the first row marked `wrong`, if there is one."""
        if (wrong := np.asarray(wrong)).any():
            row = self.text.index[wrong.argmax()]
            raise InputError(f"row {row} has {name} = {self.text[name][row]!r}. {problem}")

    def numbers(self, name: str, *, blanks: bool = False) -> np.ndarray:
        """A column of numbers with decimal points or commas. With `blanks`, empty cells are NaN."""
        values = self._parse(self.text[name])
        blank = _each_distinct(self.text[name], lambda own: own.str.lower().isin(_BLANK)).to_numpy(bool)
        hint = "Give a number, or leave the cell empty." if blanks else "Give a number in every row."
        self.refuse(~np.isfinite(values) & ~(blank & blanks), name, hint)
        return values

    def whole_numbers(self, name: str, *, blanks: bool = False) -> np.ndarray:
        self._ungroup(name)
        values = self.numbers(name, blanks=blanks)
        self.refuse(values % 1 > 0, name, "Give a whole number.")
        return values

    def labels(self, name: str) -> np.ndarray:
        """A column of names: numbers if all are, so that 2 sorts before 10, and else text in lower case."""
        self.refuse(self.text[name] == "", name, "Fill it in on every row.")
        self._ungroup(name)
        values = self._parse(self.text[name])
        if (np.abs(values) < 2**53).all() and not (values % 1).any():
            return values.astype(np.int64)
        return _each_distinct(self.text[name], lambda own: own.str.normalize("NFC").str.casefold()).to_numpy(str)

    def _ungroup(self, name: str) -> None:
        """Among plain whole numbers, 1,000 or 1.000 is a thousand."""
        distinct = pd.Series(self.text[name].unique())
        if (
            distinct.str.fullmatch(r"\d{1,3}").any() and distinct.str.fullmatch(_GROUPED).any()
        ) and distinct.str.fullmatch(rf"\d{{0,3}}|{_GROUPED}").all():
            self.text = self.text.assign(**{name: self.text[name].str.replace(r"\D", "", regex=True)})

    @staticmethod
    def _parse(column: pd.Series) -> np.ndarray:
        def parse(text: pd.Series) -> pd.Series:
            return pd.to_numeric(text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-"), errors="coerce")

        return _each_distinct(column, parse).to_numpy(float, na_value=np.nan)

    def _places(self, headers: list[str]) -> dict[str, int]:
        plain = [_plain(header) for header in headers]
        for name in self._required:
            if self._headers.get(name) not in plain:
                found = ", ".join(repr(header) for header in headers[:15]) or "nothing"
                raise InputError(
                    f"it has no column {self._headers.get(name, name)!r}; its header has {found}. "
                    f"Rename a column, or add --column {name}=YOURS."
                )
        for header in self._headers.values():
            if plain.count(header) > 1:
                raise InputError(f"it has two columns named {header!r}. Rename or remove one.")
        return {name: plain.index(header) for name, header in self._headers.items() if header in plain}

    def _read(self, path: Path) -> pd.DataFrame:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"it is larger than the limit of {MAX_BYTES // 10**6} MB. Remove other columns, or split it."
            )
        content = path.read_text(encoding="utf-8-sig", errors="backslashreplace")
        if "\0" in content:
            raise InputError("it is not UTF-8 text. Save it as CSV (UTF-8).")

        # The header is the line, and the delimiter the one, that gives the most known column names.
        lines = list(itertools.islice(io.StringIO(content), _HEADER_WITHIN)) or [""]
        try:
            splits = [(i, d, next(_rows([line], d, strict=False), [])) for i, line in enumerate(lines) for d in ",;\t"]
            known = set(self._headers.values())
            skip, delimiter, headers = max(
                splits, key=lambda s: (len(known & set(map(_plain, s[2]))), -s[0], len(s[2]))
            )
            places, width = self._places(headers), len(headers)
            rows = []
            for number, row in enumerate(
                _rows(itertools.islice(io.StringIO(content), skip + 1, None), delimiter), skip + 2
            ):
                if len(row) > width and "".join(row[width:]).strip():
                    raise InputError(
                        f"row {number} has {len(row)} cells and the header {width}. If those are decimal commas "
                        "between commas, save the table with semicolons."
                    )
                rows.append([row[i] if i < len(row) else "" for i in places.values()])
        except csv.Error as error:
            raise InputError(f"it is not a well-formed table ({error}). Look for a stray quotation mark.") from None
        return pd.DataFrame(rows, np.arange(len(rows)) + skip + 2, list(places), "string")


def _rows(lines: Iterable[str], delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _plain(header: str) -> str:
    return header.strip().casefold()


def _each_distinct(column: pd.Series, function: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`function(column)`, computed once for each distinct value."""
    codes, distinct = pd.factorize(column)
    return function(pd.Series(distinct)).iloc[codes].set_axis(column.index)
