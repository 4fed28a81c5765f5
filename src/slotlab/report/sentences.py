"""Findings in plain sentences, made from the numbers."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import xarray as xr

from slotlab.analysis.behavior import has_learned
from slotlab.analysis.chance import chance_of
from slotlab.analysis.findings import Findings
from slotlab.analysis.seam import View
from slotlab.papers.wang.connectivity import find_motifs
from slotlab.papers.wang.report.conditions import MOST_CONDITIONS, grouped, varied_settings
from slotlab.papers.wang.types import type_of
from slotlab.report.blocks import counted, listing
from slotlab.report.verdicts import describe_codes

RECALLED = 0.25  # rad
_TYPES = {
    "1": "is type 1: its error has no spike at length 5",
    "2": "is type 2: its error spikes at length 5",
    "none": "has not learned the task: it recalls no item of any sequence, so it has no type",
}


def describe(view: View, length: int | None = None) -> str:
    """A paragraph on one network or data set. Of data, it gives the errors at `length` or the commonest length."""
    parts, sentences = view.parts, []
    if "performance" in parts:
        sentences.append(_performance(parts["performance"]))
    if "behavior" in parts:
        sentences += _behavior(view) if "trained" in parts["behavior"].coords else [_errors(parts["behavior"], length)]
    if "decoding" in parts:
        sentences.append(describe_codes(parts["decoding"]))
    if "circuit" in parts:
        positions = np.unique(parts["circuit"].member_position).tolist()
        motifs = find_motifs(parts["connections"].to_dataframe())
        sentences.append(
            f"Sensory, slot and readout groups exist for {'items' if len(positions) > 1 else 'item'} "
            f"{listing(positions)}, and {motifs.present.sum()} of the {len(motifs)} motifs are found."
        )
    elif "decoding" in parts and view.settings:
        sentences.append("It has no separate sensory, slot and readout groups.")
    return f"{view.source}: {' '.join(sentences)}"


def describe_assumption(view: View) -> str:
    """For weights that came without a task: which one they were run on, and how that went."""
    failure = "The network fails it, so what follows says little about the task that it was made for. "
    outcome = "" if has_learned(view.parts["behavior"]) else failure
    return (
        "These weights name no task, so the paper's was assumed: forward recall of 16 angles, each shown for one "
        f"step, with no gaps and no delay. {outcome}To name another, use --set, as in --set task.delay=3, or "
        "task= in Python."
    )


def _performance(result: xr.Dataset) -> str:
    trials = counted(result.trials, "fresh trial")
    if "rms_error" not in result:  # a stored result that judged one step of each trial
        where, error = f"At the last weighted step of {trials}", result.final_error
    else:
        where, error = f"On {trials}", result.rms_error
    chance = f" (the best constant output: {float(result.chance):.1%})" if "chance" in result else ""
    right = f"gets {float(result.accuracy):.1%} of its answers right{chance} and " if "accuracy" in result else ""
    return f"{where}, it {right}has a root mean square error of {float(error):.3g}."


def _errors(result: xr.Dataset, length: int | None) -> str:
    if length is None or length not in result.length:
        length = int(max(zip(result.trials.values, result.length.values))[1])
    errors, chance = (
        ", ".join("none" if np.isnan(value) else f"{value:.2f}" for value in own.sel(length=length).values[:length])
        for own in (result.error, chance_of(result))
    )
    people = f" from {counted(result.subject.size, 'subject')}" if "subject" in result.coords else ""
    return (
        f"{counted(int(result.trials.sum()), 'trial')}{people}. At length {length} the errors by position are "
        f"{errors} rad; chance, with the responses shuffled, is {chance}."
    )


def _behavior(view: View) -> list[str]:
    result = view.parts["behavior"]
    sentences = [f"It {_TYPES[type_of(view)]}."] if type_of(view) else []
    for words, lengths in (("trained", result.trained), ("unseen", ~result.trained)):
        if lengths.any():
            errors = result.mean_error[lengths]
            span = " to ".join(dict.fromkeys(f"{float(end):.2f}" for end in (errors.min(), errors.max())))
            sentences.append(f"At {words} lengths its error is {span} rad.")
    good = result.position[result.error.max("length") < RECALLED].values.tolist()
    if good:
        sentences.append(
            f"It recalls {'items' if len(good) > 1 else 'item'} {listing(good)} to within "
            f"{RECALLED} rad at every length."
        )
    if skip := result.attrs.get("first_skip"):
        sentences.append(f"At length {int(result.length[~result.trained][-1])} its first skip is at position {skip}.")
    return sentences


def _counted_types(views: Sequence[View]) -> str:
    counts = Counter(type_of(view) for view in views)
    words = {"1": "of type 1", "2": "of type 2", "none": "that did not learn the task"}
    return listing([f"{counts[kind]} {words[kind]}" for kind in words if counts[kind]])


def _types(views: Sequence[View], study: str) -> list[str]:
    conditions = grouped(views, varied_settings(views)[1])
    if len(conditions) == 1:
        return [f"{study}: {_counted_types(views)}."]
    if len(conditions) > MOST_CONDITIONS:
        return [f"{study}, in {len(conditions)} conditions. The tables below give their types."]
    sentences = [f"{study}."]
    for name, own in conditions.items():
        losses = dict.fromkeys(view.settings["training.loss"] for view in own)
        clauses = [
            f"{loss} gives {_counted_types([view for view in own if view.settings['training.loss'] == loss])}"
            for loss in losses
        ]
        sentences.append(f"With {name}, {'; '.join(clauses)}.")
    return sentences


def describe_population(findings: Sequence[Findings], missing: int) -> list[str]:
    """Sentences on a study as a whole."""
    views, sentences = [view for own in findings for view in own.views()], []
    if (typed := [view for view in views if type_of(view)]) and len(findings) > 1:
        per_cue = ", counting each order of report" * (len(views) > len(findings))
        sentences += _types(typed, f"The study has {counted(len(findings), 'network')}{per_cue}")
    for kind in "12" if len(findings) > 4 else "":
        if slots := [int(view.parts["decoding"].slots) for view in views if type_of(view) == kind]:
            wired = sum("circuit" in view.parts for view in views if type_of(view) == kind)
            sentences.append(
                f"Type {kind} networks have {min(slots)} to {max(slots)} leading slots (median {np.median(slots):g}); "
                f"{wired} of {len(slots)} have separate sensory, slot and readout groups."
            )
    if failed := [own.name for own in findings if own.failure]:
        sentences.append(
            f"{counted(len(failed), 'network')} diverged: {listing(failed[:5])}{' and more' * (len(failed) > 5)}."
        )
    if older := sum(bool(own.older) for own in findings):
        sentences.append(
            f"The results of {counted(older, 'network')} are those of an older analysis, and cannot be redone "
            "without the weights. The tables mark them as older."
        )
    if missing:
        sentences.append(
            f"{counted(missing, 'network')} of the study {'is' if missing == 1 else 'are'} "
            "not finished, and left out here."
        )
    return sentences
