"""Transpositions: do they fall with distance?"""

from collections.abc import Iterator

import numpy as np
import scipy  # which imports scipy.stats, a slow one, on first use

from slotlab.analysis.seam import View
from slotlab.analysis.verdict import LEVEL
from slotlab.plot.recall import transpositions
from slotlab.report.behavior import SECTION
from slotlab.report.blocks import Block, Figure
from slotlab.report.topic import Topic
from slotlab.report.words import counted, paragraph


def _gradient(view: View) -> str:
    """A list has more near places than far ones, so chance alone gives a gradient. That is the one to beat."""
    result = view.parts["transpositions"]
    counts, expected = result["count"].to_numpy(), result.expected.to_numpy()
    if not (total := int(counts.sum())):
        return "There are no transpositions."
    if len(counts) == 1:
        return "In lists of two, every transposition is between neighbours, so there is no gradient."
    chance = min(expected[0] / expected.sum(), 1)
    if scipy.stats.binomtest(int(counts[0]), total, chance, "greater").pvalue > LEVEL:
        verdict = "Transpositions are not seen to fall with distance more steeply than by chance"
    elif (np.diff(counts) <= 2 * np.sqrt(counts[1:] + counts[:-1])).all():
        verdict = "Transpositions fall with distance, more steeply than by chance"
    else:
        verdict = "Transpositions favour neighbours, but do not fall steadily with distance"
    return f"{verdict}: {counts[0] / total:.0%} of {total:,} are between neighbours, where chance gives {chance:.0%}."


def _answer(view: View) -> str:
    result = view.parts["transpositions"]
    wrong, moved, foreign = (int(own.sum()) for own in (result.errors, result["count"], result.intrusions))
    if not wrong:
        return f"There is no error in {counted(int(result.responses), 'response')}."
    kinds = f"{moved / wrong:.0%} are another item of the list, and {foreign / wrong:.0%} an item from outside it"
    return paragraph(f"Of {counted(wrong, 'error')}, {kinds}.", _gradient(view))


def _figures(view: View) -> Iterator[Block]:
    if (result := view.parts["transpositions"])["count"].any():
        caption = f"{_gradient(view)} By chance, a transposition would take any other item of its list alike."
        numbers = result[["count", "expected"]]
        yield Figure("transpositions", "Transpositions", caption, transpositions, (result,), numbers)


TRANSPOSITIONS = Topic("transpositions", SECTION, _figures, "What kind of errors are there?", _answer)
