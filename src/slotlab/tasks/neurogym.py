"""NeuroGym's supervised tasks, as a task function."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from slotlab.core.errors import InputError
from slotlab.core.trials import Trials
from slotlab.tasks.function import FunctionTask

KIND = f"{__name__}:neurogym_trials"
_PROBED = 500  # trials that must all ask for the same before a task counts as asking for nothing


def neurogym_task(name: str, **options: Any) -> FunctionTask:
    """A NeuroGym task such as "DelayMatchSample-v0", with its own options such as `dt`, for `train`.

    Discrete actions become one-hot targets, for `loss="cross-entropy"`. Every step weighs the same.
    """
    return FunctionTask(kind=KIND, options={"name": name, **options})


def neurogym_trials(rng: np.random.Generator, name: str, trials: int = 1, **options: Any) -> Trials:
    with warnings.catch_warnings(action="ignore"):  # Gymnasium's remarks on how NeuroGym uses it
        env = _make(name, options, rng)
        drawn = _draw(env, name)
        inputs, targets = zip(*itertools.islice(drawn, trials))
        further = (truth for _, truth in itertools.islice(drawn, _PROBED))
        if all((truth == targets[0][0]).all() for truth in itertools.chain(targets, further)):
            raise _too_coarse(env, name, "never asks for a decision")
    return Trials(_padded(inputs), _padded(targets), steps=[len(trial) for trial in inputs])


def _draw(env: Any, name: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The inputs and targets, each (time, unit), of one trial after another."""
    classes = getattr(env.action_space, "n", None)
    while True:
        env.new_trial()
        observed, truth = (getattr(env.unwrapped, array, None) for array in ("ob", "gt"))
        if observed is None or truth is None or (classes and not np.isin(truth, range(classes)).all()):
            raise InputError(f"{name} has no target actions to learn from. Choose a supervised task.")
        if not len(truth):
            raise _too_coarse(env, name, "has a trial of no steps")
        targets = np.eye(classes)[truth.astype(int)] if classes else truth.reshape(len(truth), -1).copy()
        yield observed.reshape(len(observed), -1).copy(), targets


def _too_coarse(env: Any, name: str, fault: str) -> InputError:
    return InputError(
        f"With dt = {env.unwrapped.dt}, {name} {fault}: NeuroGym drops a period that is shorter than dt. "
        "Lower dt, or lengthen the period with the option timing."
    )


def _make(name: str, options: dict[str, Any], rng: np.random.Generator) -> Any:
    """A new environment for each call: some carry state from trial to trial, and the seed must decide all."""
    try:
        import neurogym
    except ImportError as error:
        raise InputError(
            f'NeuroGym is missing ({error}). In slotlab\'s folder, run: pip install ".[neurogym]"'
        ) from None
    env = neurogym.make(name, **options)
    while not hasattr(type(env), "new_trial"):  # take off Gymnasium's wrappers, but not NeuroGym's own
        if env is env.unwrapped:
            raise InputError(f"{name} has no trials. Choose a supervised task.")
        env = env.env
    env.seed(int(rng.integers(2**32)))
    if hasattr(env.unwrapped, "_rng"):  # a second generator of some tasks, which seed() misses
        env.unwrapped._rng = np.random.default_rng(rng.integers(2**32))
    if hasattr(env.unwrapped, "block_size"):  # the first block was drawn before there was a seed
        env.unwrapped.new_block()
    return env


def _padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    padded = np.zeros((len(arrays), max(map(len, arrays)), arrays[0].shape[1]), np.float32)
    for row, array in zip(padded, arrays):
        row[: len(array)] = array
    return padded
