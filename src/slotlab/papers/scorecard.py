"""Every claim, scored."""

import pandas as pd

from slotlab.papers.arakawa import claims as rules
from slotlab.papers.claim import Evidence
from slotlab.papers.wang.claims import circuit, examples, population
from slotlab.report.blocks import Section, Table

CLAIMS = (*population.CLAIMS, *examples.CLAIMS, *circuit.CLAIMS, *rules.CLAIMS)


def scorecard(evidence: Evidence) -> pd.DataFrame:
    """A row a claim. Its `verdict` is "replicated", "differs" or "not tested"."""
    rows = []
    for claim in CLAIMS:
        score = claim.check(evidence)
        verdict = "not tested" if score is None else "replicated" if score.holds else "differs"
        rows.append(
            (
                claim.statement,
                claim.section,
                claim.paper,
                score.ours if score else "",
                verdict,
                claim.criterion,
            )
        )
    return pd.DataFrame(rows, columns=["claim", "section", "paper", "ours", "verdict", "criterion"])


def claims_section(evidence: Evidence) -> Section:
    """Those claims that the evidence can test."""
    card = scorecard(evidence)
    tested = card[card.verdict != "not tested"]
    caption = (
        f"These results can test {len(tested)} of the papers' {len(card)} claims, and replicate "
        f"{(tested.verdict == 'replicated').sum()}."
    )
    return Section("The papers' claims", [] if tested.empty else [Table("The scorecard", caption, tested)])
