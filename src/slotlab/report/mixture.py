"""The mixture: are errors imprecision, swaps or guesses?"""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr
from scipy import special

from slotlab.analysis.chance import chance_of
from slotlab.analysis.mixture_fit import PARAMETERS
from slotlab.analysis.seam import View
from slotlab.core.spaces import Scale
from slotlab.plot.mixtures import at_length, error_distribution, mixture, swaps
from slotlab.report.behavior import SECTION
from slotlab.report.blocks import Block, Figure
from slotlab.report.joint import JointTopic, each_in_words, numbers_of, results_of
from slotlab.report.words import errors, named, paragraph, span

_WIDE = 0.6  # an interval of guesses that says next to nothing
_CLUSTERED = 0.85  # of a guess's error: a shuffled response that errs by less shows that stimuli are not spread out


def _longest(result: xr.Dataset) -> xr.Dataset:
    """Of the lengths that have a fit."""
    return result.sel(length=result.guess.dropna("length", how="all").length.max())


def _shares(result: xr.Dataset) -> str:
    own = _longest(result)[["n", *PARAMETERS, "guess_low", "guess_high"]].dropna("position", subset=["guess"])
    target, swap, guess = (f"{float(own[name].weighted(own.n).mean()):.0%}" for name in PARAMETERS[1:])
    kappa, only = own.kappa.dropna("position").values, own.position[own.kappa.isnull()].values
    if not len(kappa):
        return f"At length {int(own.length)} the responses cannot be told from guesses."
    deviation = np.sqrt(-2 * np.log(special.i1e(kappa) / special.i0e(kappa)))
    vague = own.position[(own.guess_high - own.guess_low > _WIDE) & own.kappa.notnull()].values
    where = f" at {named('position', vague)}" * (result.position.size > 1)
    return paragraph(
        f"At length {int(own.length)}, {target} of the responses are of the target, {swap} swaps and {guess} guesses.",
        f"The noise has a standard deviation of {errors(deviation, result)} (kappa {span(kappa, _kappa)}).",
        f"At {named('position', only)} the responses cannot be told from guesses." if len(only) else "",
        f"Guesses cannot be told from vague memories{where}." if len(vague) else "",
    )


def _kappa(value: float) -> str:
    return f"{value:.{int(value < 100)}f}"


def _gradient(own: xr.Dataset) -> str:
    """At one length."""
    if "share" not in own or np.isnan((near := own.sel(distance=1)).share):
        return ""
    low, high, expected = (float(near[name]) for name in ("share_low", "share_high", "expected"))
    verdict = "favour" if low > expected else "avoid" if high < expected else "are not seen to favour"
    return (
        f"Swaps {verdict} neighbours in the list: {float(near.share):.0%} take one (95% interval {low:.0%} to "
        f"{high:.0%}), where chance gives {expected:.0%}."
    )


def _answer(view: View) -> str:
    result, recall = view.parts["mixture"], view.parts["behavior"]
    own = _longest(result)
    clustered = not view.settings and chance_of(recall, "mean_error").mean() < _CLUSTERED * Scale.of(recall).guess
    return paragraph(
        _shares(result),
        _gradient(own) if (own.swap_low > 0).any() else "",
        "The stimuli keep to part of the circle, so a guess at a likely value counts as a swap or as the target."
        if clustered
        else "",
    )


def _figures(views: Sequence[View]) -> Iterator[Block]:
    results = results_of(views, "mixture")
    length = max(int(_longest(own).length) for own in results.values())
    longest, of_people = at_length(results, length), "subject" in next(iter(results.values())).dims
    if not views[0].settings:  # a network's errors mostly fill one bin
        caption = f"Response less target at length {length}, over all positions. Lines are the fitted mixture."
        numbers = numbers_of(longest, ["density", "fitted"])
        yield Figure("error-distribution", "The errors", caption, error_distribution, (results, length), numbers)
    caption = paragraph(
        each_in_words(results, _shares),
        "Trials are pooled; bars are 95% intervals"
        + ", which allow for differences between subjects" * of_people
        + ".",
        "Kappa is of the full circle. The model is that of Bays, Catalao and Husain (2009).",
    )
    numbers = numbers_of(results, [name + end for name in PARAMETERS for end in ("", "_low", "_high")])
    yield Figure("mixture", "Targets, swaps and guesses", caption, mixture, (results,), numbers)
    if swapping := {name: own for name, own in longest.items() if _gradient(own) and (own.swap_low > 0).any()}:
        caption = paragraph(each_in_words(swapping, _gradient), f"At length {length}. Bars are 95% intervals.")
        numbers = numbers_of(swapping, ["share", "share_low", "share_high", "expected"])
        drawn = {name: results[name] for name in swapping}
        yield Figure("swaps", "Swaps by distance", caption, swaps, (drawn, length), numbers)


MIXTURE = JointTopic(
    "mixture", SECTION, question="Are errors imprecision, swaps or guesses?", answer=_answer, together=_figures
)
