"""The cells of a user's table, from a file as people save it or from a DataFrame."""

import csv
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError, suggest
from slotlab.io.tables.labels import folded

COLUMNS = ("trial", "position", "stimulus", "response", "subject", "length", "onset", "go")
_SUBJECTS = ("subject", "participant", "subj", "sub", "observer", "animal", "monkey")
# The headers under which each column is looked for; the first that a table has is taken.
HEADERS: dict[str, tuple[str, ...]] = {name: (name,) for name in COLUMNS} | {
    "subject": tuple(word + end for word in _SUBJECTS for end in ("", "_id", " id", "id"))
}
MAX_BYTES = 200_000_000
_HEADER_WITHIN = 100  # lines
_BLANK = ("", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "-")
_GROUPED = r"\d{1,3}(?:[.,'\s]\d{3})+"


class Cells:
    """The text of the known columns. Its index is the row number that the user's spreadsheet shows.

    Attributes:
        headers: the user's header for each of them.
        all_headers: those of the whole table.
    """

    def __init__(self, table: Path | pd.DataFrame, required: Sequence[str], renamed: Mapping[str, str]) -> None:
        for name in renamed.keys() - set(COLUMNS):
            raise InputError(f"--column {name}=... names no column that slotlab reads. {suggest(name, COLUMNS)}")
        claimed = {_plain(theirs) for theirs in renamed.values()}
        self._wanted = {
            name: [_plain(renamed[name])] if name in renamed else [h for h in HEADERS[name] if h not in claimed]
            for name in COLUMNS
            if name in required or _plain(renamed.get(name, name))
        }
        self._required = [*required, *(name for name in renamed if name in self._wanted)]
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

    def blank(self, name: str) -> np.ndarray:
        return _each_distinct(self.text[name], lambda own: own.str.lower().isin(_BLANK)).to_numpy(bool)

    def parsed(self, name: str) -> np.ndarray:
        """A column of numbers with decimal points or commas, and NaN where a cell holds none."""
        return self._parse(self.text[name])

    def clear(self, name: str, codes: Sequence[str]) -> int:
        """Empty the cells that hold one of the codes, as a number or as text in lower case, and count them."""
        if not codes:
            return 0
        as_text = _each_distinct(self.text[name], lambda own: own.str.lower().isin(codes)).to_numpy(bool)
        coded = (as_text | np.isin(self.parsed(name), self._parse(pd.Series(codes)))) & ~self.blank(name)
        self.text = self.text.assign(**{name: self.text[name].mask(coded, "")})
        return int(coded.sum())

    def numbers(self, name: str, *, blanks: bool = False) -> np.ndarray:
        """A column that has a number in every row. With `blanks`, empty cells are NaN."""
        values = self.parsed(name)
        hint = "Give a number, or leave the cell empty." if blanks else "Give a number in every row."
        if name == "response":
            hint += " If it means no response, name it with --missing."
        self.refuse(~np.isfinite(values) & ~(self.blank(name) & blanks), name, hint)
        return values

    def whole_numbers(self, name: str, *, blanks: bool = False) -> np.ndarray:
        self._ungroup(name)
        values = self.numbers(name, blanks=blanks)
        self.refuse(values % 1 > 0, name, "Give a whole number.")
        return values

    def labels(self, name: str) -> np.ndarray:
        """A column of names: numbers if all are, so that 2 sorts before 10, and else text, each in one case."""
        self.refuse(self.text[name] == "", name, "Fill it in on every row.")
        self._ungroup(name)
        values = self.parsed(name)
        if (np.abs(values) < 2**53).all() and not (values % 1).any():
            return values.astype(np.int64)
        return _each_distinct(self.text[name], _one_spelling).to_numpy(str)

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
        found = {name: header for name, wanted in self._wanted.items() for header in wanted[::-1] if header in plain}
        for name in self._required:
            if name not in found:
                shown = ", ".join(repr(header) for header in headers[:15]) or "nothing"
                raise InputError(
                    f"it has no column {(self._wanted[name] or [name])[0]!r}; its header has {shown}. "
                    f"Rename a column, or add --column {name}=YOURS."
                )
        for header in found.values():
            if plain.count(header) > 1:
                raise InputError(f"it has two columns named {header!r}. Rename or remove one.")
        places = {name: plain.index(header) for name, header in found.items()}
        self.all_headers = [header.strip() for header in headers]
        self.headers = {name: self.all_headers[place] for name, place in places.items()}
        return places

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
            known = {header for wanted in self._wanted.values() for header in wanted}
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


def _one_spelling(labels: pd.Series) -> pd.Series:
    spellings = {folded(label): label for label in sorted(labels, reverse=True)}
    return labels.map(lambda label: spellings[folded(label)])


def _each_distinct(column: pd.Series, function: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`function(column)`, computed once for each distinct value."""
    codes, distinct = pd.factorize(column)
    return function(pd.Series(distinct)).iloc[codes].set_axis(column.index)
