"""The columns that tell one trial from another."""

import itertools
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from slotlab.io.tables.advice import Option, listed
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.columns import plain
from slotlab.io.tables.text import each

_PART = re.compile(r"(session|sess|sitting|day|block|run).?(n|nr|no|num|number|id)?")
_PERSON = re.compile(r"id|pid|pp|ppt|vp|name|person|(sub|part|prolific|worker).*")
_MOST_TRIED = 12  # columns


def name_subjects(cells: Cells) -> None:
    """Join a subject's several columns; or, where there is none and there are several files, take the file's name."""
    sheet = cells.sheet
    if len(places := cells.places.get("subject", ())) > 1:
        cells.text["subject"] = np.array([" ".join(row) for row in sheet.texts(places)], object)[cells.origin]
    elif "subject" not in cells and sheet.files is not None and "subject" not in cells.columns.given:
        cells.text["subject"], cells.places["subject"] = sheet.files[cells.origin], [sheet.width]


def trial_key(cells: Cells) -> dict[str, np.ndarray]:
    """Each row's label in each column of the key, by the word for it, with `trial` last.

    Conditions, sessions and blocks join the key as far as trials' numbers start again in them.
    """
    if "trial" not in cells:
        cells.text["trial"] = each(str, cells.origin + 1)
        return {"trial": cells.origin + 1}
    sheet = cells.sheet
    if _clashes(cells, ()):
        conditions = [place for name in cells.columns.by for place in cells.columns.places(name, sheet)]
        parts = [place for place in _spare(cells) if _PART.fullmatch(plain(sheet.headers[place]))]
        # A file's name is not among them: the same trial in two files is as often a mistake as a second session.
        candidates = list(dict.fromkeys(parts + conditions))
        cells.places["trial"] = [*_fewest(cells, candidates, 3), *cells.places["trial"]]
    key = {}
    for place in cells.places["trial"][:-1]:
        word = sheet.headers[place] if sheet.headed else f"column {place + 1} ="
        word = f"{word} =" if word in cells else word
        cells.text[word] = sheet.text(place)[cells.origin]
        key[word] = cells.labels(word)
        del cells.text[word]
    return key | {"trial": cells.labels("trial")}


def remedy(cells: Cells, one: int, other: int) -> tuple[str, list[Option]]:
    """For two rows with the same subject, trial and position."""
    sheet, trial = cells.sheet, cells.headers["trial"]
    if sheet.files is not None and sheet.files[cells.origin[one]] != sheet.files[cells.origin[other]]:
        return (
            f"If the files are sessions of one person, add --column trial=file,{trial}. "
            "If they are two people, add --column subject=file. If one is a copy, leave it out."
        ), []
    spare = {place: len(pd.unique(sheet.text(place))) for place in _spare(cells)}
    differing = [i for i in spare if sheet.text(i)[cells.origin[one]] != sheet.text(i)[cells.origin[other]]]
    # A key's columns stay the same over long runs of rows; a measurement would tell any two apart.
    steady = [i for i in spare if 1 < spare[i] <= (sheet.text(i)[1:] != sheet.text(i)[:-1]).sum() + 1 <= len(sheet) / 2]
    found = _fewest(cells, sorted(steady, key=spare.__getitem__)[:_MOST_TRIED], 2) if differing else ()
    people = [i for i in found if "subject" not in cells and _PERSON.fullmatch(plain(sheet.headers[i]))][:1]
    options = [("column", f"subject={sheet.headers[place]}") for place in people]
    if rest := [sheet.headers[place] for place in found if place not in people]:
        options.append(("column", f"trial={','.join(rest)},{trial}"))
    if options:
        named = " ".join(f"--column {value}" for _, value in options)
        return f"They are told apart by {listed(sheet.headers[place] for place in found)}: add {named}", options
    hint = "Remove one, or name all the columns that tell trials apart, as in --column trial=block,trial."
    if cells.spread_out:
        hint += " If each row is an item, add --column position=YOURS; if each is a trial, --column trial="
    return hint, []


def _spare(cells: Cells) -> list[int]:
    used = {place for places in cells.places.values() for place in places}
    return [place for place in range(cells.sheet.width) if place not in used and cells.sheet.headers[place]]


def _clashes(cells: Cells, extra: Iterable[int]) -> bool:
    names = ("subject", "trial") if cells.spread_out else ("subject", "trial", "position")
    places = [*(place for name in names for place in cells.places.get(name, ())), *extra]
    frame = pd.DataFrame({place: pd.factorize(cells.sheet.text(place))[0] for place in places})
    return bool(frame.duplicated().any())


def _fewest(cells: Cells, candidates: list[int], most: int) -> tuple[int, ...]:
    """The fewest of these columns that leave no two rows alike."""
    if _clashes(cells, candidates):
        return ()
    choices = (own for count in range(1, most + 1) for own in itertools.combinations(candidates, count))
    return next((tuple(sorted(own)) for own in choices if not _clashes(cells, own)), ())
