"""Every analysis that applies to a network or a recording, in one call."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from slotlab.analysis.arguments import checked
from slotlab.analysis.behavior import behavior, first_skip, losses_of_outputs, network_type
from slotlab.analysis.connectivity import measure_connections
from slotlab.analysis.decoding import cross_decode
from slotlab.analysis.geometry import planes
from slotlab.analysis.learning import learning_curve
from slotlab.analysis.patching import patch_groups
from slotlab.analysis.performance import performance
from slotlab.analysis.populations import decode_groups, trace_populations, tuning, tuning_maps
from slotlab.analysis.settings import AnalysisSettings
from slotlab.errors import InputError
from slotlab.models.rnn import RNN
from slotlab.models.simulation import Simulation
from slotlab.recording.recording import Recording
from slotlab.tasks.serial_recall import SerialRecall

# Results by name: "learning", "performance", "behavior", "held_out", "geometry", "decoding", "circuit",
# "connections". In a cued task all but "learning" come twice, as "forward/behavior" and so on.
Parts = dict[str, xr.Dataset]
_GEOMETRY_SEQUENCES, _PATCHED_SEQUENCES, _UNSEEN_SEQUENCES = 1000, 500, 100
# Raise one when its analysis would give another answer: stored results of an earlier version are then redone.
VERSIONS = {
    "learning": 1,
    "performance": 2,
    "behavior": 2,
    "held_out": 1,
    "geometry": 2,
    "decoding": 2,
    "circuit": 1,
    "connections": 1,
}


def is_older(name: str, attrs: Mapping[str, Any]) -> bool:
    """Whether an earlier version of its analysis made the part with this name and these attributes."""
    return bool(attrs.get("version", 1) < VERSIONS[name.rpartition("/")[2]])


def _stamped(parts: Parts) -> Parts:
    return {name: part.assign_attrs(version=VERSIONS[name.rpartition("/")[2]]) for name, part in parts.items()}


@checked
def dissect(net: RNN, settings: AnalysisSettings | None = None, seed: int | np.random.SeedSequence = 0) -> Parts:
    """Behaviour, learning, geometry, cross-decoding and, where there is one, the circuit."""
    settings, rng = settings or AnalysisSettings(), np.random.default_rng(seed)
    parts = {"learning": learning_curve(net.history, threshold=settings.learned_error)} if net.history else {}
    if not isinstance(net.task, SerialRecall):
        trials = net.task.sample(rng, min(settings.sequences, _GEOMETRY_SEQUENCES))
        return _stamped(parts | {"performance": performance(net, trials, seed=rng)})
    for cue in ("forward", "backward") if net.task.order == "cued" else (None,):
        own = _behave(net, net.task, settings, cue, rng) | _look_inside(net, net.task, settings, cue, rng)
        parts |= {f"{cue}/{name}" if cue else name: part for name, part in own.items()}
    return _stamped(parts)


def dissect_recordings(recordings: list[Recording], settings: AnalysisSettings | None = None) -> Parts:
    """Whatever needs no weights, from one Recording for each length.

    Activity is analysed at `settings.length` or else at the length with the most trials, the longest of equals.
    """
    settings, parts = settings or AnalysisSettings(), {}
    if answered := [recording for recording in recordings if recording.responses is not None]:
        parts["behavior"] = behavior(answered)
    recorded = [r for r in recordings if r.activity is not None and settings.length in (None, r.length)]
    if recorded:
        chosen = max(recorded, key=lambda recording: (len(recording), recording.length))
        parts["decoding"] = cross_decode(chosen, slot_error=settings.slot_error)
        parts["geometry"] = planes(chosen).drop_vars("basis").assign(p=parts["decoding"].p.variable)
    elif settings.length and any(recording.activity is not None for recording in recordings):
        lengths = [recording.length for recording in recordings]
        raise InputError(f"analysis.length = {settings.length}, but the activity has lengths {lengths}. Choose one.")
    if not parts:
        raise InputError("There is nothing to analyse. Give recordings with responses or activity.")
    return _stamped(parts)


def _behave(
    net: RNN, task: SerialRecall, settings: AnalysisSettings, cue: str | None, rng: np.random.Generator
) -> Parts:
    result = behavior(Simulation(net, length, settings.sequences, rng, cue=cue) for length in task.lengths)
    skip = None
    if task.test_lengths:
        backward = "backward" in (cue, task.order)
        skip = first_skip(result, task.test_lengths[-1], margin=settings.skip_margin, backward=backward)
    silent = losses_of_outputs(np.zeros(1), task.angles)
    result = result.assign_coords(trained=result.length.isin(task.train_lengths)).assign_attrs(
        type=network_type(result, margin=settings.type_margin),
        **({"first_skip": skip} if skip else {}),  # netCDF has no None
        **{f"silent_{name}": float(loss.sum(axis=1).mean()) for name, loss in silent.items()},
    )
    parts = {"behavior": result}
    if net.history and net.history.settings["task"].get("values") == task.values:
        kept = {length: net.history.held_out.get(length) for length in task.train_lengths}
        samples = [Simulation(net, seed=rng, cue=cue, sequences=s) for s in kept.values() if s is not None and len(s)]
        if samples:
            samples += [Simulation(net, length, _UNSEEN_SEQUENCES, rng, cue=cue) for length in task.test_lengths]
            held_out = behavior(samples)[["error", "n", "mean_error"]]
            parts["held_out"] = held_out.assign_coords(trained=held_out.length.isin(task.train_lengths))
    return parts


def _look_inside(
    net: RNN, task: SerialRecall, settings: AnalysisSettings, cue: str | None, rng: np.random.Generator
) -> Parts:
    # At one timing, the middle of each range, a step means the same in every trial.
    net = net.replace(task=task.replace(delay=-(-sum(task.delay) // 2), gap=-(-sum(task.gap) // 2)))
    length, count, seed = (
        settings.length or task.train_lengths[-1],
        settings.sequences,
        int(rng.integers(2**32)),
    )
    few, train, test = (
        Simulation(net, length, trials, rng, cue=cue) for trials in (min(count, _GEOMETRY_SEQUENCES), count, count)
    )
    enough = count >= 10 * net.hidden  # with fewer, the paper's bare regression overfits
    decoding = cross_decode(train, test, tune_ridge=not enough, slot_error=settings.slot_error, seed=seed)
    parts = {"geometry": planes(few, seed=seed).drop_vars("basis").assign(p=decoding.p.variable), "decoding": decoding}
    if not (decoding.code == "slot").any():
        return parts

    tuned = tuning(train)
    thresholds = settings.model_dump(include={"readout_activity", "readout_weight", "tuning_variance", "group_size"})
    groups = trace_populations(net, tuned, **thresholds)
    if groups.empty:
        return parts
    neurons, patched = groups.neuron.to_numpy(), min(count, _PATCHED_SEQUENCES)
    circuit = xr.Dataset(
        {
            **{f"member_{column}": ("member", groups[column].tolist()) for column in groups},
            "activity": (("member", "time"), tuned["mean"].to_numpy().T[neurons]),
            "weights": (("member", "from_member"), net.w_rec[np.ix_(neurons, neurons)]),
            "decoded": decode_groups(groups, train, test, seed=seed),
            "patched": patch_groups(net, groups, length=length, trials=patched, seed=seed, cue=cue),
        },
        {name: ("item", tuned[name].to_numpy()) for name in ("onset", "report")},
        {"item_steps": task.item_steps},
    )
    if length >= 2:
        circuit["maps"] = _example_maps(net, groups, tuned, length, seed)
    measured = measure_connections(net, groups, backward="backward" in (cue, task.order), seed=seed)
    connections = xr.Dataset({column: ("connection", measured[column].tolist()) for column in measured})
    return parts | {"circuit": circuit, "connections": connections}


def _example_maps(net: RNN, groups: pd.DataFrame, tuned: xr.Dataset, length: int, seed: int) -> xr.DataArray:
    """The most variable neuron of each of the first two slots, against items 1 and 2 and against 3 and 4."""
    slot = groups[groups.role == "slot"]
    slot = slot.assign(sd=tuned.sd.to_numpy()[slot.neuron]).sort_values("sd").groupby("position").last()[:2]
    pairs = [pair for pair in ((1, 2), (3, 4)) if pair[1] <= length]
    maps = [tuning_maps(net, slot.neuron.tolist(), pair, length=length, seed=seed) for pair in pairs]
    stacked = xr.concat(maps, pd.Index([pair[0] for pair in pairs], name="first_item"))
    return stacked.assign_coords(example_slot=("neuron", slot.index.to_numpy()))


def populations_of(circuit: xr.Dataset) -> pd.DataFrame:
    """A circuit's groups as `trace_populations` gives them."""
    names = [str(name) for name in circuit if str(name).startswith("member_")]
    return pd.DataFrame({name.removeprefix("member_"): circuit[name].to_numpy() for name in names})
