"""Behaviour: errors by length and position, and order errors."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from slotlab.analysis.arguments import check_argument, checked
from slotlab.analysis.chance import chance_of, shuffled_errors
from slotlab.analysis.seam import Analysis, Source, View
from slotlab.core.errors import InputError, NotApplicable
from slotlab.core.recording import Recording, Sample, at_reports
from slotlab.core.spaces import Scale, Space
from slotlab.models.rnn import RNN


@checked
def behavior(samples: Sample | Iterable[Sample]) -> xr.Dataset:
    """Recall errors in the unit of the items' space, from Recordings or Simulations of different lengths.

    A silent model counts as guessing or, with categories, as wrong. A missing response of a person is left out of `n`,
    and so is an item that is never asked for (`Events.report` is 0).

    Returns:
        `error`, `n` and `chance` (length, position), the error if each person's responses are shuffled among
        their trials; `mean_error`, `mean_chance` and `trials` (length); and `order_error` (length, position,
        item), the error of the response for a position if another item had been asked for. With subjects, also
        `subject_error` and its standard error `sem`. For categories, also `accuracy`. With outputs in the paper's
        code, also the response period's `mse` and `weighted_mse`.
    """
    parts = list(map(_one_length, each_sample(samples)))
    lengths = [part.position.size for part in parts]
    if not lengths or len(set(lengths)) < len(lengths):
        raise InputError(f"behavior() got recordings of lengths {lengths}. Give one recording for each length.")
    if len({Scale.of(part).items for part in parts}) > 1:
        raise InputError("behavior() got recordings of different kinds of item. Give each the same space=.")
    result = xr.concat(parts, pd.Index(lengths, name="length"), join="outer", data_vars="all").sortby("length")
    result["n"] = result.n.fillna(0).astype(int)
    if not Scale.of(result).unit:
        result["accuracy"] = 1 - result.error
    if "subject_error" in result:
        count = result.subject_error.count("subject")
        squares = ((result.subject_error - result.subject_error.mean("subject")) ** 2).sum("subject")
        result["sem"] = np.sqrt(squares / (count * (count - 1)).where(count > 1))
    return result


def each_sample(samples: Sample | Iterable[Sample]) -> Iterator[Sample]:
    """One at a time, so that a generator's samples are never all held."""
    each: Any = [samples] if hasattr(samples, "chunks") else samples
    for sample in each:
        check_argument(sample, Sample, "Each sample")
        yield sample


def _one_length(sample: Sample) -> xr.Dataset:
    length = sample.stimuli.shape[1]
    total, losses = np.zeros((length, length)), Counter[str]()
    own, responses = [], []
    for chunk in sample.chunks():
        errors = scored_errors(chunk)
        total += np.nansum(errors, axis=0)
        own.append(np.diagonal(errors, axis1=1, axis2=2).copy())  # a view would keep the chunk's errors alive
        responses.append(np.asarray(chunk.responses))
        losses.update(_summed_losses(chunk))
    scored = pd.DataFrame(np.concatenate(own))
    subjects = sample.subjects if isinstance(sample, Recording) else None
    chance = _chance(sample.space, np.concatenate(responses), sample.stimuli, scored.notna().to_numpy(), subjects)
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
        sample.space.scale._asdict(),
    )
    if subjects is not None:
        means = scored.groupby(subjects).mean()
        result["subject_error"] = xr.DataArray(means.to_numpy(), {"subject": list(means.index), "position": positions})
    return result


def scored_errors(chunk: Recording) -> np.ndarray:
    """(trial, position, item), NaN where a position is not scored."""
    if chunk.responses is None:
        raise InputError("This Recording has no responses, so it has no behaviour to analyse.")
    measure = chunk.space.error if chunk.model else chunk.space.distance
    errors = measure(chunk.responses[:, :, None], chunk.stimuli[:, None, :])
    if chunk.events is not None and chunk.events.report is not None:
        errors[chunk.events.report == 0] = np.nan
    return errors


def _chance(
    space: Space, responses: np.ndarray, stimuli: np.ndarray, scored: np.ndarray, subjects: np.ndarray | None
) -> pd.DataFrame:
    """What each scored response (trial, position) would err by on another trial. Silence is a guess on any."""
    people = np.zeros(len(stimuli), int) if subjects is None else pd.factorize(subjects, use_na_sentinel=False)[0]
    chance = np.full(stimuli.shape, np.nan)
    for i, rows in enumerate(scored.T):
        chance[rows, i] = shuffled_errors(space, np.nan_to_num(responses[rows, i]), stimuli[rows, i], people[rows])
    return pd.DataFrame(np.where(scored & np.isnan(responses), space.error(np.array(np.nan), stimuli), chance))


def _summed_losses(chunk: Recording) -> dict[str, float]:
    if chunk.outputs is None or chunk.events is None or chunk.events.report is None:
        return {}
    asked = chunk.events.report > 0
    losses = chunk.space.losses(at_reports(chunk.outputs, chunk.events)[asked], chunk.stimuli[asked])
    return {name: float(loss.sum()) for name, loss in losses.items()}


def has_learned(result: xr.Dataset, useless: float | None = None) -> bool:
    """Whether some item of some sequence is recalled, with an error below `useless`, or a quarter of a guess's.

    To beat chance is not enough: a network that is run at the wrong delay does so, on what leaks out of it.
    Nor is a single item, if longer sequences were tried: echoing the last input takes no memory of order.
    """
    bare, useless = result.variables, useless or Scale.of(result).guess / 4  # unaligned: a page asks 1,000 times
    errors, lengths = bare["error" if "error" in bare else "mean_error"], bare["length"].to_base_variable()
    return bool(((errors < useless) & (lengths >= min(2, lengths.values.max()))).values.any())


def mark_trained(result: xr.Dataset, net: RNN) -> xr.Dataset:
    return result.assign_coords(trained=~result.length.isin(net.task.outline.untrained))


def _of_source(source: Source, rng: np.random.Generator) -> xr.Dataset:
    result = behavior(source.responses(rng))
    with suppress(NotApplicable):
        return mark_trained(result, source.net)
    return result


def _rows(view: View) -> pd.DataFrame:
    result = view.parts["behavior"]
    names = ["error", "n", "chance", *["accuracy"] * ("accuracy" in result)]
    rows = result.assign(chance=chance_of(result))[names].to_dataframe(["length", "position"]).reset_index()
    return rows.query("position <= length").assign(source=view.source)[["source", "length", "position", *names]]


BEHAVIOR = Analysis(
    "behavior",
    _of_source,
    version=2,
    columns=lambda result: {f"error_len{length}": error for length, error in result.mean_error.to_series().items()},
    tables={"serial_position.csv": _rows},
    title="Behaviour",
)
