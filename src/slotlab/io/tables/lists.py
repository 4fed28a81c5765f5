"""A whole list in one cell: `4 7 1`, `[4, 7, 1]`, `4-7-1` or `471`."""

import functools
import json
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from slotlab.core.events import MAX_LENGTH
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.coding import NO_CODE, Coding
from slotlab.io.tables.labels import folded, natural
from slotlab.io.tables.sheet import limit_cells
from slotlab.io.tables.text import BLANK, each, is_blank, is_number

MAX_ITEMS = 20_000_000  # trials times the longest list
Split = Callable[[str], list[str]]
_PUNCTUATION = re.compile(r"\s*[,;|]\s*")
_ANY_GAP = re.compile(r"\s*[,;|]\s*|\s+")
_BESIDE_DECIMAL_COMMAS = re.compile(r"\s*[;|]\s*|,?\s+")
_HYPHEN = re.compile(r"(?<=[\w.?*])-|\s*[,;|]\s*|\s+")
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
_CONVERTED = re.compile(
    rf"\d{{4}}-\d\d-\d\d.*|\d\d?/\d\d?(/\d+)?( .*)?|\d\d?\.\d\d?\.\d+|\d\d?[-.] ?{_MONTH}([- ]\d+)?|{_MONTH}[- ]\d\d"
    r"|\d\d?:\d\d(:\d\d)?|\d([.,]\d+)?e\+[1-9]\d",
    re.IGNORECASE,
)
CODE_LIKE = re.compile(r"-\d+|99+|blank|pass|skip(ped)?|miss(ing|ed)?|time.?out|no.?resp(onse)?|dk", re.IGNORECASE)
_WORD = re.compile(r"(?<!\S)-\d*(?!\S)|[^\s/.!-]+")
_SILENT_KEY = re.compile(r"return|enter|escape|(caps|num)lock|[lr](shift|ctrl|alt|option|command)")
_ERASERS, _GAP_KEYS, _MARK_KEYS = ("backspace", "delete"), ("space", "comma", "tab"), ("minus", "period", "slash")
_KEY = re.compile("|".join([_SILENT_KEY.pattern, "left|right|up|down", *_ERASERS, *_GAP_KEYS, *_MARK_KEYS]))
_AS_TEXT = "Export the data again, and keep this column as text."


def refuse_converted(cells: Cells, name: str) -> None:
    """Spreadsheets turn 4-7 or 4 7 into a date, and twelve digits into 4.71E+11."""
    hint = f"That looks like a date or a rounded number that a spreadsheet made of a list. {_AS_TEXT}"
    cells.refuse(each(lambda text: bool(_CONVERTED.fullmatch(text)), cells.text[name], bool), name, hint)


def split_column(cells: Cells, name: str, split: Split) -> np.ndarray:
    """(row, item), padded with empty cells."""
    which, distinct = pd.factorize(cells.text[name])
    lists = [split(text[: 100 * MAX_LENGTH]) for text in distinct]
    counts, most = np.array(list(map(len, lists))), MAX_LENGTH * (1 if name == "stimulus" else 2)
    too_long = (counts > most) | np.array([len(text) > 100 * MAX_LENGTH for text in distinct])
    cells.refuse(too_long[which], name, f"That is too long: the limit is {most} items a trial.")
    limit_cells(len(which), counts.max(), MAX_ITEMS)
    items = np.full((len(lists), max(1, counts.max())), "", object)
    items[np.arange(items.shape[1]) < counts[:, None]] = [item for own in lists for item in own]
    return items[which]


def _bare(text: str) -> str:
    """Without the brackets of a list, or the names that jsPsych's surveys give their answers."""
    if text[-1:].isalnum():
        return text
    if text.startswith('{"'):
        try:
            answers = json.loads(text)
        except (ValueError, RecursionError):
            return text
        numbered = len({re.sub(r"\d+", "", name) for name in answers}) == 1  # Q0, Q1, ..., which may come shuffled
        names = sorted(answers, key=natural) if numbered else answers
        return ",".join("" if answers[name] is None else str(answers[name]).strip() for name in names)
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text) if "np." in text else text
    return text.removeprefix("c(" if text[-1:] == ")" else "").strip("[]() ") if text[-1:] in "])" else text


def _splitter(gap: re.Pattern[str]) -> Split:
    @functools.cache
    def split(text: str) -> list[str]:
        items = gap.split(_bare(text))
        if "'" in text or '"' in text:
            items = [item.strip("'\"") for item in items]
        return _typed(items) if text[-1:] == "]" else items

    return split


def _typed(items: list[str]) -> list[str]:
    """What is left on the screen, if these are the keys that PsychoPy logs."""
    keys = [item.removeprefix("num_") for item in items]
    named = all(len(key) == 1 or _KEY.fullmatch(key) for key in keys)
    if not (named or "backspace" in keys):
        return items
    typed: list[str] = []
    for key in keys:
        if key in _ERASERS:
            del typed[-1:]
        elif not _SILENT_KEY.fullmatch(key):
            typed.append("?" if key in _MARK_KEYS else key)
    return [key for key in typed if key not in _GAP_KEYS] or [""]


def _hyphenated(texts: np.ndarray) -> bool:
    bare = [_bare(text) for text in texts]
    return not any(map(_ANY_GAP.search, bare)) and 2 * sum(bool(_HYPHEN.search(text)) for text in bare) > len(bare)


def number_splitter(column: np.ndarray, listed: bool) -> Split:
    """For angles, positions or times. Unless the column is known to be `listed`, 10,5 is one number."""
    texts = pd.unique(column)
    if not listed and all(is_number(text) or not re.search(r"\d.*\d|^\[", text) for text in texts):
        return lambda text: [text]
    if _hyphenated(texts) and not any("e-" in text for text in texts):
        return _splitter(_HYPHEN)
    parted = any(re.search(r"\d\s+[-\d]|[;|]|,\s", text) for text in texts)
    return _splitter(_BESIDE_DECIMAL_COMMAS if parted and not any("." in text for text in texts) else _ANY_GAP)


def position_splitter(column: np.ndarray) -> Split:
    """213 is three positions, unless a 0 shows that there may be a tenth, or that a leading one was lost."""
    if all(text in BLANK or not text.strip("123456789") for text in pd.unique(column)):
        return lambda text: [] if text in BLANK else list(text)
    return number_splitter(column, listed=True)


def word_splitter(stimuli: np.ndarray, coding: Coding, packed: bool) -> tuple[Split, bool]:
    """For categories, and whether each character is an item. That needs `packed` to be allowed."""
    texts = pd.unique(stimuli)
    punctuated = [bare for text in texts if _PUNCTUATION.search(bare := _bare(text))]
    phrases = any(" " in item for bare in punctuated for item in _PUNCTUATION.split(bare))
    split = _splitter(_HYPHEN if _hyphenated(texts) else _PUNCTUATION if phrases else _ANY_GAP)
    parted = (split(text) for text in texts)
    apart = [item for text, own in zip(texts, parted) if len(own) > 1 or text[:1] == "[" for item in own]
    if any(len(item) > 1 and not is_blank(item) for item in set(apart)) or not (packed or apart):
        return split, False
    coded, shown, symbols = coding.coded(), set(texts), set("".join(texts))

    def is_code(text: str) -> bool:
        likely = CODE_LIKE.fullmatch(text) and text.lower() not in ("dk", "99")  # which may be two items
        if text[:1] == "-":  # -36 may lack its first item
            distinct = 2 < len(text) == len(set(text)) and symbols.issuperset(text[1:])
            likely = likely and not distinct and NO_CODE not in coding.missing
        return text in BLANK or (text not in shown and bool(coded(text) or likely))

    def characters(text: str) -> list[str]:
        items = split(text)
        return items if len(items) > 1 or is_code(items[0]) else list(re.sub(r"(?<=\d)\.0$", "", items[0]))

    return characters, True


def response_splitter(split: Split, stimuli: np.ndarray) -> Split:
    """People part words as they please, so what is no item is searched for those that were shown."""
    shown = {folded(item) for item in pd.unique(stimuli.ravel())} - {""}
    known = {tuple(_WORD.findall(item)): item for item in sorted(shown)}
    longest = max(map(len, known), default=1)

    def parts(piece: str, alone: bool) -> list[str]:
        words, found = _WORD.findall(folded(piece)), []
        if folded(piece) in shown or is_number(piece) or not words:
            return [piece]
        while words:
            size = next((n for n in range(min(longest, len(words)), 1, -1) if tuple(words[:n]) in known), 1)
            found.append(known.get(tuple(words[:size]), words[0]))
            del words[:size]
        return found if 2 * sum(own in shown for own in found) + alone > len(found) else [piece]

    return lambda text: [own for piece in split(text) for own in parts(piece, len(split(text)) == 1)]


def without_hyphens(responses: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Among characters, a hyphen is an omission, as in 4-1. It parts them where it would make a list too long."""
    parted = each(lambda text: bool(re.fullmatch(r"(?!-\d?$)[\w?]?(-[\w?]?)+", text)), responses, bool)
    over = parted & (each(len, responses, int) > lengths)
    habit = 2 * over.sum() > (responses != "").sum()
    return np.where(parted if habit else over, each(lambda text: text.replace("-", ","), responses), responses)


def refuse_lost_zeros(cells: Cells, stimuli: np.ndarray) -> None:
    """Where `047` was taken for a number, the list has become `47`. The sign is that no list begins with a zero."""

    def facts(column: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        text = each(lambda own: own.removesuffix(".0") if own.removesuffix(".0").isdecimal() else "", column)
        return (
            each(len, text, int),
            each(lambda own: "0" in own, text, bool),
            each(lambda own: own[:1] == "0", text, bool),
        )

    fraction = each(lambda own: bool(re.fullmatch(r"\d+\.\d*[1-9]", own)), cells.text["stimulus"], bool)
    cells.refuse(fraction, "stimulus", f"That looks like a list with a comma, taken for a number. {_AS_TEXT}")
    length, has_zero, leads = facts(stimuli.sum(axis=1))
    packed = facts(cells.text["stimulus"])[0] == length
    hint = f"No list in its column begins with 0, though 0 is an item, so it may have lost one. {_AS_TEXT} "
    hint += "If none is lost, put spaces between the items."
    # In text, so few zeros may just happen not to come first.
    telling = np.sum(1 / length[has_zero]) > 3

    def may_have_lost(name: str) -> bool:
        return bool(has_zero.any() and (telling or cells.sheet.holds_numbers(cells.places[name][0])))

    if may_have_lost("stimulus") and not leads.any() and "length" not in cells:
        short = packed & (length > 0) & np.isin(length + 1, length[packed])
        cells.refuse(short, "stimulus", f"{hint[:-1]}, or give a column length.")
    if len(cells.places.get("response", ())) == 1:
        typed, typed_zero, typed_leads = facts(cells.text["response"])
        if not (typed_leads & (typed > 1)).any():
            short = (typed > 0) & (typed < length) & ~typed_zero
            cells.refuse(short & (has_zero if may_have_lost("response") else leads), "response", hint)
