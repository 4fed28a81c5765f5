"""Stimuli and responses that are digits, letters or words, or the positions of those in their list."""

import re

import numpy as np
import pandas as pd

from slotlab.core.categories import Categories, Positions
from slotlab.io.tables.advice import listed, typed
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.codes import refuse_outside
from slotlab.io.tables.coding import NO_CODE, Coding, Items
from slotlab.io.tables.grouping import TableTrials
from slotlab.io.tables.labels import folded, natural
from slotlab.io.tables.lists import CODE_LIKE, refuse_converted
from slotlab.io.tables.text import BLANK, each, is_blank, is_number, number


def read_categories(cells: Cells, coding: Coding) -> Items:
    """Categories are numbered over the whole table, those that were shown first."""
    refuse_converted(cells, "stimulus")
    cells.refuse(each(BLANK.__contains__, cells.text["stimulus"], bool), "stimulus", "Give the item that was shown.")
    markup = each(lambda text: bool(re.search(r"<[a-z/]", text)), cells.text["stimulus"], bool)
    cells.refuse(markup, "stimulus", "That is part of a screen. Name the column of lists, or choose rows with --where.")
    stimuli = each(_item, cells.text["stimulus"])
    shown = sorted(pd.unique(stimuli), key=lambda item: (natural(item), item))
    coded = cells.clear("response", coding) if "response" in cells else 0
    responses = _responses(cells, set(shown), coding) if "response" in cells else np.empty(0, object)
    surplus = _responses(cells.surplus, set(shown), coding) if cells.surplus else np.empty(0, object)
    strangers = sorted({*pd.unique(responses), *surplus} - {*shown, ""})
    numbers = {item: i for i, item in enumerate([*shown, *strangers])} | {"": np.nan}
    space = Categories(max(2, len(numbers) - 1))
    scale = f"Categories: {len(shown):,} shown ({listed(shown, 12)})"
    scale += f", and {len(strangers):,} only reported ({listed(strangers, 12)})." if strangers else "."
    reported = each(numbers.get, responses, float) if (responses != "").any() else None
    return Items(
        each(numbers.get, stimuli, int), reported, each(numbers.get, surplus, float), coded, lambda _: space, scale
    )


def _item(text: str) -> str:
    """One spelling for Cat and CAT, and for 4, 04 and 4.0."""
    value = number(text)
    return str(int(value)) if value.is_integer() and abs(value) < 2**53 else " ".join(folded(text).split())


def _responses(cells: Cells, shown: set[str], coding: Coding) -> np.ndarray:
    """Each one's item, or nothing for a blank or a mark such as ? that stands for one."""

    def item(text: str) -> str:
        own = own if (own := _item(text)) in shown else _item(text.rstrip(".!?,"))
        return own if own in shown or not (is_blank(own) or not any(map(str.isalnum, own))) else ""

    refuse_converted(cells, "response")
    responses = each(item, cells.text["response"])
    if NO_CODE in coding.missing:
        return responses
    digits, longest = all(map(is_number, shown)), max(map(len, shown))

    def is_code(own: str) -> bool:
        return bool(CODE_LIKE.fullmatch(own)) or (own.isalpha() if digits else own == "0")

    def is_run(own: str) -> bool:
        return len(own) > longest and (digits or longest == 1)

    strangers = [own for own in pd.unique(responses) if own and own not in shown]
    otherwise = f"If it was reported, add --missing {NO_CODE}."
    runs = [own for own in strangers if is_run(own) and not is_code(own)]
    hint = f"That is longer than any item. If it is several, put spaces between them. {otherwise}"
    cells.refuse(pd.Series(responses).isin(runs), "response", hint)
    codes = [own for own in strangers if is_code(own)]
    options = [("missing", own) for own in codes[:5]]
    hint = f"No list has it, and it looks like a code for no response: add {typed(*options)}. {otherwise}"
    cells.refuse(pd.Series(responses).isin(codes), "response", hint, *options)
    return responses


def read_positions(cells: Cells, coding: Coding, trials: TableTrials) -> Items:
    """A response is the position in the list of the item that was reported."""
    coded = cells.clear("response", coding)
    responses, lengths = cells.whole_numbers("response", blanks=True), trials.lengths[trials.of_row]
    # 0 may be the first item or none. It is the first if no list's last is then lacking, and recall is better so.
    from_zero = (responses == 0).any() and not (responses == lengths).any()
    first = int(not (from_zero and (responses == trials.position - 1).sum() > (responses == trials.position).sum()))
    hint = f"That is no position in its list, counted from {first}."
    refuse_outside(cells, {"response": responses}, first, lengths - 1 + first, hint)
    surplus = np.empty(0)
    if extra := cells.surplus:
        surplus = extra.whole_numbers("response")
        last = lengths[np.searchsorted(cells.origin, extra.origin)] - 1 + first
        refuse_outside(extra, {"response": surplus}, first, last, hint)
    return Items(
        trials.position.astype(int) - 1,
        responses - first if np.isfinite(responses).any() else None,
        surplus - first,
        coded,
        Positions,
        f"Responses: positions in the list, counted from {first}.",
    )
