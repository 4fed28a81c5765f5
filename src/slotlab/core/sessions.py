"""Sessions, each with neurons and trials of its own, as one Recording."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from slotlab.core.categories import Categories
from slotlab.core.errors import InputError, expect
from slotlab.core.events import Events
from slotlab.core.recording import Recording
from slotlab.core.spaces import Space

MAX_VALUES = 500_000_000  # of activity that is held whole
# What stands in for a field that only some sessions have. Without an entry, such a field is dropped.
_FILLS = {"responses": np.nan, "latencies": np.nan, "surplus": np.nan, "asked": True}


def combine(sessions: Iterable[Recording]) -> Recording:
    """One Recording of sessions with the same task, but different neurons and trials.

    Nothing is resampled, and no sequence has to come in more than one session: every analysis estimates each
    neuron's part from that neuron's own trials. A session may be a single neuron.

    Args:
        sessions: Recordings with activity, of one sequence length and one bin width.
    """
    expect("sessions", sessions, Iterable, "a list of Recordings")
    given = list(sessions)
    for number, own in enumerate(given, 1):
        expect(f"Session {number}", own, Recording, "a Recording for each session, all of one sequence length")
        if own.activity is None or own.events is None:
            raise InputError(f"Session {number} has no activity or no events. Give it both, or leave it out.")
    if not given:
        raise InputError("There are no sessions to combine. Give a list of Recordings.")
    if len({(own.events.go is None and own.activity_steps) for own in given if own.events}) > 1:
        given = [own.at() for own in given]  # without a go cue, each ends where its own activity does
    _agree("sequence length", [own.length for own in given])
    _agree("bin width", [own.bin_width and round(own.bin_width, 9) for own in given])
    _agree("kind of items", [_kind(own.space) for own in given])
    _agree("set of conditions", [sorted(own.conditions) for own in given])

    shapes = np.array([np.shape(own.activity) for own in given])  # type: ignore[arg-type]
    check_size((int(shapes[:, 0].sum()), *map(int, shapes[:, 1:].max(axis=0))))
    labels = [np.zeros(len(own), int) if own.sessions is None else numbered(own.sessions) for own in given]
    firsts = np.cumsum([1, *(own.max() + 1 for own in labels)])
    arrays: Any = {
        name: _stacked([getattr(own, name) for own in given], [len(own) for own in given], _FILLS.get(name))
        for name in ("stimuli", "subjects", *_FILLS)
    }
    return Recording(
        **arrays,
        events=_events([own.events for own in given if own.events]),
        activity=padded([own.activity for own in given]),
        space=max((own.space for own in given), key=lambda space: getattr(space, "count", 0)),
        conditions={name: np.concatenate([own.conditions[name] for own in given]) for name in given[0].conditions},
        model=all(own.model for own in given),
        ordered=all(own.ordered for own in given),
        sessions=np.concatenate([own + first for own, first in zip(labels, firsts)]),
        bin_width=given[0].bin_width,
    )


def one_for_each_length(recordings: Sequence[Recording]) -> list[Recording]:
    """Recordings with activity that have the same length are sessions, and are combined."""
    groups: dict[object, list[Recording]] = {}
    for i, own in enumerate(recordings):
        groups.setdefault((own.length, i if own.activity is None else None), []).append(own)
    return [own[0] if len(own) == 1 else combine(own) for own in groups.values()]


def check_size(shape: Sequence[int]) -> None:
    """Refuse activity (trial, time, neuron) that is too large to make, before it is made."""
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            f"{shape[0]:,} trials of {shape[1]:,} bins and up to {shape[2]:,} neurons at a time are too many: the "
            f"limit is {MAX_VALUES:,} numbers. Use wider bins, or fewer trials."
        )


def numbered(labels: np.ndarray) -> np.ndarray:
    """Each label's number, from 0."""
    return np.unique(labels, return_inverse=True)[1]


def padded(arrays: Sequence[Any], fill: Any = np.nan, dtype: Any = np.float32) -> np.ndarray:
    """One after another along their first axis, and filled up to the largest along the others."""
    shapes = np.array([np.shape(own) for own in arrays])
    whole = np.full((shapes[:, 0].sum(), *shapes[:, 1:].max(axis=0)), fill, dtype)
    for own, end, shape in zip(arrays, shapes[:, 0].cumsum(), shapes):
        whole[end - shape[0] : end, *map(slice, shape[1:])] = np.asarray(own)
    return whole


def _agree(what: str, values: Sequence[object]) -> None:
    for number, own in enumerate(values, 1):
        if own != values[0]:
            raise InputError(f"The {what} is {values[0]} in session 1, but {own} in session {number}. Make them alike.")


def _kind(space: Space) -> str:
    """Sessions may have seen different numbers of categories, but not different circles."""
    return "categories" if isinstance(space, Categories) else f"{space.scale.items} of period {space.scale.period:.6g}"


def _stacked(arrays: Sequence[Any], trials: Sequence[int], fill: Any = None) -> np.ndarray | None:
    known = [own for own in arrays if own is not None]
    if not known or (fill is None and len(known) < len(arrays)):
        return None
    if fill is None:
        return np.concatenate(arrays)
    filled = [np.empty((count, 0)) if own is None else own for own, count in zip(arrays, trials)]
    return padded(filled, fill, type(fill))


def _events(each: Sequence[Events]) -> Events:
    """Those that every session has."""
    first, trials = each[0], [len(own.onset) for own in each]
    names = [own.name for own in fields(first) if isinstance(getattr(first, own.name), np.ndarray)]
    arrays: Any = {name: _stacked([getattr(own, name) for own in each], trials) for name in names}
    shared = [name for name in first.others if all(name in own.others for own in each)]
    others = {name: np.concatenate([own.others[name] for own in each]) for name in shared}
    return replace(first, **arrays, others=others, item_steps=max(own.item_steps for own in each))
