"""A Recording of any model that was run on a task's Trials."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slotlab.errors import InputError
from slotlab.recording.recording import Recording, read_out
from slotlab.tasks.trials import Trials

_AXES = ("trial", "time", "unit")


def record(trials: Trials, *, outputs: Any = None, activity: Any = None, axes: Sequence[str]) -> Recording:
    """Turn what your own model did on `trials` into a Recording.

    Args:
        trials: of one length, from `task.sample(rng, count, length=...)`.
        outputs: the model's ring outputs, as an array or a tensor.
        activity: its hidden activity, likewise.
        axes: the order of their axes, by name: some order of ("trial", "time", "unit").
    """
    if sorted(axes) != sorted(_AXES):
        raise InputError(f"axes = {axes!r} is not allowed. Give the order of your arrays' axes, such as {_AXES}.")
    if trials.stimuli is None or trials.events is None or np.isnan(trials.stimuli).any():
        raise InputError("A Recording holds sequences of one length. Use task.sample(rng, count, length=...).")
    if outputs is None and activity is None:
        raise InputError("There is nothing to record. Give outputs, activity or both.")

    def arrange(name: str, given: Any, width: int | None) -> np.ndarray | None:
        if given is None:
            return None
        array = np.asarray(given.detach().float().cpu() if hasattr(given, "detach") else given, np.float32)
        sizes = dict(zip(_AXES, (*trials.inputs.shape[:2], width)))
        if array.ndim != 3 or any(sizes[axis] not in (None, size) for axis, size in zip(axes, array.shape)):
            expected = ", ".join(str(sizes[axis] or "any") for axis in axes)
            raise InputError(f"{name} has shape {array.shape}; with axes {tuple(axes)}, expected ({expected}).")
        if not np.isfinite(array).all():
            raise InputError(f"{name} holds NaN or infinity. Check that the model has not diverged.")
        return array.transpose([list(axes).index(axis) for axis in _AXES])

    outputs, activity = (
        arrange("outputs", outputs, trials.targets.shape[2]),
        arrange("activity", activity, None),
    )
    responses = None if outputs is None else read_out(outputs, trials.events)
    return Recording(trials.stimuli, trials.events, responses, activity, trials.inputs, outputs)
