"""A topic whose figures show all the conditions of a data set in the same axes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import xarray as xr

from slotlab.analysis.findings import Findings
from slotlab.analysis.seam import View
from slotlab.report.blocks import Block, Figure
from slotlab.report.topic import Paper, Topic
from slotlab.report.words import paragraph

MOST_DESCRIBED = 4  # conditions in one caption


@dataclass(frozen=True)
class JointTopic(Topic):
    """`together` gives the blocks of several conditions. A network's conditions are still shown one by one."""

    together: Callable[[Sequence[View]], Iterable[Block]] = lambda views: ()

    def __post_init__(self) -> None:
        vars(self)["blocks"] = lambda view: self.together([view])

    def shown(self, findings: Findings, paper: Paper, *, alone: bool) -> Iterator[Block]:
        if len(views := self.views(findings)) < 2 or findings.settings:
            yield from super().shown(findings, paper, alone=alone)
            return
        for block in self.together(views):
            if isinstance(block, Figure):
                title = block.title if alone else f"{block.title}: {findings.name}"
                block = replace(block, name=f"{findings.name}-{block.name}", title=title)
            yield block


def results_of(views: Sequence[View], analysis: str) -> dict[str, xr.Dataset]:
    """By the condition's label, which is empty if there is just one."""
    return {view.condition * (len(views) > 1): view.parts[analysis] for view in views}


def each_in_words(results: dict[str, xr.Dataset], describe: Callable[[xr.Dataset], str]) -> str:
    texts = {name: describe(own) for name, own in results.items()} if len(results) <= MOST_DESCRIBED else {}
    return paragraph(*(f"{name}: {text}" if name else text for name, text in texts.items() if text))


def numbers_of(results: dict[str, xr.Dataset], names: Iterable[str]) -> pd.DataFrame:
    """Those of the variables that there are, as a figure's table."""
    tables = {
        condition: own[[name for name in names if name in own]].reset_coords(drop=True).to_dataframe()
        for condition, own in results.items()
    }
    return (tables[""] if list(tables) == [""] else pd.concat(tables, names=["condition"])).reset_index()
