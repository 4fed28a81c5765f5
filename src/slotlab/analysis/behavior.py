"""Behaviour: errors by length and position, order errors, and the two types of network (section 4, C.2)."""

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from slotlab import circular
from slotlab.analysis.arguments import Behavior, checked, expect
from slotlab.analysis.chance import shuffled_errors
from slotlab.errors import InputError
from slotlab.recording.recording import Recording, Sample
from slotlab.tasks.serial_recall import response_weights

LOSSES = {"mse": "mse", "weighted_mse": "weighted-mse"}
USELESS = circular.CHANCE / 4  # which is also the step between two of the paper's 16 values


@checked
def behavior(samples: Sample | Iterable[Sample]) -> xr.Dataset:
    """Recall errors in radians, from Recordings or Simulations of different lengths.

    A model that is silent counts as guessing (pi / 2). A missing response of a person is left out of `n`,
    and so is an item that is never asked for (`Events.report` is 0).

    Returns:
        `error`, `n` and `chance` (length, position), the error if each person's responses are shuffled among
        their trials; `mean_error`, `mean_chance` and `trials` (length); and `order_error` (length, position,
        item), the error of the response for a position if another item had been asked for. With subjects, also
        `subject_error` and its standard error `sem`. With raw outputs, also the response period's `mse`
        and `weighted_mse`.
    """
    each: Any = [samples] if hasattr(samples, "chunks") else samples
    parts = [_one_length(sample) for sample in each]  # one at a time: a generator's samples are never all held
    lengths = [part.position.size for part in parts]
    if not lengths or len(set(lengths)) < len(lengths):
        raise InputError(f"behavior() got recordings of lengths {lengths}. Give one recording for each length.")
    result = xr.concat(parts, pd.Index(lengths, name="length"), join="outer", data_vars="all").sortby("length")
    result["n"] = result.n.fillna(0).astype(int)
    if "subject_error" in result:
        count = result.subject_error.count("subject")
        squares = ((result.subject_error - result.subject_error.mean("subject")) ** 2).sum("subject")
        result["sem"] = np.sqrt(squares / (count * (count - 1)).where(count > 1))
    return result


def _one_length(sample: Sample) -> xr.Dataset:
    expect(sample, Sample, "Each sample of behavior()")
    length = sample.stimuli.shape[1]
    total, losses = np.zeros((length, length)), Counter[str]()
    own, responses = [], []
    for chunk in sample.chunks():
        errors = _errors(chunk)
        total += np.nansum(errors, axis=0)
        own.append(np.diagonal(errors, axis1=1, axis2=2).copy())  # a view would keep the chunk's errors alive
        responses.append(np.asarray(chunk.responses))
        losses.update(_summed_losses(chunk))
    scored = pd.DataFrame(np.concatenate(own))
    subjects = sample.subjects if isinstance(sample, Recording) else None
    chance = _chance(np.concatenate(responses), sample.stimuli, scored.notna().to_numpy(), subjects)
    count, positions = scored.count().to_numpy(), np.arange(1, length + 1)
    order_error, everything = total / np.where(count, count, np.nan)[:, None], count.sum() or np.nan
    result = xr.Dataset(
        {
            "error": ("position", np.diag(order_error)),
            "n": ("position", count),
            "chance": ("position", chance.mean().to_numpy()),
            "order_error": (("position", "item"), order_error),
            "mean_error": np.trace(total) / everything,
            "mean_chance": pd.Series(chance.to_numpy().ravel()).mean(),
            "trials": len(scored),
            **{name: loss / everything for name, loss in losses.items()},
        },
        {"position": positions, "item": positions},
    )
    if subjects is not None:
        means = scored.groupby(subjects).mean()
        result["subject_error"] = xr.DataArray(means.to_numpy(), {"subject": list(means.index), "position": positions})
    return result


def _errors(chunk: Recording) -> np.ndarray:
    """(trial, position, item), NaN where a position is not scored."""
    if chunk.responses is None:
        raise InputError("This Recording has no responses, so it has no behaviour to analyse.")
    measure = circular.distance if chunk.outputs is None else circular.error
    errors = measure(chunk.responses[:, :, None], chunk.stimuli[:, None, :])
    if chunk.events is not None and chunk.events.report is not None:
        errors[chunk.events.report == 0] = np.nan
    return errors


def _chance(
    responses: np.ndarray, stimuli: np.ndarray, scored: np.ndarray, subjects: np.ndarray | None
) -> pd.DataFrame:
    """What each scored response (trial, position) would err by on another trial. Silence is a guess on any."""
    people = np.zeros(len(stimuli), int) if subjects is None else pd.factorize(subjects, use_na_sentinel=False)[0]
    chance = np.full(stimuli.shape, np.nan)
    for i, rows in enumerate(scored.T):
        chance[rows, i] = shuffled_errors(np.nan_to_num(responses[rows, i]), stimuli[rows, i], people[rows])
    return pd.DataFrame(np.where(scored & np.isnan(responses), circular.CHANCE, chance))


def _summed_losses(chunk: Recording) -> dict[str, float]:
    if chunk.outputs is None or chunk.events is None or chunk.events.report is None:
        return {}
    asked = chunk.events.report > 0
    values, which = np.unique(chunk.stimuli[asked], return_inverse=True)
    reported = chunk.outputs[np.nonzero(asked)[0], chunk.events.report[asked] - 1]
    squares = (reported - circular.encode(values)[which]) ** 2
    return {name: float(np.vdot(squares, response_weights(values, loss)[which])) for name, loss in LOSSES.items()}


def losses_of_outputs(outputs: np.ndarray, angles: np.ndarray) -> dict[str, np.ndarray]:
    """Each unit's share (..., unit) of both losses, if `outputs` were given where `angles` were due."""
    squares = (outputs - circular.encode(angles)) ** 2
    return {name: squares * response_weights(angles, loss) for name, loss in LOSSES.items()}


def has_learned(result: xr.Dataset, useless: float = USELESS) -> bool:
    """Whether some item of some sequence is recalled, with an error below `useless`.

    To beat chance is not enough: a network that is run at the wrong delay does so, on what leaks out of it.
    Nor is a single item, if longer sequences were tried: echoing the last input takes no memory of order.
    """
    errors = result.get("error", result.mean_error)
    return bool((errors.where(result.length >= min(2, result.length.max())) < useless).any())


@checked
def network_type(result: Behavior, *, margin: float = 0.3, useless: float = USELESS) -> str:
    """Type "2" if the error at length 5 is `margin` above that at both 4 and 6, else "1" (C.2).

    A network has not learned the task, and is "none", unless it recalls an item of a sequence of two or more
    with an error below `useless`, a quarter of chance. Without lengths 4, 5 and 6, the type of one that has is "".
    """
    if not has_learned(result, useless):
        return "none"
    error = result.mean_error.to_series()
    if not {4, 5, 6} <= set(error.index):
        return ""
    return "2" if error[5] - max(error[4], error[6]) >= margin else "1"


@checked
def first_skip(result: Behavior, length: int, *, margin: float = 0.5, backward: bool = False) -> int | None:
    """The first position reported at which the response fits the next item better by `margin` (C.3.4)."""
    if length not in result.length:
        raise InputError(f"length = {length} is not in this result. Choose from {result.length.values.tolist()}.")
    errors = result.order_error.sel(length=length).to_numpy()
    order = range(length - 1, -1, -1) if backward else range(length)
    skips = (now + 1 for now, after in itertools.pairwise(order) if errors[now, now] - errors[now, after] >= margin)
    return next(skips, None)
