"""Behaviour: errors by length and position, order errors, and the two types of network (section 4, C.2)."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from slotlab import circular
from slotlab.errors import InputError
from slotlab.recording.recording import Recording, Sample
from slotlab.tasks.serial_recall import response_weights

LOSSES = {"mse": "mse", "weighted_mse": "weighted-mse"}


def behavior(samples: Sample | Iterable[Sample]) -> xr.Dataset:
    """Recall errors in radians, from Recordings or Simulations of different lengths.

    A model that is silent counts as guessing (pi / 2). A missing response of a person is left out of `n`.

    Returns:
        `error` and `n` (length, position); `mean_error` (length); and `order_error` (length, position, item),
        the error of the response for a position if another item had been asked for. With subjects, also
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
    length = sample.stimuli.shape[1]
    total, count = np.zeros((length, length)), np.zeros(length, int)
    losses: dict[str, float] = {}
    for chunk in sample.chunks():
        errors = _errors(chunk)
        total += np.nansum(errors, axis=0)
        count += np.isfinite(errors[:, :, 0]).sum(axis=0)
        for name, loss in _losses(chunk).items():
            losses[name] = losses.get(name, 0.0) + loss * len(chunk) / len(sample.stimuli)
    order_error = total / np.where(count, count, np.nan)[:, None]
    positions = np.arange(1, length + 1)
    result = xr.Dataset(
        {
            "error": ("position", np.diag(order_error)),
            "n": ("position", count),
            "order_error": (("position", "item"), order_error),
            "mean_error": np.trace(total) / (count.sum() or np.nan),
            **losses,
        },
        {"position": positions, "item": positions},
    )
    if isinstance(sample, Recording) and sample.subjects is not None:
        own = pd.DataFrame(np.diagonal(_errors(sample), axis1=1, axis2=2)).groupby(sample.subjects).mean()
        result["subject_error"] = xr.DataArray(own.to_numpy(), {"subject": list(own.index), "position": positions})
    return result


def _errors(chunk: Recording) -> np.ndarray:
    """(trial, position, item)"""
    if chunk.responses is None:
        raise InputError("This Recording has no responses, so it has no behaviour to analyse.")
    measure = circular.distance if chunk.outputs is None else circular.error
    return measure(chunk.responses[:, :, None], chunk.stimuli[:, None, :])


def _losses(chunk: Recording) -> dict[str, float]:
    if chunk.outputs is None or chunk.events is None or chunk.events.report is None:
        return {}
    values, which = np.unique(chunk.stimuli, return_inverse=True)
    reported = np.take_along_axis(chunk.outputs, chunk.events.report[..., None] - 1, axis=1)
    squares = (reported - circular.encode(values)[which]) ** 2
    return {
        name: float(np.vdot(squares, response_weights(values, loss)[which])) / which.size
        for name, loss in LOSSES.items()
    }


def losses_of_outputs(outputs: np.ndarray, angles: np.ndarray) -> dict[str, np.ndarray]:
    """Each unit's share (..., unit) of both losses, if `outputs` were given where `angles` were due."""
    squares = (outputs - circular.encode(angles)) ** 2
    return {name: squares * response_weights(angles, loss) for name, loss in LOSSES.items()}


def network_type(result: xr.Dataset, *, margin: float = 0.3, useless: float = 1.5) -> str:
    """Type "2" if the error at length 5 is `margin` above that at both 4 and 6, else "1" (C.2).

    A network whose error is above `useless` at every length is "none". Without those lengths, the type is "".
    """
    error = result.mean_error.to_series()
    if (error > useless).all():
        return "none"
    if not {4, 5, 6} <= set(error.index):
        return ""
    return "2" if error[5] - max(error[4], error[6]) >= margin else "1"


def first_skip(result: xr.Dataset, length: int, *, margin: float = 0.5, backward: bool = False) -> int | None:
    """The first position reported at which the response fits the next item better by `margin` (C.3.4)."""
    errors = result.order_error.sel(length=length).to_numpy()
    order = range(length - 1, -1, -1) if backward else range(length)
    skips = (now + 1 for now, after in itertools.pairwise(order) if errors[now, now] - errors[now, after] >= margin)
    return next(skips, None)
