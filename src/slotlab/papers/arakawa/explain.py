"""An agent's rule and its episodes, in words."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from slotlab.analysis.arguments import checked
from slotlab.papers.arakawa.agent import RuleAgent


@checked
def stored_rule(agent: RuleAgent, names: Sequence[str] | None = None) -> pd.DataFrame:
    """What the sequences that have predicted rightly say, read from the agent's cells.

    Args:
        agent: after some episodes.
        names: of its attributes. By default "attribute 1" and so on.

    Returns:
        A row for each cue and way of attending, the best supported first: `cue`, `attends`, `predicts`
        and the number of `sequences`.
    """
    names = names or [f"attribute {i + 1}" for i in range(len(agent.attributes))]
    memory, attribute_of = agent.memory, agent.attribute_of

    def value(bit: int) -> int:
        return bit - attribute_of.index(attribute_of[bit]) + 1

    def named(bit: int) -> str:
        return f"{names[attribute_of[bit]]} = {value(bit)}"

    ways: dict[tuple[int, tuple[int, ...]], dict[tuple[int, ...], str]] = defaultdict(dict)
    for start in memory.recall():
        bits = [memory.input[cell] for cell in memory.replay(start)]
        if memory.value[start] > 0 and len(bits) > 1:
            between = bits[1:-1]
            ways[bits[0], tuple(attribute_of[bit] for bit in between)][tuple(map(value, between))] = named(bits[-1])
    rows = [
        (
            named(cue),
            ", then ".join(names[i] for i in way) or "nothing more",
            _summarize(answers),
            len(answers),
        )
        for (cue, way), answers in sorted(ways.items(), key=lambda item: (item[0][0], -len(item[1])))
    ]
    return pd.DataFrame(rows, columns=["cue", "attends", "predicts", "sequences"])


def _summarize(answers: dict[tuple[int, ...], str]) -> str:
    if all(len(seen) == 2 for seen in answers) and len(answers) > 2:
        same, different = (
            {a for seen, a in answers.items() if (seen[0] == seen[1]) == equal} for equal in (True, False)
        )
        if len(same) == len(different) == 1 and same != different:
            return f"{same.pop()} if the two values are the same, {different.pop()} if they differ"
    return "; ".join(
        f"{answer} after values {', '.join(map(str, seen))}" if seen else answer
        for seen, answer in sorted(answers.items())
    )


def trace(agent: RuleAgent, outcome: int) -> str:
    """The last episode, a line for each stored step: the input, what was attended, its cell, the hypotheses."""

    def bits(on: list[int]) -> str:
        owners = agent.attribute_of
        return "".join(" " * (i > 0 and owners[i - 1] != owner) + "01"[i in on] for i, owner in enumerate(owners))

    lines = [
        f"  [{bits(step.shown)}]  attends [{bits([step.attended])}]  cell {step.cell:<4}  hypotheses {step.hypotheses}"
        for step in agent.steps
    ]
    predicted = "no prediction" if agent.prediction is None else f"predicted [{bits([agent.prediction])}]"
    return "\n".join([*lines, f"  {predicted}: outcome {outcome:+d}".replace("+0", "0")])
