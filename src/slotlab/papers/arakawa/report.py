"""The page on rule discovery."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr

from slotlab.papers.arakawa.experiment import TABLE_1
from slotlab.papers.arakawa.figures import learning_speeds, outcomes
from slotlab.papers.claim import Evidence
from slotlab.papers.scorecard import claims_section
from slotlab.plot.recall import length_curves
from slotlab.report.blocks import Answer, Block, Figure, Page, Section, Table, stacked
from slotlab.report.words import counted, errors, listing, paragraph, sentence

_TASK = (
    "Match-to-sample with a hidden rule. An episode shows a cue, a sample with two attributes, a target with two, and "
    "then the answer: whether sample and target agree in the attribute that the cue names. The other is a dummy.",
    "An agent is not told the rule. It attends to one attribute at each step, stores what it saw as a sequence in a "
    "one-shot memory of so many cells, and predicts the answer if a stored sequence fits.",
)
_REFERENCE = "Arakawa: “A neural model of rule discovery with relatively short-term sequence memory”."
_OUTCOMES = {
    "positive": ("Fig. 1", "Right predictions", "is right"),
    "none": ("Fig. 2", "No prediction", "predicts nothing"),
    "negative": ("Fig. 3", "Wrong predictions", "is wrong"),
}


def rules_page(
    result: xr.Dataset,
    found: Mapping[tuple[str, int], pd.DataFrame],
    gradient: xr.Dataset,
    recall: Mapping[int, xr.Dataset],
) -> Page:
    """From `play_runs`, some agents' `stored_rule`, `gradient_learning`, and memories' `behavior` by size."""
    bands = f"Bands are 95% intervals over {result.runs:,} runs." if result.runs > 1 else "One run has no interval."
    curves = [
        Figure(
            f"rules-{name}",
            title,
            paragraph(_at_the_end(result, name), bands),
            outcomes,
            (result, name),
            result.sel(outcome=name),
            folded=name != "positive",
            compare=f"Arakawa, {number}",
        )
        for name, (number, title, _) in _OUTCOMES.items()
    ]
    rules = [
        Table(
            f"The {agent} agent's rule",
            f"With {cells} cells, at the end of the first run. It is read from the sequences that have predicted "
            "rightly.",
            rule,
        )
        if len(rule)
        else f"The {agent} agent with {cells} cells holds no sequence that has predicted rightly."
        for (agent, cells), rule in found.items()
    ]
    sections = [
        Section("Learning the rule", [*curves, *_beside_table_1(result)]),
        Section("The rule that was found", rules),
        Section("One-shot memory and networks", _joined(result, gradient, recall)),
        claims_section(Evidence(rules=result)),
    ]
    mean = f"That is the last block's mean over {counted(result.runs, 'run')}."
    answers = [
        Answer("Is the rule found?", paragraph(_at_the_end(result, "positive"), mean)),
        Answer("How does a network compare?", _gradient(gradient)),
    ]
    return Page("Rule discovery", Section("The task", _TASK), answers, sections, [_REFERENCE])


def _at_the_end(result: xr.Dataset, outcome: str) -> str:
    last = result["share"].sel(outcome=outcome).isel(episodes=-1)
    sizes = sorted({*last.cells.values[[0, -1]]})
    clauses = [
        f"the {agent} agent {_OUTCOMES[outcome][2]} on "
        + listing(f"{float(last.sel(agent=agent, cells=n)):.0%} of episodes with {n} cells" for n in sizes)
        for agent in last.agent.values
    ]
    return f"By episode {int(last.episodes)} {'; '.join(clauses)}."


def _gradient(gradient: xr.Dataset) -> str:
    good = gradient.episodes[gradient["share"] >= 0.95]
    reached = (
        f"needs {int(good[0])} episodes to reach"
        if good.size
        else f"has not, after {int(gradient.episodes[-1])} episodes, reached"
    )
    return f"An RNN trained by gradient descent {reached} 95%."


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
    rows_by_size = table.reset_index().sort_values("cells", kind="stable")
    return [Table("Beside the paper's table", caption, rows_by_size, folded=True)]


def _joined(result: xr.Dataset, gradient: xr.Dataset, recall: Mapping[int, xr.Dataset]) -> list[Block]:
    fewest = result.isel(cells=0).sel(outcome="positive")
    curves = {f"{agent} agent, {int(fewest.cells)} cells": fewest.sel(agent=agent) for agent in result.agent.values}
    curves["RNN, 100 neurons"] = gradient
    speed = (
        f"{_gradient(gradient)} It uses Adam at {gradient.learning_rate:g}, a step an episode, and is tested after "
        "each block. It always answers, so it starts at chance (dashes); an agent that predicts nothing is not right."
    )
    shares = stacked({name: curve["share"] for name, curve in curves.items()})
    lengths = sentence(
        f"with {cells} cells its error is {errors(own.mean_error, own)}" for cells, own in recall.items()
    )
    drawn = (list(recall.values()), [f"{cells} cells" for cells in recall])
    numbers = stacked({cells: own.mean_error for cells, own in recall.items()}, "cells")
    return [
        Figure("learning-speeds", "One shot against gradient descent", speed, learning_speeds, (curves,), shares),
        Figure("memory-recall", "The memory on serial recall", lengths, length_curves, drawn, numbers),
    ]
