"""The two ways in which something gets onto a page: as an analysis's topic, or as what a paper adds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from slotlab.analysis.findings import Findings
from slotlab.analysis.seam import View
from slotlab.report.blocks import Answer, Block, Figure, Section, gathered
from slotlab.report.words import listing

_MOST_UNFOLDED = 3  # conditions of one network


@dataclass(frozen=True)
class Topic:
    """How one analysis's result is shown. Both functions get a View that has that result.

    Attributes:
        analysis: the name of the result.
        section: the title under which its `blocks` stand.
        question: that `answer` answers at the top of the page, unless it gives "".
    """

    analysis: str
    section: str = ""
    blocks: Callable[[View], Iterable[Block]] = lambda view: ()
    question: str = ""
    answer: Callable[[View], str] = lambda view: ""

    def views(self, findings: Findings) -> list[View]:
        """One for each condition that has the result; or one in all, if it was made of all at once."""
        views = [view for view in findings.views() if self.analysis in view.parts]
        if views and not views[0].parts[self.analysis].attrs.get("condition"):
            return [views[0]._replace(source=findings.name, condition="")]
        return views

    def answered(self, findings: Findings) -> list[Answer]:
        """Conditions with the same answer share it."""
        texts = gathered((self.answer(view), view.condition) for view in self.views(findings))
        every = ([""], findings.parts.conditions)
        return [
            Answer(self.question, text if own in every else f"{listing(own)}: {text}")
            for text, own in texts.items()
            if text
        ]

    def shown(self, findings: Findings, paper: "Paper", *, alone: bool) -> Iterator[Block]:
        """Its blocks, each saying whose it is, as far as the page leaves that open."""
        for i, view in enumerate(self.views(findings)):
            whose = view.condition if alone else view.source
            for block in self.blocks(view):
                if isinstance(block, str):
                    yield f"{whose}: {block}" if whose else block
                    continue
                if isinstance(block, Figure):
                    block = replace(paper.cited(block, [view]), name=f"{view.source}-{block.name}")
                title = f"{block.title}: {whose}" if whose else block.title
                yield replace(block, title=title, folded=block.folded or i >= _MOST_UNFOLDED)


class Paper:
    """What a paper adds to the pages on networks and data. This one adds nothing."""

    topics: Sequence[Topic] = ()

    def group(self, view: View) -> str:
        """The kind of network that this is. Kinds are drawn apart."""
        return ""

    def examples(self, findings: Sequence[Findings]) -> list[Findings]:
        """Which of many networks are to be shown in full."""
        return []

    def cited(self, figure: Figure, views: Sequence[View]) -> Figure:
        """A figure of these views, with the paper's figure to compare it with."""
        return figure

    def sentences(self, findings: Sequence[Findings]) -> list[str]:
        """On a study as a whole."""
        return []

    def sections(self, findings: Sequence[Findings], examples: Sequence[Findings]) -> list[Section]:
        """On all the networks or data. One that has the title of a general section is added to it."""
        return []

    def references(self, findings: Sequence[Findings]) -> list[str]:
        """The paper in full, if the page speaks of it."""
        return []
