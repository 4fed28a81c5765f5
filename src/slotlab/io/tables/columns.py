"""Which columns of a table mean what: by their usual headers, or as --column says."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from slotlab.core.errors import InputError, suggest
from slotlab.io.tables.advice import Refusal, listed, typed
from slotlab.io.tables.sheet import FILE, Sheet

ROLES = ("trial", "position", "stimulus", "response", "subject", "length", "onset", "go", "latency", "nontarget")
_SUBJECTS = ("subject", "participant", "subj", "sub", "observer", "animal", "monkey")
# The headers under which each column is looked for; the first that a table has is taken.
HEADERS: dict[str, tuple[str, ...]] = {name: (name,) for name in ROLES} | {
    "subject": tuple(word + end for word in _SUBJECTS for end in ("", "_id", " id", "id")),
    "latency": ("latency", "rt"),
    "nontarget": tuple(f"non{gap}target{end}" for gap in ("", "_", "-", " ") for end in ("", "s")),
}
OF_ITEMS = ("stimulus", "response", "latency", "nontarget", "onset")  # these may take a column for each item
# Headers that probably mean a column, the likelier first. They are only ever suggested.
_LIKELY = {
    "stimulus": ("^target", "^(stim|seq|list|shown|presented|item|digit|letter|word)"),
    "response": (r"^(resp|recall|report|answer|typed)(?!.*(time|rt$))", r"\.(keys|text)$"),
    "position": (r"^(serial|ser|input|item)?.?pos|^sp$",),
    "trial": (r"^trial.?(n|id|index|count)",),
}
_BY_POSITION = " If responses are positions in the list, --unit position needs none."
_NUMBERED = re.compile(r"(.*?)[ _.]?(\d+)")
_RANGE = re.compile(r"(\D*)(\d{1,6})-\1(\d{1,6})")  # 4-9, or x1-x4
_NUMBERS = re.compile(r"\d{1,6}(-\d{1,6})?(\s*,\s*\d{1,6}(-\d{1,6})?)*")


class Columns:
    """What the user says of a table's columns.

    Attributes:
        given: THEIRS for each NAME; empty for a column that is not to be read.
        by: the names of the conditions.
        numbered: whether all are given by number, so that the table need have no header.
        highest: the highest of those numbers.
        known: the headers by which the row of headers is recognised.
    """

    def __init__(self, given: Mapping[str, Any], by: str | Iterable[str] = ()) -> None:
        self.given = {_role(name): _joined(theirs) for name, theirs in given.items()}
        self.by = list(dict.fromkeys(name.strip() for name in _joined(by).split(",") if name.strip()))
        for name in self.by:
            if plain(name) in ROLES:
                raise InputError(
                    f"--by {name} is not allowed. Results are always given for each subject, length and position: "
                    "name a column of conditions."
                )
        said = [theirs for theirs in self.given.values() if theirs]
        parts = [plain(part) for theirs in said for part in (theirs, *theirs.split(","))]
        words = [part for part in parts if not _NUMBERS.fullmatch(part)]
        self.numbered = len(words) < len(parts) and all("," in word or word in (*self.given, FILE) for word in words)
        self.highest = max(map(int, re.findall(r"\b\d{1,6}\b", " ".join(said)))) if self.numbered else 0
        self._claimed = {
            plain(part) for name in ROLES for part in (self.given.get(name, ""), *self.given.get(name, "").split(","))
        }
        self.known = {*words, *map(plain, self.by), *(header for usual in HEADERS.values() for header in usual)}
        self.known |= {match[1] + match[2] for word in words if (match := _RANGE.fullmatch(word))}

    def knows(self, header: str) -> bool:
        return plain(header) in self.known or _stem(plain(header)) in self.known

    def places(self, name: str, sheet: Sheet) -> list[int]:
        """Of the columns for a role or a condition. None may be found for a role that the user has not named."""
        if name in self.given:
            places = self.find(self.given[name], sheet, f"--column {name}={self.given[name]}")
        elif name not in ROLES:
            places = self.find(name, sheet, f"--by {name}")
        else:
            usual = [header for header in HEADERS[name] if header not in self._claimed]
            found = (_headed(header, sheet) or (_family(header, sheet) if name in OF_ITEMS else []) for header in usual)
            places = next(filter(None, found), [])
        if len(places) > 1 and name not in (*OF_ITEMS, "trial", "subject"):
            raise InputError(f"{name} takes one column, and {listed(sheet.headers[i] for i in places)} are several.")
        return places

    def find(self, theirs: str, sheet: Sheet, option: str) -> list[int]:
        """The columns that the user calls `theirs`: by their headers, their numbers, or a NAME of --column."""
        if (whole := _headed(plain(theirs), sheet)) or not theirs:
            return whole
        places = []
        for part in map(str.strip, theirs.split(",")):
            words = [part] if _lookup(plain(part), sheet) else (self.given.get(part) or part).split(",")
            places += [place for word in words for place in _demand(word, sheet, option)]
        if len(set(places)) < len(places):
            raise InputError(f"{option} names a column twice. Give each once.")
        return places

    def require(self, names: Sequence[str], sheet: Sheet) -> None:
        for name in names:
            if not self.places(name, sheet):
                raise self.lacking(name, sheet, _BY_POSITION * (name == "stimulus"))

    def lacking(self, name: str, sheet: Sheet, otherwise: str = "") -> Refusal:
        """The error for a role that has no column."""
        if not sheet.headed:
            example = "" if self.numbered else ", as in --column subject=1 --column trial=2 --column response=4-9"
            return Refusal(
                f"it has no header, and no column is named as {name!r}. Its first row of {sheet.width} cells is "
                f"{listed((sheet.text(i)[0] for i in range(sheet.width) if len(sheet)), 15)}. "
                f"Add --column {name}=NUMBER, counting from 1{example}.{otherwise}"
            )
        free = [header for header in sheet.headers if plain(header) not in self._claimed]
        families = {stem: _family(stem, sheet) for stem in dict.fromkeys(map(_stem, map(plain, free))) if stem}
        wide = {stem: ",".join(sheet.headers[i] for i in own) for stem, own in families.items() if len(own) > 1}
        choices = {plain(header): header for header in free if _stem(plain(header)) not in wide} | wide
        fits = ([own for key, own in choices.items() if re.search(like, key)] for like in _LIKELY.get(name, ()))
        likely = next(filter(None, fits), [])
        options = [("column", f"{name}={likely[0]}")] if len(likely) == 1 else []
        hint = f" Perhaps: {typed(*options)}" if options else ""
        if wide and name in OF_ITEMS and not options:
            hint = f" With a row a trial, give a list of columns, such as {' or '.join(list(wide.values())[:4])}."
        headers = listed(map(repr, sheet.headers[: sheet.width]), 20) or "nothing"
        return Refusal(
            f"it has no column {name!r}; its header has {headers}. "
            f"Rename a column, or add --column {name}=YOURS.{otherwise}{hint}",
            *options,
        )


def plain(header: str) -> str:
    return header.strip().casefold()


def _role(name: str) -> str:
    """Any NAME may be given, for --by, unless it looks like a slip."""
    word = "nontarget" if plain(name) in HEADERS["nontarget"] else plain(name)
    if word not in ROLES and (near := difflib.get_close_matches(word, ROLES, 1, 0.78)):
        raise InputError(f"--column {name}=... names no column that slotlab reads. Did you mean {near[0]!r}?")
    return word if word in ROLES else name.strip()


def _joined(theirs: Any) -> str:
    several = isinstance(theirs, Iterable) and not isinstance(theirs, str)
    return ",".join(map(str, theirs)) if several else "" if theirs is None else str(theirs).strip()


def _stem(header: str) -> str | None:
    return match[1] if (match := _NUMBERED.fullmatch(header)) else None


def _headed(header: str, sheet: Sheet) -> list[int]:
    places = [i for i, own in enumerate(sheet.headers) if plain(own) == header and header]
    if len(places) > 1:
        raise InputError(f"it has two columns named {header!r}. Rename or remove one.")
    return places


def _family(stem: str, sheet: Sheet) -> list[int]:
    """The columns x1, x2, ... of the stem x."""
    matches = (_NUMBERED.fullmatch(plain(header)) for header in sheet.headers)
    members = sorted((int(match[2]), i) for i, match in enumerate(matches) if match and stem and match[1] == stem)
    numbers = [number for number, _ in members]
    whole = any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))
    return [place for _, place in members] if whole else []


def _lookup(word: str, sheet: Sheet) -> list[int]:
    if found := _headed(word, sheet) or _family(word, sheet):
        return found
    if span := _RANGE.fullmatch(word):
        first, last = int(span[2]), int(span[3])
        step = 1 if last >= first else -1
        numbers = range(first, last + step, step)[: sheet.width + 1]
        members = [_lookup(f"{span[1]}{number}", sheet) for number in numbers]
        return [own[0] for own in members] if all(members) else []
    by_number = word.isdecimal() and not any(header.isdecimal() for header in sheet.headers)
    return [int(word) - 1] if by_number and len(word) < 7 and 1 <= int(word) <= sheet.width else []


def _demand(word: str, sheet: Sheet, option: str) -> list[int]:
    if found := _lookup(plain(word), sheet):
        return found
    if _NUMBERS.fullmatch(word):
        raise InputError(f"it has no column {word} for {option}. Its columns run from 1 to {sheet.width}.")
    if not sheet.headed:
        raise InputError(f"it has no header, so {option} names nothing. Give numbers, as in --column {word}=3.")
    raise InputError(f"it has no column {word!r} for {option}. {suggest(word, filter(None, sheet.headers[:40]))}")
