"""The pages on networks and on data."""

from collections.abc import Sequence

import pandas as pd

from slotlab.analysis.findings import Findings
from slotlab.papers.claim import Evidence
from slotlab.papers.scorecard import scorecard
from slotlab.papers.wang.report.background import ideal_blocks, linear_block, task_section
from slotlab.papers.wang.report.population import (
    behavior_section,
    choose_examples,
    networks_section,
    population_section,
)
from slotlab.report.blocks import Page, Section, Table
from slotlab.report.sentences import describe, describe_assumption, describe_population
from slotlab.report.single import single_section
from slotlab.tasks.serial_recall import SerialRecall
from slotlab.tasks.task import Task


def networks_page(
    title: str,
    findings: Sequence[Findings],
    table: pd.DataFrame,
    task: Task,
    missing: int = 0,
    *,
    assumed: bool = False,
) -> Page:
    """One network or many: the population, then a few examples in full.

    `assumed` says that the one network came without a task.
    """
    views = [view for own in findings for view in own.views()]
    examples = choose_examples(views)
    sentences = [describe_assumption(views[0])] if assumed else []
    sentences += [*describe_population(findings, missing), *map(describe, examples)]
    if len(examples) < sum(bool(view.parts) for view in views):
        sentences.append(
            "Those are shown as examples. For any other network's page, run `slotlab analyze` on its file in networks/."
        )
    sections = [
        networks_section(table),
        claims_section(Evidence(views)),
        behavior_section(views),
        population_section(views),
    ]
    sections += map(single_section, examples)
    if decoded := [view.parts["decoding"] for view in examples if "decoding" in view.parts]:
        sections.append(Section("The two codes", [*ideal_blocks(decoded[0]), linear_block()]))
    if isinstance(task, SerialRecall) and task.items == "angles":
        sections.append(task_section(task))
    return Page(title, sentences, sections)


def data_page(
    data: Findings, network: Findings | None = None, *, length: int | None = None, assumed: bool = False
) -> Page:
    """A user's recordings, and optionally a network's behaviour beside them.

    It opens with the errors at `length` or, without one, at the length whose activity was analysed.
    `assumed` says that the network came without a task.
    """
    (view,), beside = data.views(), network.views()[0] if network else None
    sections = [single_section(view, beside), *([single_section(beside)] if beside else [])]
    if "decoding" in view.parts:
        sections.append(Section("The two codes", ideal_blocks(view.parts["decoding"])))
        length = length or view.parts["decoding"].position.size
    sentences = [describe_assumption(beside)] if beside and assumed else []
    return Page(data.name, sentences + [describe(own, length) for own in (view, beside) if own], sections)


def claims_section(evidence: Evidence) -> Section:
    card = scorecard(evidence)
    tested = card[card.verdict != "not tested"]
    caption = f"These results can test {len(tested)} of the papers' {len(card)} claims."
    return Section("The papers' claims", [] if tested.empty else [Table(caption, tested)])
