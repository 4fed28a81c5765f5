"""The two types, in words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from slotlab.analysis.findings import Findings
from slotlab.analysis.seam import View
from slotlab.papers.wang.report.conditions import MOST_CONDITIONS, grouped, varied_settings
from slotlab.papers.wang.types import type_of
from slotlab.report.blocks import gathered
from slotlab.report.pages import MOST_EXAMPLES
from slotlab.report.topic import Topic
from slotlab.report.words import counted, listing, paragraph, span

_TYPES = {"1": "Type 1: its error has no spike at length 5.", "2": "Type 2: its error spikes at length 5."}


def _type(view: View) -> str:
    result = view.parts["behavior"]
    if type_of(view) not in _TYPES:
        return ""
    if skip := result.attrs.get("first_skip"):
        longest = int(result.length[~result.trained][-1])
        return paragraph(_TYPES[type_of(view)], f"At length {longest} its first skip is at position {skip}.")
    return _TYPES[type_of(view)]


def counted_types(views: Sequence[View]) -> str:
    counts = Counter(type_of(view) for view in views)
    words = {"1": "of type 1", "2": "of type 2", "none": "that did not learn the task"}
    return listing([f"{counts[kind]} {words[kind]}" for kind in words if counts[kind]])


def types_by_loss(views: Sequence[View]) -> str:
    losses = gathered((view.settings["training.loss"], view) for view in views)
    return "; ".join(f"{loss} gives {counted_types(own)}" for loss, own in losses.items())


def _counts(views: Sequence[View], study: str) -> list[str]:
    conditions = grouped(views, varied_settings(views)[1])
    if len(conditions) == 1:
        return [f"{study}: {counted_types(views)}."]
    if len(conditions) > MOST_CONDITIONS:
        return [f"{study}, in {len(conditions)} conditions. The tables below give their types."]
    return [f"{study}.", *(f"With {name}, {types_by_loss(own)}." for name, own in conditions.items())]


def describe_types(findings: Sequence[Findings]) -> list[str]:
    """Sentences on a study as a whole."""
    views = [view for own in findings for view in own.views() if view.parts]
    typed = [view for view in views if type_of(view)]
    if not typed or len(findings) == 1:
        return []
    per_cue = ", counting each order of report" * any(view.condition for view in typed)
    study = f"The study has {counted(len(findings), 'network')}"
    if len(typed) < len(views):
        study += f", of which {sum(any(map(type_of, own.views())) for own in findings)} have a task with types"
    sentences = _counts(typed, study + per_cue)
    for kind in "12" if len(findings) > MOST_EXAMPLES else "":
        own = [view.parts for view in typed if type_of(view) == kind and "decoding" in view.parts]
        if slots := [int(parts["decoding"].slots) for parts in own]:
            shared = sum("subspaces" in parts for parts in own)
            sentences.append(
                f"Type {kind} networks have {span(slots, '{:.0f}'.format)} leading slots (median "
                f"{np.median(slots):g}); {sum('circuit' in parts for parts in own)} of {len(slots)} have separate "
                f"sensory, slot and readout groups{f', and {shared} have such subspaces' * bool(shared)}."
            )
    return sentences


TYPE = Topic("behavior", question="Which of Wang et al.'s two types is it?", answer=_type)
