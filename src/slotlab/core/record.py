"""A Recording of any model that was run on a task's Trials."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slotlab.core.arrays import ACTIVITY, axis_order, has_axis_names, is_named, parse_axes, unmasked
from slotlab.core.errors import InputError, expect
from slotlab.core.events import Events
from slotlab.core.padding import coverage
from slotlab.core.recording import Recording, at_reports
from slotlab.core.trials import Trials

_OUTPUTS = ("trial", "time", "output")


def record(
    trials: Trials, *, outputs: Any = None, activity: Any = None, axes: Sequence[str] | None = None
) -> Recording:
    """Turn what your own model did on `trials` into a Recording.

    An item that is never asked for has the response NaN.

    Args:
        trials: of one length, from `task.sample(rng, count, length=...)`.
        outputs: the model's outputs, as an array, a DataArray or a tensor.
        activity: its hidden activity, likewise. NaN or a mask may pad a trial from its go cue on.
        axes: the order of their axes, by name: some order of ("trial", "time", "unit"). A DataArray's own
            names come first, and make this needless.
    """
    expect("trials", trials, Trials, "slotlab.Trials, such as task.sample(rng, 100)")
    order, events = None if axes is None else parse_axes(axes), trials.events
    if trials.stimuli is None or events is None or not events.onset.all():
        raise InputError("A Recording holds sequences of one length. Use task.sample(rng, count, length=...).")
    if outputs is None and activity is None:
        raise InputError("There is nothing to record. Give outputs, activity or both.")
    trials.check_items()
    responses, (space, unread) = None, trials.reading()
    if outputs is not None:
        outputs = _arranged("outputs", outputs, dict(zip(_OUTPUTS, trials.targets.shape)), order, events)
        if unread and activity is None:
            raise InputError(f"No items can be read from the outputs: {unread}.")
        if not unread:
            if np.isnan(reported := at_reports(outputs, events)).any():
                raise InputError(
                    "outputs is NaN or masked where a report is due. Check that the model has not diverged."
                )
            responses = space.decode(reported)
    if activity is not None:
        activity = _arranged("activity", activity, dict(zip(ACTIVITY, (*trials.inputs.shape[:2], None))), order, events)
    arrays = (responses, activity, trials.inputs, outputs)
    return Recording(trials.stimuli, events, *arrays, space=space, conditions=trials.conditions, model=True)


def _arranged(
    name: str, given: Any, sizes: dict[str, int | None], order: Sequence[int] | None, events: Events
) -> np.ndarray:
    """`given` in float32, with the axes of `sizes`, which has None where any size will do."""
    wanted = list(sizes)
    if order is None and not has_axis_names(given, wanted):
        raise InputError(f'{name} does not name its axes. Give their order, as in axes=("trial", "time", "unit").')
    order = axis_order(given, name, wanted, order)
    if hasattr(given, "detach"):
        given = given.detach().float().cpu().numpy()
    array = np.asarray(unmasked(np.ma.asarray(given.data if is_named(given) else given, np.float32, "K")))
    axes = tuple(wanted[i] for i in np.argsort(order))
    if array.ndim != 3 or any(sizes[axis] not in (None, size) for axis, size in zip(axes, array.shape)):
        expected = ", ".join(str(sizes[axis] or "any") for axis in axes)
        raise InputError(f"{name} has shape {array.shape}; with axes {axes}, expected ({expected}).")
    array = array.transpose(order)
    try:
        coverage(array, events.go, lambda i: f"trial {i + 1}")
    except InputError:
        raise InputError(
            f"{name} holds NaN, infinity or masked values, and not just as padding from the go cue on. "
            "Check that the model has not diverged."
        ) from None
    return array
