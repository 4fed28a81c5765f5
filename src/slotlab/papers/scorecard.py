"""Every claim, scored."""

import pandas as pd

from slotlab.papers.arakawa import claims as rules
from slotlab.papers.claim import Evidence
from slotlab.papers.wang.claims import circuit, examples, population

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
