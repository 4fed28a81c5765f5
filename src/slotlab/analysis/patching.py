"""Interventions: swap or silence part of the state at one step, and see which items suffer (C.4.3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from slotlab.analysis.arguments import checked
from slotlab.analysis.design import Design
from slotlab.analysis.seam import Analysis, Source
from slotlab.analysis.verdict import describe, stands_out
from slotlab.core.errors import InputError, NotApplicable
from slotlab.models.dynamics import Intervention
from slotlab.models.rnn import RNN
from slotlab.models.simulation import Seed, Simulation

Neurons = Sequence[int] | np.ndarray
_TRIALS, _MOST_SUBSPACES = 500, 12
_SPANNED = 0.95  # of what an item's values add to the activity


@checked
def patch(
    net: RNN,
    neurons: Neurons,
    step: int,
    length: int | None = None,
    trials: int = 1000,
    seed: Seed = 0,
    intervene: Intervention | None = None,
    *,
    sequences: np.ndarray | None = None,
    **choices: Any,
) -> xr.DataArray:
    """How much each item's error grows when, at `step`, `neurons` get their activity on another sequence.

    Neurons count from 0 and steps from 1. The run with and the run without the patch share their noise.
    The other arguments are those of `Simulation`.
    """
    own, other = pair(net, length, trials, seed, intervene, sequences, choices)
    return damage(net, own, other, [neurons], [step]).isel(group=0, time=0)


@checked
def silence(
    net: RNN,
    neurons: Neurons,
    step: int,
    length: int | None = None,
    trials: int = 1000,
    seed: Seed = 0,
    intervene: Intervention | None = None,
    *,
    sequences: np.ndarray | None = None,
    **choices: Any,
) -> xr.DataArray:
    """Like `patch`, but the neurons are set to 0."""
    own = pair(net, length, trials, seed, intervene, sequences, choices)[0]
    return damage(net, own, None, [neurons], [step]).isel(group=0, time=0)


def pair(
    net: RNN,
    length: int | None,
    trials: int,
    seed: Seed,
    intervene: Intervention | None,
    sequences: np.ndarray | None,
    choices: dict[str, Any],
) -> tuple[Simulation, Simulation]:
    """The trials to patch, and as many random ones to take the patches from."""
    first, second = np.random.default_rng(seed).spawn(2)
    own = Simulation(net, length, trials, first, intervene, sequences=sequences, **choices)
    trials, length = own.stimuli.shape
    return own, Simulation(net, length, trials, second, intervene, **choices)


def damage(
    net: RNN, own: Simulation, donors: Simulation | None, groups: Sequence[Neurons], steps: Sequence[int] | None = None
) -> xr.DataArray:
    """The added error (group, time, item) when a group takes the donors' activity at a step, or else 0."""
    last = min(own.activity_steps, (donors or own).activity_steps)
    steps = range(1, last + 1) if steps is None else steps
    if not all(1 <= step <= last for step in steps):
        raise InputError(f"step = {steps[0]} is outside the trial. Steps run from 1 to {last}.")
    for neurons in map(np.asarray, groups):
        if not (neurons.size and neurons.dtype.kind in "iu" and neurons.min() >= 0 and neurons.max() < net.hidden):
            raise InputError(f"neurons must be a list of whole numbers from 0 to {net.hidden - 1}.")

    added = np.zeros((len(groups), len(steps), own.stimuli.shape[1]))
    given = donors.chunks(own.chunk_size) if donors else None
    for rows, _, drive in own.drives():
        activity, outputs = net.run(drive, intervene=own.intervene)
        donor, trials = next(given).activity if given else None, np.arange(len(own.stimuli))[rows]
        before = _errors(own, outputs, trials)
        for g, s in np.ndindex(added.shape[:2]):
            t = steps[s] - 1
            state = activity[:, t].copy()
            state[:, groups[g]] = 0 if donor is None else donor[:, t, groups[g]]
            # Only the trials that the intervention touches are run again, and only from that step.
            if len(touched := np.flatnonzero((state != activity[:, t]).any(axis=1))):
                changed, state = outputs[touched], state[touched]
                changed[:, t] = net.observe(state)
                changed[:, t + 1 :] = net.run(drive[touched, t + 1 :], state, own.intervene, t + 1)[1]
                added[g, s] += (_errors(own, changed, trials[touched]) - before[touched]).sum(axis=0)
    coords = {"time": list(steps), "item": np.arange(1, added.shape[2] + 1)}
    return xr.DataArray(added / len(own.stimuli), coords, ("group", "time", "item"), attrs=own.space.scale._asdict())


def _errors(own: Simulation, outputs: np.ndarray, trials: np.ndarray | slice) -> np.ndarray:
    return own.space.error(own.responses(outputs, trials), own.stimuli[trials])


def patch_subspaces(source: Source, rng: np.random.Generator) -> xr.Dataset:
    """At the probe, each stored item's subspace gets its activity from another trial.

    Returns:
        `damage` (position, item), the added error of each item that is still to be reported, and the `dimensions`
        (position) that were patched.
    """
    net, own = source.net, source.activity(rng, _TRIALS)
    assert isinstance(own, Simulation) and own.events.go is not None
    if unread := own.task.outline.unread:
        raise NotApplicable(unread)
    assert own.events.report is not None
    probe, due = own.events.go - 1, own.events.report >= own.events.go[:, None]
    stored = np.flatnonzero(stands_out(source.results["decoding"]))[:_MOST_SUBSPACES]
    if not due.any() or not len(stored):
        raise NotApplicable("no item is reported after the probe" if len(stored) else "no item is seen to be stored")
    states = np.concatenate(
        [net.run(drive)[0][np.arange(len(drive)), probe[rows] - 1] for rows, _, drive in own.drives()]
    )
    design = Design.of(own, regression=True)
    bases = [_span(effects) for effects in design.estimate(design.indicators(own.stimuli), states)[stored]]
    changes, added = np.roll(states, 1, axis=0) - states, np.zeros((len(stored), due.shape[1]))
    for rows, _, drive in own.drives():
        activity, outputs = net.run(drive)
        before, t = _errors(own, outputs, rows), probe[rows].min() - 1
        for i, basis in enumerate(bases):
            swap = _adding(changes[rows] @ basis.T @ basis, probe[rows])
            changed = outputs.copy()
            changed[:, t:] = net.run(drive[:, t:], activity[:, t - 1] if t else None, swap, t)[1]
            added[i] += ((_errors(own, changed, rows) - before) * due[rows]).sum(axis=0)
    return xr.Dataset(
        {
            "damage": (("position", "item"), added / np.where(due.any(axis=0), due.sum(axis=0), np.nan)),
            "dimensions": ("position", [len(basis) for basis in bases]),
        },
        {"position": stored + 1, "item": np.arange(1, due.shape[1] + 1)},
        describe(own),
    )


def _span(effects: np.ndarray) -> np.ndarray:
    _, sizes, axes = np.linalg.svd(effects, full_matrices=False)
    return axes[: 1 + np.searchsorted(np.cumsum(sizes**2), _SPANNED * np.sum(sizes**2))]


def _adding(changes: np.ndarray, steps: np.ndarray) -> Intervention:
    def intervene(step: int, activity: np.ndarray) -> None:
        activity[steps == step] += changes[steps == step]

    return intervene


PATCHING = Analysis("patching", patch_subspaces, needs=["decoding"], title="Patching")
