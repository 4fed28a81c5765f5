"""The verdicts in words, and what each rests on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from slotlab import plot
from slotlab.analysis.seam import View
from slotlab.analysis.verdict import CODES, LEVEL
from slotlab.report.blocks import Block, Figure, Table, listing

_STATES = {
    "slot": ("is in a fixed slot", "are in fixed slots"),
    "shared": ("shares its place with another", "share one place"),
    "shift": ("is in a stack that each new item pushes on", "are in a stack that each new item pushes on"),
    "chain": ("moves along a chain", "move along a chain"),
    "stored": ("is stored, in an undetermined code", "are stored, in an undetermined code"),
    "none": ("is not stored", "are not stored"),
    "undetermined": ("is undetermined", "are undetermined"),
}
_COSINES = {
    "slot": "with itself earlier",
    "shared": "with another item now",
    "shift": "with another after as many items",
    "chain": "with another after as many steps",
}
_GROUNDS = {
    "slot": "it keeps its pattern, and no other item has had it",
    "shared": "it keeps its pattern, which another item has at the same time",
    "shift": "it and another item have one pattern after as many further items, and hold it in between",
    "chain": "it and another item have one pattern after as many steps",
}


def describe_codes(result: xr.Dataset) -> str:
    """One sentence on all positions."""
    codes = result.code.to_numpy().astype(object)
    if "p" in result:
        codes[(codes == "undetermined") & (result.p.to_numpy() <= LEVEL)] = "stored"
    clauses = [
        f"{'items' if len(own) > 1 else 'item'} {listing(own)} {verbs[len(own) > 1]}"
        for code, verbs in _STATES.items()
        if (own := result.position.values[codes == code].tolist())
    ]
    return f"Just before the go cue, {'; '.join(clauses)}."


def verdict_blocks(view: View) -> Iterator[Block]:
    result = view.parts["decoding"]
    if "decoding" in view.older:
        yield (
            "These verdicts are those of an older analysis, which could not tell a shared place or a stack from slots "
            "and chains. They cannot be redone without the weights."
        )
        return
    caption = (
        "What each verdict rests on. An item's pattern is what its values add to the neurons' activity late in the "
        "delay. It is stored if that explains some of the variance, at p ≤ 0.01; the cosines with other patterns "
        "then name the code. ± is a standard error."
    )
    yield Table(caption, pd.DataFrame([_row(result.sel(position=i)) for i in result.position.values]))
    caption = "The same evidence. Whiskers are one-sided 99% bounds, and ? is undetermined."
    numbers = result[["transfer", "standard_error", "code"]]
    yield Figure(f"{view.source}-verdicts", caption, "", plot.verdicts, (result,), numbers)


def _row(own: xr.Dataset) -> dict[str, object]:
    def number(name: str, form: str) -> str:
        value, error = (float(own[variable].sel(evidence=name)) for variable in ("transfer", "standard_error"))
        return "" if np.isnan(value) else f"{value:z{form}} ± {error:{form}}"

    code, p = own.code.item(), float(own.p)
    return {
        "item": int(own.position),
        "verdict": code,
        "because": _GROUNDS.get(code, own.reason.item()),
        "variance explained": number("stored", ".2%"),
        "p": "< 0.001" if p < 1e-3 else f"{p:.3f}",
        **{f"cosine {_COSINES[name]}": number(name, ".2f") for name in CODES},
    }
