"""Which item a response is scored against, and signs that it would be the wrong one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from slotlab.core import circular
from slotlab.core.errors import InputError
from slotlab.core.recording import Recording
from slotlab.io.tables.advice import Refusal, counted
from slotlab.io.tables.grouping import TableTrials
from slotlab.io.tables.rows import meets
from slotlab.io.tables.scales import outnumber

_NEAR = np.pi / 8


def backward_trials(trials: TableTrials, backward: str | None) -> np.ndarray:
    """Whether each trial was recalled last item first."""
    cells, chosen = trials.cells, np.full(len(trials), backward == "all")
    if backward not in (None, "all", "none"):
        if "=" not in str(backward):
            raise InputError(f"--backward {backward} is not allowed. Give all, none, or rows, as in task=back.")
        chosen = meets(cells.sheet, cells.columns, str(backward), "--backward")[1][cells.origin[trials.first_rows]]
    if chosen.any():
        if cells.asked is not None:
            raise InputError("--backward is for whole lists, and here one item is probed. Leave it out.")
        cells.sheet.notes.append(f"Recalled backward: {counted(chosen.sum(), 'trial')}. Positions are those shown.")
    return chosen


def refuse_reversed(recordings: Sequence[Recording], backward: str | None) -> None:
    """Refuse responses that fit the reversed list: most of them, most of a condition's, or many without a fault."""
    parts = []
    for own in recordings:
        if own.responses is not None and own.asked is None and backward != "none":
            kept, turned = (own.space.error(own.responses, own.stimuli[:, ::step]).sum(axis=1) for step in (1, -1))
            flawless = (turned == 0) & (kept > 0) & (own.length > 3)
            parts.append(pd.DataFrame(dict(enumerate([kept - turned, flawless, *own.conditions.values()]))))
    if not parts:
        return
    table = pd.concat(parts)
    groups = [("", table)] + [
        (f" with {name} = {value}", part)
        for column, name in enumerate(recordings[0].conditions, 2)
        for value, part in table.groupby(column)
    ]
    for which, part in reversed(groups):
        better, worse = part[0].to_numpy() > 1e-9, part[0].to_numpy() < -1e-9
        if outnumber(better, worse, times=2) or part[1].sum() > max(9, len(part) / 4):
            everywhere = backward is None and outnumber(table[0].to_numpy() > 0, table[0].to_numpy() < 0, times=4)
            raise Refusal(
                f"{better.sum():,} of {counted(len(part), 'trial')}{which} fit their list better in the opposite "
                "order. Say which lists were to be recalled backward: --backward all, --backward COLUMN=VALUES for "
                "some, or --backward none.",
                *[("backward", "all")] * everywhere,
            )


def refuse_relative(recordings: Sequence[Recording]) -> None:
    """Refuse non-targets if swaps lie at target + non-target. Target - non-target shows how many do by chance."""
    hits = []
    for own in recordings:
        if own.space.scale.period and own.responses is not None and own.asked is not None:
            target, response = own.stimuli[own.asked][:, None], own.responses[own.asked][:, None]
            others = own.stimuli[~own.asked].reshape(len(own), own.length - 1)
            near = circular.distance(response, [target + others, others, target - others]) < _NEAR
            hits.append(near.any(axis=2) & (circular.distance(response, target)[:, 0] > 2 * _NEAR))
    if hits:
        relative, absolute, chance = np.hstack(hits)
        if outnumber(relative, absolute) and outnumber(relative, chance):
            raise InputError(
                f"its non-targets look relative to the target: {relative.sum():,} misses lie at target + non-target, "
                f"and {absolute.sum():,} at a non-target. Add the target to each, modulo the circle."
            )
