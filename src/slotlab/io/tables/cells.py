"""The long form, to which every layout is brought: the text of the known columns, with a row for each item."""

import copy
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.io.tables.advice import Option, Refusal
from slotlab.io.tables.coding import Coding
from slotlab.io.tables.columns import HEADERS, ROLES, Columns
from slotlab.io.tables.labels import folded
from slotlab.io.tables.sheet import Sheet
from slotlab.io.tables.text import each, is_blank, numbers

__all__ = ["HEADERS", "Cells"]
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+")


class Cells:
    """A row for each of the table's, until `spread` gives one for each item.

    Attributes:
        sheet: the table, with all its columns.
        places: in the sheet, of the columns of each role.
        text: for each role, a cell for each row. Of a role with several columns it is the last one's.
        origin: each row's place in the sheet.
        spread_out: whether the sheet has a row a trial.
        surplus: the responses past the end of a list, if there are any.
        asked: for each row, if only some items were probed.
        cleared: the rows whose response was a missing code.
        ordered: whether positions are those in which the items were shown.
    """

    def __init__(
        self, table: Sheet | pd.DataFrame, required: Sequence[str], renamed: Columns | Mapping[str, str]
    ) -> None:
        self.sheet = sheet = table if isinstance(table, Sheet) else Sheet.of(table)
        self.columns = columns = renamed if isinstance(renamed, Columns) else Columns(renamed)
        columns.require(required, sheet)
        if not len(sheet):
            raise InputError("it has no rows of data. Give a row for each trial or item.")
        self.places = {
            name: places
            for name in ROLES
            if (places := columns.places(name, sheet))
            and (name in required or name in columns.given or any(sheet.texts(places).ravel()))
        }
        self.text = {name: sheet.text(places[-1]) for name, places in self.places.items()}
        self.origin, self.spread_out, self.ordered = np.arange(len(sheet)), False, True
        self.surplus: Cells | None = None
        self.cleared: np.ndarray | bool = False
        self.asked: np.ndarray | None = None
        self._item = np.zeros(len(sheet), int)
        self._parsed: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.text

    def __len__(self) -> int:
        return len(self.origin)

    @property
    def headers(self) -> dict[str, str]:
        """The user's header for each role."""
        own = {name: ",".join(self.sheet.headers[place] for place in places) for name, places in self.places.items()}
        return {name: name for name in self.text} | own

    def ignore(self, name: str) -> None:
        self.places.pop(name, None)
        self.text.pop(name, None)

    def spread(self, wanted: np.ndarray, items: Mapping[str, np.ndarray]) -> "Cells":
        """A row for each (row, position) that is `wanted`. `items` have that shape, and other columns are repeated."""
        long = copy.copy(self)
        long.origin, long._item = np.nonzero(wanted)
        long.text = {name: text[long.origin] for name, text in self.text.items() if name not in items}
        long.text |= {name: own[wanted] for name, own in items.items()}
        long.text["position"] = np.array([str(i + 1) for i in range(wanted.shape[1])], object)[long._item]
        long.spread_out, long._parsed = True, {}
        return long

    def row(self, index: int) -> str:
        return self.sheet.row(self.origin[index])

    def refuse(self, wrong: np.ndarray | pd.Series, name: str, problem: str, *options: Option) -> None:
        """Raise an InputError that names the first row marked `wrong`, if there is one."""
        if not (wrong := np.asarray(wrong)).any():
            return
        i, where = int(wrong.argmax()), ""
        if self.spread_out and name in ("stimulus", "response", "onset") and (places := self.places.get(name)):
            # A probed item has been moved among the others, so the cell is looked for.
            places = places + self.places.get("nontarget", []) * (name == "stimulus")
            row = [self.sheet.text(place)[self.origin[i]] for place in places]
            holders = [k for k in (self._item[i], *range(len(row))) if k < len(row) and row[k] == self.text[name][i]]
            where = f" in column {self.sheet.headers[places[holders[0] if holders else 0]]}"
        raise Refusal(f"{self.row(i)} has {name} = {self.text[name][i][:60]!r}{where}. {problem}", *options)

    def blank(self, name: str) -> np.ndarray:
        blank = np.isnan(self.parsed(name))
        blank[blank] = each(is_blank, self.text[name][blank], bool)
        return blank

    def parsed(self, name: str) -> np.ndarray:
        """A column of numbers with decimal points or commas, and NaN where a cell holds none."""
        if name not in self._parsed or self._parsed[name][0] is not self.text[name]:
            self._parsed[name] = self.text[name], numbers(self.text[name])
        return self._parsed[name][1]

    def clear(self, name: str, coding: Coding) -> int:
        """Empty the cells that hold a missing code, and count them."""
        if not coding.missing:
            return 0
        self.cleared = coded = each(coding.coded(), self.text[name], bool)
        self.text[name] = np.where(coded, "", self.text[name])
        return int(coded.sum())

    def numbers(self, name: str, *, blanks: bool = False) -> np.ndarray:
        """A column that has a number in every row. With `blanks`, empty cells are NaN."""
        values = self.parsed(name)
        wrong = ~np.isfinite(values) & ~(self.blank(name) & blanks)
        hint, options = "Give a number, or leave the cell empty." if blanks else "Give a number in every row.", []
        if name == "response" and wrong.any():
            hint += " If it means no response, name it with --missing."
            options = [("missing", word) for word in set(self.text[name][wrong])]
        self.refuse(wrong, name, hint, *options * (len(options) == 1 and options[0][1].isalpha()))
        return values

    def whole_numbers(self, name: str, *, blanks: bool = False) -> np.ndarray:
        self._ungroup(name)
        values = self.numbers(name, blanks=blanks)
        self.refuse(values % 1 > 0, name, "Give a whole number.")
        return values

    def times(self, name: str) -> np.ndarray:
        """Like `parsed`. Among hundreds, 1.234 is a number of milliseconds, and among ones of seconds."""
        values = self.parsed(name)
        if (values >= 100).any():
            self._ungroup(name)
        return self.parsed(name)

    def labels(self, name: str) -> np.ndarray:
        """A column of names: numbers if all are, so that 2 sorts before 10, and else text, each in one case."""
        self.refuse(self.text[name] == "", name, "Fill it in on every row.")
        self._ungroup(name)
        values = self.parsed(name)
        if (np.abs(values) < 2**53).all() and not (values % 1).any():
            return values.astype(np.int64)
        which, distinct = pd.factorize(self.text[name])
        self.refuse(np.array([len(label) > 200 for label in distinct])[which], name, "A name has 200 letters at most.")
        spellings = {folded(label): label for label in sorted(distinct, reverse=True)}
        return np.array([spellings[folded(label)] for label in distinct])[which]

    def _ungroup(self, name: str) -> None:
        """Among plain whole numbers, 1,000 or 1.000 is a thousand."""
        others = [text for text in pd.unique(self.text[name]) if not is_blank(text)]
        grouped = [text for text in others if len(text) > 3 or not text.lstrip("-").isdecimal()]
        if 0 < len(grouped) < len(others) and all(map(_GROUPED.fullmatch, grouped)):
            self.text[name] = each(lambda text: re.sub(r"[.,'\s]", "", text), self.text[name])
