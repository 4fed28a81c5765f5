"""All that the paper adds to a page."""

from collections.abc import Sequence

from slotlab.analysis.findings import Findings
from slotlab.analysis.seam import View
from slotlab.papers.claim import Evidence
from slotlab.papers.scorecard import claims_section
from slotlab.papers.wang.figures.behavior import TYPE_NAMES
from slotlab.papers.wang.report import background, citations, population
from slotlab.papers.wang.report.circuit import CIRCUIT, PARTICIPATION
from slotlab.papers.wang.report.lesions import LESIONS
from slotlab.papers.wang.report.types import TYPE, describe_types
from slotlab.papers.wang.types import type_of
from slotlab.report import training, verdicts
from slotlab.report.blocks import Figure, Section
from slotlab.report.topic import Paper


def _views(findings: Sequence[Findings]) -> list[View]:
    return [view for own in findings for view in own.views()]


class Wang(Paper):
    """The two types, the circuit, the ideal codes and the claims; and, on its own task, its figures' numbers."""

    topics = (TYPE, CIRCUIT, LESIONS, PARTICIPATION)

    def group(self, view: View) -> str:
        return TYPE_NAMES[type_of(view)]

    def examples(self, findings: Sequence[Findings]) -> list[Findings]:
        owners = {view.source: own for own in findings for view in own.views()}
        return list(dict.fromkeys(owners[view.source] for view in population.one_of_each_type(_views(findings))))

    def cited(self, figure: Figure, views: Sequence[View]) -> Figure:
        return citations.cited(figure, views)

    def sentences(self, findings: Sequence[Findings]) -> list[str]:
        return describe_types(findings)

    def sections(self, findings: Sequence[Findings], examples: Sequence[Findings]) -> list[Section]:
        views, shown = _views(findings), _views(examples)
        return [
            population.population_section(views, self),
            claims_section(Evidence(views)),
            Section(verdicts.SECTION, list(background.ideal_codes(shown))),
            Section(training.SECTION, list(background.losses(shown))),
        ]

    def references(self, findings: Sequence[Findings]) -> list[str]:
        views = _views(findings)
        named = any(
            citations.has_papers_task(view) or type_of(view) or {"circuit", "participation"} & set(view.parts)
            for view in views
        )
        return [citations.REFERENCE] * named
