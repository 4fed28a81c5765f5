"""Which trial each row of a table belongs to."""

import difflib
import re

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.core.events import MAX_LENGTH
from slotlab.io.tables.advice import Refusal, typed
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.keys import name_subjects, remedy, trial_key
from slotlab.io.tables.labels import folded, natural, ranks

_BETWEEN_PEOPLE = re.compile(r"(.*[ _.-]|age)?(group|grp|cohort|population|diagnosis|genotype|sex|gender)")


class TableTrials:
    """A table's trials, numbered in their sorted order: by subject first, if trials' labels repeat between them.

    Attributes:
        labels: each trial's `trial`, and its `subject` if the table has one.
        key: each trial's label in each column of its key, with `trial` last.
        of_row: each row's trial.
        order: the rows, by trial and then by position.
        first_rows: each trial's first.
    """

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        name_subjects(cells)
        key = trial_key(cells)
        given = {"subject": cells.labels("subject")} if "subject" in cells else {}
        given["trial"] = _one_label(key)
        frame = pd.DataFrame({name: ranks(labels) for name, labels in given.items()})
        self.repeated = len(frame.drop_duplicates()) > frame.trial.nunique()
        self.of_row = frame.groupby(list(frame) if self.repeated else "trial").ngroup().to_numpy()
        self.lengths = np.bincount(self.of_row)
        self.position = cells.whole_numbers("position")
        if np.bincount(self.of_row, self.position == 0).all():
            self.position = self.position + 1
            cells.sheet.notes.append("Positions: counted from 0 in every trial, and from 1 in the results.")
        cells.refuse(self.position < 1, "position", "Positions count from 1.")
        cells.refuse(self.position > MAX_LENGTH, "position", f"The limit is {MAX_LENGTH} items a trial.")
        self.order = np.lexsort((self.position, self.of_row))
        self._first = np.cumsum(self.lengths) - self.lengths  # in `order`
        self.first_rows = self.order[self._first]
        self.labels = {name: labels[self.first_rows] for name, labels in given.items()}
        self.key = {word: labels[self.first_rows] for word, labels in key.items()}
        self.subjects = self.labels.get("subject")
        self._check_spellings()
        self._check_positions()
        if "length" in cells:
            self._check_lengths()

    def __len__(self) -> int:
        return len(self.lengths)

    def name(self, trial: int) -> str:
        parts = ({} if self.subjects is None else {"subject": self.subjects}) | self.key
        return " of ".join(f"{name} {labels[trial]}" for name, labels in reversed(parts.items()))

    def condition(self, name: str) -> np.ndarray:
        """Each trial's value in a column of --by."""
        cells = self.cells
        (place,) = cells.places[name] = cells.columns.places(name, cells.sheet)
        cells.text[name] = cells.sheet.text(place)[cells.origin]
        values = cells.labels(name)
        if values.dtype.kind == "U" and np.isfinite(cells.parsed(name)).all():
            values = cells.parsed(name)
        own = values[self.first_rows]
        cells.refuse(
            values != own[self.of_row], name, "Another row of that trial differs. --by takes one value a trial."
        )
        if _BETWEEN_PEOPLE.fullmatch(folded(name)) and (levels := self.levels(own)).max() > 1:
            option = "column", f"subject={name},{cells.headers['subject']}"
            raise Refusal(
                f"subject {levels.idxmax()} is in more than one {name}. If subjects are numbered afresh in each, add "
                f"{typed(option)}. If they are the same people, give {typed(('column', f'level={name}'))} --by level.",
                option,
            )
        return own

    def levels(self, condition: np.ndarray) -> "pd.Series[int]":
        """How many of a condition's values each subject has."""
        return pd.Series(condition).groupby(self.subjects).nunique() if self.subjects is not None else pd.Series([0])

    def rows(self, trials: np.ndarray) -> np.ndarray:
        """(trial, position), for trials of one length."""
        return self.order[self._first[trials, None] + np.arange(self.lengths[trials[0]])]

    def _own_rows(self, trial: int) -> np.ndarray:
        return self.rows(np.array([trial]))[0]

    def _spelling(self, trial: int) -> str:
        row = self.first_rows[trial]
        return f"{self.cells.text['subject'][row]!r} ({self.cells.row(row)})"

    def _check_spellings(self) -> None:
        if self.subjects is None or self.subjects.dtype.kind != "U":
            return
        seen: dict[object, int] = {}
        for name, trial in zip(*np.unique(self.subjects, return_index=True)):
            if (other := seen.setdefault(natural(name), trial)) != trial:
                raise InputError(
                    f"it has the subjects {self._spelling(other)} and {self._spelling(trial)}. "
                    "Spell them alike if they are one subject, and else rename one."
                )

    def _check_positions(self) -> None:
        found = self.position[self.order]
        due = np.arange(len(self.order)) - np.repeat(self._first, self.lengths) + 1
        if (wrong := np.flatnonzero(found != due)).size:
            i = wrong[0]
            trial, rows = self.of_row[self.order[i]], self.order[[i - 1, i]]
            if found[i] > due[i]:
                raise InputError(
                    f"{self.name(trial)} has no position {due[i]}. "
                    f"{self._other_spelling(trial) or 'Add'} its row, with an empty response if need be."
                )
            cells, (hint, options) = self.cells, remedy(self.cells, *rows)
            twice = "comes twice" if cells.spread_out else f"has position {found[i]:g} twice"
            raise Refusal(f"{self.name(trial)} {twice}, in {cells.sheet.rows(*cells.origin[rows])}. {hint}", *options)

    def _check_lengths(self) -> None:
        wrong = (self.cells.parsed("length") != self.lengths[self.of_row]) & ~self.cells.blank("length")
        trial = self.of_row[wrong.argmax()]
        if wrong.any():
            hint = f"{self._other_spelling(trial) or 'Add'} a row for each item, with an empty response if need be."
            if self.cells.spread_out:
                hint = "If its list has lost a leading 0, or has items of several digits, put spaces between items."
            self.cells.refuse(
                wrong,
                "length",
                f"But {self.name(trial)} ends at position {self.lengths[trial]}. {hint} "
                "If the column means something else, leave it out with --column length=",
            )

    def _other_spelling(self, trial: int) -> str | None:
        """The start of a remedy, if another subject has the rest of this trial."""
        if self.subjects is None:
            return None
        own = self.position[self._own_rows(trial)]
        others = {
            folded(self.subjects[other]): other
            for other in np.flatnonzero(self.labels["trial"] == self.labels["trial"][trial]).tolist()
            if not np.isin(self.position[self._own_rows(other)], own).any()
        }
        for nearest in difflib.get_close_matches(folded(self.subjects[trial]), others, n=1, cutoff=0):
            return (
                f"If {self._spelling(trial)} and {self._spelling(others[nearest])} are one subject, "
                "spell them alike. Otherwise add"
            )
        return None


def _one_label(key: dict[str, np.ndarray]) -> np.ndarray:
    """For a key of several columns: its place in their sorted order, as a number if all are numbers."""
    if len(key) == 1:
        return key["trial"]
    frame = pd.DataFrame({word: ranks(labels) for word, labels in key.items()})
    numbers = frame.groupby(list(frame)).ngroup().to_numpy() + 1
    if all(labels.dtype.kind != "U" for labels in key.values()):
        return numbers
    first = np.unique(numbers, return_index=True)[1]
    names = np.array([", ".join(map(str, own)) for own in zip(*(labels[first] for labels in key.values()))])
    return names[numbers - 1]
