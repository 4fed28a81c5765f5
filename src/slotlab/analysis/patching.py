"""Interventions: swap or silence neurons at one step, and see which items suffer (C.4.3)."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from slotlab import circular
from slotlab.analysis.arguments import Populations, checked
from slotlab.analysis.populations import each_group
from slotlab.errors import InputError
from slotlab.models.dynamics import emit, evolve
from slotlab.models.rnn import RNN
from slotlab.models.simulation import Simulation
from slotlab.recording.recording import read_out

Neurons = Sequence[int] | np.ndarray


@checked
def patch(
    net: RNN,
    neurons: Neurons,
    step: int,
    *,
    length: int | None = None,
    trials: int = 1000,
    seed: int = 0,
    cue: str | None = None,
) -> xr.DataArray:
    """How much each item's error grows when, at `step`, `neurons` get their activity on another sequence.

    Neurons count from 0 and steps from 1. The run with and the run without the patch share their noise.
    """
    return _damage(net, [neurons], [step], True, length, trials, seed, cue).isel(group=0, time=0)


@checked
def silence(
    net: RNN,
    neurons: Neurons,
    step: int,
    *,
    length: int | None = None,
    trials: int = 1000,
    seed: int = 0,
    cue: str | None = None,
) -> xr.DataArray:
    """Like `patch`, but the neurons are set to 0."""
    return _damage(net, [neurons], [step], False, length, trials, seed, cue).isel(group=0, time=0)


@checked
def patch_groups(
    net: RNN,
    populations: Populations,
    *,
    length: int | None = None,
    trials: int = 500,
    seed: int = 0,
    cue: str | None = None,
) -> xr.DataArray:
    """`patch` for every group of `trace_populations` at every step: (group, time, item)."""
    groups = {name: rows.neuron.to_numpy() for name, rows in each_group(populations)}
    return _damage(net, list(groups.values()), None, True, length, trials, seed, cue).assign_coords(group=list(groups))


def _damage(
    net: RNN,
    groups: Sequence[Neurons],
    steps: Sequence[int] | None,
    swap: bool,
    length: int | None,
    trials: int,
    seed: int,
    cue: str | None,
) -> xr.DataArray:
    own, other = (Simulation(net, length, trials, s, cue=cue) for s in np.random.SeedSequence(seed).spawn(2))
    last = min(own.activity_steps, other.activity_steps)
    steps = range(1, last + 1) if steps is None else steps
    if not all(1 <= step <= last for step in steps):
        raise InputError(f"step = {steps[0]} is outside the trial. Steps run from 1 to {last}.")
    for neurons in map(np.asarray, groups):
        if not (neurons.size and neurons.dtype.kind in "iu" and neurons.min() >= 0 and neurons.max() < net.hidden):
            raise InputError(f"neurons must be a list of whole numbers from 0 to {net.hidden - 1}.")

    p, dynamics = net.weights, net.dynamics
    damage = np.zeros((len(groups), len(steps), own.stimuli.shape[1]))
    for (rows, _, drive), donor in zip(own.drives(), other.chunks(own.chunk_size)):
        assert donor.activity is not None
        activity, stimuli, events = drive.copy(), own.stimuli[rows], own.events[rows]
        outputs = evolve(p, dynamics, activity)
        before = circular.error(read_out(outputs, events), stimuli)
        for g, s in np.ndindex(damage.shape[:2]):
            t = steps[s] - 1
            state = activity[:, t].copy()
            state[:, groups[g]] = donor.activity[:, t, groups[g]] if swap else 0
            # Only the trials that the intervention touches are run again, and only from that step.
            touched = np.flatnonzero((state != activity[:, t]).any(axis=1))
            if len(touched):
                changed = outputs[touched]
                changed[:, t] = emit(p, dynamics, state[touched])
                if t + 1 < drive.shape[1]:
                    changed[:, t + 1 :] = evolve(p, dynamics, drive[touched, t + 1 :], state[touched])
                after = circular.error(read_out(changed, events[touched]), stimuli[touched])
                damage[g, s] += (after - before[touched]).sum(axis=0)
    coords = {"time": list(steps), "item": np.arange(1, damage.shape[2] + 1)}
    return xr.DataArray(damage / trials, coords, ("group", "time", "item"))
