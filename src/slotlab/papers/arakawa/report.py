"""The page on rule discovery."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr

from slotlab import plot
from slotlab.papers.arakawa.experiment import TABLE_1
from slotlab.papers.claim import Evidence
from slotlab.report.blocks import Block, Figure, Page, Section, Table, counted, stacked
from slotlab.report.pages import claims_section

_OUTCOMES = {
    "positive": (
        "Fig. 1",
        "Right predictions. The paper's agent levels off, because proven sequences are recycled like any other.",
    ),
    "none": ("Fig. 2", "Episodes in which no stored sequence fitted, so that nothing was predicted."),
    "negative": ("Fig. 3", "Wrong predictions, which come from attending to the dummy."),
}


def rules_page(
    result: xr.Dataset,
    found: Mapping[tuple[str, int], pd.DataFrame],
    gradient: xr.Dataset,
    recall: Mapping[int, xr.Dataset],
) -> Page:
    """From `play_runs`, some agents' `stored_rule`, `gradient_learning`, and memories' `behavior` by size."""
    bands = f" Bands are 95% intervals over {result.runs:,} runs." if result.runs > 1 else " One run has no interval."
    curves = [
        Figure(
            f"rules-{name}",
            caption + bands,
            f"Arakawa's {answers}",
            plot.outcomes,
            (result, name),
            result.sel(outcome=name),
        )
        for name, (answers, caption) in _OUTCOMES.items()
    ]
    rules = [
        Table(
            f"The {agent} agent with {cells} cells at the end of the first run, read from the "
            "sequences that have predicted rightly.",
            rule,
        )
        if len(rule)
        else f"The {agent} agent with {cells} cells holds no sequence that has predicted rightly."
        for (agent, cells), rule in found.items()
    ]
    sections = [
        Section("Learning the rule", [*curves, *_beside_table_1(result)]),
        claims_section(Evidence(rules=result)),
        Section("The rule that was found", rules),
        Section("The two papers joined", _joined(result, gradient, recall)),
    ]
    return Page("Rule discovery", _findings(result, gradient), sections)


def _findings(result: xr.Dataset, gradient: xr.Dataset) -> list[str]:
    last = result["share"].sel(outcome="positive").isel(episodes=-1)
    sentences = [
        f"By episode {int(last.episodes)} the {agent} agent is right on "
        + " and ".join(
            f"{float(last.sel(agent=agent, cells=n)):.0%} of episodes with {n} cells"
            for n in sorted({*last.cells.values[[0, -1]]})
        )
        + f" (the last block's mean over {counted(result.runs, 'run')})."
        for agent in last.agent.values
    ]
    good = gradient.episodes[gradient["share"] >= 0.95]
    reached = (
        f"needs {int(good[0])} episodes to reach"
        if good.size
        else f"has not, after {int(gradient.episodes[-1])} episodes, reached"
    )
    return [*sentences, f"An RNN trained by gradient descent {reached} 95%."]


def _beside_table_1(result: xr.Dataset) -> list[Block]:
    ours, theirs = xr.align(result["share"].sel(outcome="positive"), TABLE_1)
    if not ours.size:
        return []
    rows = {("Arakawa", n): theirs.sel(cells=n).to_series() for n in theirs.cells.values}
    rows |= {
        (f"{agent} agent", n): ours.sel(agent=agent, cells=n).to_series()
        for agent in ours.agent.values
        for n in ours.cells.values
    }
    table = pd.DataFrame(rows).T.round(2).rename(columns="to episode {}".format).rename_axis(["source", "cells"])
    caption = (
        "The share of right predictions in each block of 40 episodes, beside Arakawa's Table 1, which averages 10 runs."
    )
    return [Table(caption, table.reset_index().sort_values("cells", kind="stable"))]


def _joined(result: xr.Dataset, gradient: xr.Dataset, recall: Mapping[int, xr.Dataset]) -> list[Block]:
    fewest = result.isel(cells=0).sel(outcome="positive")
    curves = {f"{agent} agent, {int(fewest.cells)} cells": fewest.sel(agent=agent) for agent in result.agent.values}
    curves["RNN, 100 neurons"] = gradient
    speed = (
        f"One-shot memory against gradient descent (Adam at {gradient.learning_rate:g}, a "
        "step an episode, tested after each block). The RNN always "
        "answers, so it starts at chance (dashes); an agent that predicts nothing is not right."
    )
    labels = [f"{cells} cells" for cells in recall]
    lengths = (
        "The one-shot memory on serial recall. It has no trained lengths, so no spike at 5; it "
        "fails only when the cells run out."
    )
    return [
        Figure(
            "learning-speeds",
            speed,
            "",
            plot.learning_speeds,
            (curves,),
            stacked({name: c["share"] for name, c in curves.items()}),
        ),
        Figure(
            "memory-recall",
            lengths,
            "Fig. 3a",
            plot.error_by_length,
            (list(recall.values()), labels),
            stacked({n: r.mean_error for n, r in recall.items()}, "cells"),
        ),
    ]
