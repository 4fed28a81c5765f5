"""Which rows of a table are trials, and which are instructions, breaks or practice."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError
from slotlab.io.tables.advice import Refusal, counted, listed, typed
from slotlab.io.tables.coding import NO_CODE, Coding
from slotlab.io.tables.columns import ROLES, Columns, plain
from slotlab.io.tables.sheet import Sheet
from slotlab.io.tables.text import BLANK, as_text, each, is_blank, meaning

_PRACTICE = re.compile(r"(?<![a-z])(prac(ti[cs]e|(?![a-z]))|training|warm.?up)|(?-i:(?<=[a-z])Prac)", re.IGNORECASE)
_NO = ("", 0.0, "false", "no", "n")
_MOST_PHASES = 50  # a column with more values holds something else, such as words to recall


def trial_rows(sheet: Sheet, columns: Columns, coding: Coding, where: Sequence[str]) -> Sheet:
    """`where` are the user's own conditions on rows, such as "phase=test"."""
    sheet = _without(sheet, _repeated_headers(sheet), "repeating the header")
    decided = {place for name in columns.by for place in columns.places(name, sheet)}
    for condition in where:
        place, kept = meets(sheet, columns, condition, "--where")
        decided.add(place)
        sheet = _without(sheet, ~kept, f"by --where {condition}")
    if coding.unit == "category" and "position" not in columns.given and not columns.places("position", sheet):
        _spell_out(sheet, columns, coding)
    sheet = _without(sheet, _between_trials(sheet, columns), "between trials")
    roles = {place for name in ROLES for place in columns.places(name, sheet)}
    for place in sorted(set(range(len(sheet.headers))) - decided - roles):
        _refuse_practice(sheet, place)
    if (kind := _plugin_column(sheet)) is not None and kind not in decided:
        _refuse_other_screens(sheet, kind)
    return sheet


def _without(sheet: Sheet, dropped: np.ndarray, reason: str) -> Sheet:
    rows = np.flatnonzero(dropped)
    rows = rows[each(as_text, sheet.body.iloc[rows].astype(str).fillna("").to_numpy(object)).any(axis=1).astype(bool)]
    if len(rows):  # empty rows go without saying
        first = listed((sheet.row(i).removeprefix("row ") for i in rows[:5]), 5) + ", ..." * (len(rows) > 5)
        sheet.left.append(f"Left out: {counted(len(rows), 'row')} {reason} ({first}).")
    return sheet.only(~dropped)


def _repeated_headers(sheet: Sheet) -> np.ndarray:
    """As when files were joined end to end."""
    same = np.full(len(sheet), sheet.headed and sheet.width > 1)
    for place in range(sheet.width):
        header, text = sheet.headers[place], sheet.text(place)
        same &= (text == header) | (text == f"\ufeff{header}")
        if not same.any():
            break
    return same


def meets(sheet: Sheet, columns: Columns, condition: str, option: str) -> tuple[int, np.ndarray]:
    parts = re.fullmatch(r"(.+?)(!?)=(.*)", condition)
    if not parts or len(places := columns.find(parts[1].strip(), sheet, f"{option} {condition}")) != 1:
        raise InputError(f"{option} {condition} is not COLUMN=VALUES. Write it as in phase=test, or block!=0,1.")
    text, values = sheet.text(places[0]), {meaning(value.strip()) for value in (parts[3], *parts[3].split(","))}
    kept = each(lambda own: meaning(own) in values or parts[3] == "*", text, bool) != bool(parts[2])
    if len(kept) and not kept.any():
        found = listed(map(repr, pd.unique(text)), 10)
        raise InputError(f"no row meets {option} {condition}. That column has {found}.")
    return places[0], kept


def _spell_out(sheet: Sheet, columns: Columns, coding: Coding) -> None:
    """Among lists of letters such as AN, NA may be one too."""
    places = [*columns.places("stimulus", sheet), *columns.places("response", sheet)]
    if len(places) != 2 or columns.places("nontarget", sheet):
        return
    shown, given = map(sheet.text, places)
    lists = set(pd.unique(shown)) - BLANK
    letters, lengths = "".join(lists), set(map(len, lists))
    words = [own for own in sorted(BLANK) if own.isalpha() and letters.isalpha() and own.lower() not in coding.missing]
    words = [own for own in words if (own + letters).isupper() or (own + letters).islower()]
    if not any(set(own) <= set(letters) and len(own) in lengths for own in words):
        return
    for text, word in itertools.product((shown, given), words):
        rows = [i for i in np.flatnonzero(text == word).tolist() if set(word) <= set(shown[i])]
        if rows and NO_CODE not in coding.missing:
            raise InputError(
                f"{sheet.row(rows[0])} has {word}, which may be the letters {listed(word)}, or stand for nothing. "
                f"Add --missing {NO_CODE} if it is letters, or else --missing {word}."
            )
        text[rows] = " ".join(word)


def _between_trials(sheet: Sheet, columns: Columns) -> np.ndarray:
    """Rows with no item. One that has a position, or a trial's number and a response, is kept to be refused."""

    def empty(name: str) -> np.ndarray:
        places = columns.places(name, sheet)
        blank = np.ones(len(sheet), bool)
        for place in places:
            blank[blank] = each(BLANK.__contains__, sheet.text(place)[blank], bool)
        return blank

    unanswered = empty("response")
    if not (stimuli := columns.places("stimulus", sheet)):
        return unanswered & empty("trial") & empty("position") & empty("length")
    # On jsPsych's other screens a key press is a response too.
    between = (
        empty("stimulus") & empty("position") & (unanswered | empty("trial") | (_plugin_column(sheet) is not None))
    )
    if len(stimuli) == 1 and not columns.places("position", sheet):
        # PsychoPy writes a trial's list on the row of each item that it shows, before the row with the response.
        text = sheet.text(stimuli[0])
        showing = unanswered & ~between & np.append(text[:-1] == text[1:], False)
        if showing.sum() >= max(10, (~between).sum() / 3) and not unanswered.all():
            between |= showing
    return between


def _refuse_practice(sheet: Sheet, place: int) -> None:
    header, flag = sheet.headers[place], bool(_PRACTICE.search(sheet.headers[place]))
    if not flag and sheet.body[place].dtype.kind in "fiub":
        return
    values = pd.unique(text := sheet.text(place))
    if flag and re.search(r"\.(this\w+|ran|keys|rt|started|stopped|text|duration)$", header):
        # In PsychoPy, only a loop's counter marks its rows: a screen's own data may spill into the next row.
        practice = [value for value in values if ".this" in header and not is_blank(value)]
    elif flag and "training" not in plain(header):
        practice = [value for value in values if meaning(value) not in _NO]
    else:
        practice = [value for value in values[:_MOST_PHASES] if len(value) < 60 and _PRACTICE.search(value)]
        practice *= len(values) <= _MOST_PHASES or place == sheet.width
    if 0 < len(practice) < len(values):
        rest = dict.fromkeys("" if is_blank(value) else value for value in values if value not in set(practice))
        option = "where", f"{header}={','.join(rest)}" if flag or len(rest) == 1 else f"{header}!={','.join(practice)}"
        rows = pd.Series(text).isin(practice).to_numpy()
        raise Refusal(
            f"{sheet.row(int(rows.argmax()))} has {header} = {text[rows.argmax()]!r}, which looks like practice "
            f"({rows.sum():,} of {counted(len(rows), 'row')}). Leave those out with {typed(option)}, "
            f"or keep all with {typed(('where', f'{header}=*'))}.",
            option,
        )


def _plugin_column(sheet: Sheet) -> int | None:
    """In a file that jsPsych wrote, the column that says what kind of screen a row is."""
    headers = list(map(plain, sheet.headers))
    return headers.index("trial_type") if {"trial_type", "trial_index"} <= set(headers) else None


def _refuse_other_screens(sheet: Sheet, place: int) -> None:
    if len(kinds := pd.unique(sheet.text(place))) > 1:
        asking = [kind for kind in kinds if not re.search("keyboard|instructions|preload|fullscreen|function", kind)]
        raise Refusal(
            f"its rows with a stimulus are of several kinds of screen: {listed(kinds, 10)}. "
            f"Name those that hold a list and its recall, as in --where trial_type={(asking or kinds)[0]}.",
            *[("where", f"trial_type={kind}") for kind in asking if len(asking) == 1],
        )
