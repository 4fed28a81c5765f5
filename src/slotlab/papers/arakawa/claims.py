"""Arakawa's claim."""

from slotlab.papers.arakawa.experiment import TABLE_1
from slotlab.papers.claim import Evidence, Score, claim


@claim(
    "The rule agent's share of right predictions",
    "Arakawa, Table 1",
    "0.66 with 100 cells, 0.89 with 500",
    "The 25 entries differ from ours by at most 0.07 on average. The paper's own standard error is about 0.05.",
)
def table_1(evidence: Evidence) -> Score | None:
    if evidence.rules is None or "paper" not in evidence.rules.agent or evidence.rules.runs < 10:
        return None
    ours = evidence.rules.sel(agent="paper", outcome="positive").reindex_like(TABLE_1)
    if ours["share"].isnull().any():
        return None
    difference, last = float(abs(ours["share"] - TABLE_1).mean()), ours.sel(episodes=200)
    ends = [f"{float(last['share'][i]):.2f} ± {float(last['sem'][i]):.2f}" for i in (0, -1)]
    return Score(difference <= 0.07, f"{ends[0]} and {ends[1]}; mean difference {difference:.3f}")


CLAIMS = (table_1,)
