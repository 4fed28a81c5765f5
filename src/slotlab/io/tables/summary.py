"""Saying what was read from a user's table and array, and what was left."""

import logging
from collections.abc import Iterable

import numpy as np

from slotlab.io.tables.alignment import Alignment
from slotlab.io.tables.angles import Angles
from slotlab.io.tables.grouping import TableTrials
from slotlab.io.tables.labels import folded

_log = logging.getLogger(__name__)
_MOST_LISTED = 30


def log_reading(source: str, trials: TableTrials, angles: Angles, neurons: Alignment | None) -> None:
    """What was read is logged as INFO. What was left is a WARNING, which Python shows by default."""
    cells, who = trials.cells, ""
    if trials.subjects is not None:
        names = dict.fromkeys(trials.subjects.tolist())
        who = f" of {_counted(len(names), 'subject')} ({_listed(names)})"
    _log.info("Read %s: %s%s.", source, _counted(len(trials), "trial"), who)
    lengths = zip(*np.unique(trials.lengths, return_counts=True))
    _log.info("Lengths: %s.", ", ".join(f"{length} ({_counted(count, 'trial')})" for length, count in lengths))

    used = {name: cells.headers[name] for name in cells.text if neurons or name not in ("onset", "go")}
    roles = (header if folded(header) == name else f"{header} (as {name})" for name, header in used.items())
    _log.info("Columns used: %s.", _listed(roles))
    _log.info("Angles: %s.", angles.scale)
    if neurons:
        _log_activity(trials, neurons)
    if ignored := [header for header in cells.all_headers if header and header not in used.values()]:
        _log.warning("Columns ignored: %s.", _listed(ignored))
    if "response" in cells:
        left = len(cells.text) if angles.responses is None else np.isnan(angles.responses).sum()
        if left:
            reasons = f"{left - angles.coded:,} empty, {angles.coded:,} with a --missing code"
            _log.warning("Responses left out: %s of %s (%s).", f"{left:,}", f"{len(cells.text):,}", reasons)


def _log_activity(trials: TableTrials, neurons: Alignment) -> None:
    _, bins, count = neurons.activity.shape
    order = f"matched by its {' and '.join(neurons.matched)} coordinates"
    if not neurons.matched:
        order = f"taken to run from {trials.name(0)} to {trials.name(len(trials) - 1)}"
    _log.info("Activity: %s and %s, %s.", _counted(bins, "bin"), _counted(count, "neuron"), order)
    if padded := (neurons.complete < bins).sum():
        shared = _counted((neurons.complete - neurons.go).min() + 1, "bin")
        _log.warning(
            "Padding left out: in %s. The shortest has %s from its go cue on.", _counted(padded, "trial"), shared
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _listed(items: Iterable[object]) -> str:
    words = [" ".join(str(item).split()) for item in items]
    rest = len(words) - _MOST_LISTED
    return ", ".join(words[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
