"""Findings in plain sentences, made from the numbers."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from slotlab.analysis.connectivity import find_motifs
from slotlab.analysis.findings import Findings, View
from slotlab.report.blocks import counted, listing

RECALLED = 0.25  # rad
_CODES = {
    "slot": ("is in a fixed slot", "are in fixed slots"),
    "chain": ("moves along a chain", "move along a chain"),
    "none": ("is not stored", "are not stored"),
    "undetermined": ("is undetermined", "are undetermined"),
}
_TYPES = {
    "1": "is type 1: its error has no spike at length 5",
    "2": "is type 2: its error spikes at length 5",
    "none": "has learned nothing: it is at chance at every length",
}


def describe(view: View) -> str:
    """A paragraph on one network or data set."""
    parts, sentences = view.parts, []
    if "performance" in parts:
        own = parts["performance"]
        right = f"is right on {float(own.accuracy):.1%} and " if "accuracy" in own else ""
        sentences.append(
            f"At the last weighted step of {counted(own.trials, 'fresh trial')}, it {right}has a root mean square "
            f"error of {float(own.final_error):.3g}."
        )
    if "behavior" in parts:
        sentences += _behavior(view)
    if "decoding" in parts:
        codes, positions = parts["decoding"].code.values, parts["decoding"].position.values
        clauses = [
            f"{'items' if len(own) > 1 else 'item'} {listing(own)} {verbs[len(own) > 1]}"
            for code, verbs in _CODES.items()
            if (own := positions[codes == code].tolist())
        ]
        sentences.append(f"Just before the go cue, {'; '.join(clauses)}.")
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


def _behavior(view: View) -> list[str]:
    result = view.parts["behavior"]
    sentences = [f"It {_TYPES[view.type]}."] if view.type else []
    if "trained" not in result.coords:
        length = int(result.length[result.n.max("position").values.argmax()])
        errors = result.error.sel(length=length)[:length].values
        people = f" from {counted(result.subject.size, 'subject')}" if "subject" in result.coords else ""
        trials = counted(int(result.n.max("position").sum()), "trial")
        listed = ", ".join("none" if np.isnan(error) else f"{error:.2f}" for error in errors)
        return [f"{trials}{people}. At length {length} the errors by position are {listed} rad."]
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


def describe_population(findings: Sequence[Findings], missing: int) -> list[str]:
    """Sentences on a study as a whole."""
    views = [view for own in findings for view in own.views()]
    counts = Counter(view.type for view in views if view.type)
    kinds = [
        f"{counts[kind]} {words}"
        for kind, words in (("1", "of type 1"), ("2", "of type 2"), ("none", "that learned nothing"))
        if counts[kind]
    ]
    sentences = []
    if kinds and len(findings) > 1:
        per_cue = ", counting each order of report" * (len(views) > len(findings))
        sentences.append(f"The study has {counted(len(findings), 'network')}{per_cue}: {listing(kinds)}.")
    for kind in "12" if len(findings) > 4 else "":
        if slots := [int(view.parts["decoding"].slots) for view in views if view.type == kind]:
            wired = sum("circuit" in view.parts for view in views if view.type == kind)
            sentences.append(
                f"Type {kind} networks have {min(slots)} to {max(slots)} leading slots (median {np.median(slots):g}); "
                f"{wired} of {len(slots)} have separate sensory, slot and readout groups."
            )
    if failed := [own.name for own in findings if own.failure]:
        sentences.append(
            f"{counted(len(failed), 'network')} diverged: {listing(failed[:5])}{' and more' * (len(failed) > 5)}."
        )
    if missing:
        sentences.append(
            f"{counted(missing, 'network')} of the study {'is' if missing == 1 else 'are'} "
            "not finished, and left out here."
        )
    return sentences
