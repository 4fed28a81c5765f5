"""Saying what was read from a user's table and array, and what was left."""

import logging

import numpy as np

from slotlab.io.tables.advice import counted, listed
from slotlab.io.tables.alignment import Alignment
from slotlab.io.tables.coding import Items
from slotlab.io.tables.grouping import TableTrials
from slotlab.io.tables.labels import folded

_log = logging.getLogger(__name__)


def log_reading(source: str, trials: TableTrials, items: Items, neurons: Alignment | None) -> None:
    """What was read is logged as INFO. What was left is a WARNING, which Python shows by default."""
    cells, sheet, who = trials.cells, trials.cells.sheet, ""
    if trials.subjects is not None:
        names = dict.fromkeys(trials.subjects.tolist())
        who = f" of {counted(len(names), 'subject')} ({listed(names)})"
    _log.info("Read %s: %s%s.", source, counted(len(trials), "trial"), who)
    lengths = zip(*np.unique(trials.lengths, return_counts=True))
    _log.info("Lengths: %s.", ", ".join(f"{length} ({counted(count, 'trial')})" for length, count in lengths))

    headers = {name: cells.headers[name] for name in cells.places}
    roles = (header if folded(header) == folded(name) else f"{header} (as {name})" for name, header in headers.items())
    _log.info("Columns used: %s.", listed(roles))
    for note in (*sheet.notes, items.scale):
        _log.info("%s", note)
    for name in cells.columns.by:
        values, counts = np.unique(condition := trials.condition(name), return_counts=True)
        _log.info(
            "By %s: %s.", name, listed(f"{own} ({counted(count, 'trial')})" for own, count in zip(values, counts))
        )
        if shared := (levels := trials.levels(condition)).gt(1).sum():
            whole = "Each subject is in every level"
            some = f"{shared:,} of {counted(len(levels), 'subject')} are in several levels"
            _log.info("%s of %s, and taken to be one person.", whole if levels.min() == len(values) else some, name)
    if neurons:
        _log_activity(trials, neurons)
    taken = {place for places in cells.places.values() for place in places}
    if ignored := [own for place, own in enumerate(sheet.headers[: sheet.width]) if own and place not in taken]:
        _log.warning("Columns ignored: %s.", listed(ignored))
    for line in sheet.left:
        _log.warning("%s", line)
    if "response" in cells:
        _log_responses(trials, items)


def _log_responses(trials: TableTrials, items: Items) -> None:
    cells = trials.cells
    asked = np.ones(len(cells), bool) if cells.asked is None else cells.asked
    if left := asked.sum() if items.responses is None else np.isnan(items.responses[asked]).sum():
        # A report of an angle that is lacking has no error, but a category that is lacking is wrong.
        fate = "Responses left out" if items.space(2).scale.period else "Omissions"
        reasons = f"{left - items.coded:,} empty, {items.coded:,} with a --missing code"
        _log.warning("%s: %s of %s (%s).", fate, f"{left:,}", f"{asked.sum():,}", reasons)
    if surplus := np.isfinite(items.surplus).sum():
        _log.warning("Past the end of their list: %s.", counted(surplus, "response"))


def _log_activity(trials: TableTrials, neurons: Alignment) -> None:
    _, bins, count = neurons.activity.shape
    order = f"matched by its {' and '.join(neurons.matched)} coordinates"
    if not neurons.matched:
        order = f"taken to run from {neurons.span}"
    _log.info("Activity: %s and %s, %s.", counted(bins, "bin"), counted(count, "neuron"), order)
    if neurons.unrecorded:
        _log.info("Not recorded: %s of %s trials of a neuron.", f"{neurons.unrecorded:,}", f"{len(trials) * count:,}")
    if padded := (neurons.complete < bins).sum():
        shared = counted((neurons.complete - neurons.go).min() + 1, "bin")
        _log.warning(
            "Padding left out: in %s. The shortest has %s from its go cue on.", counted(padded, "trial"), shared
        )
