"""How well a network does a task that has no sequences."""

import numpy as np
import xarray as xr

from slotlab.models.rnn import RNN
from slotlab.models.simulation import Seed
from slotlab.tasks.trials import Trials


def performance(net: RNN, trials: Trials, *, seed: Seed = 0) -> xr.Dataset:
    """Run `trials`, and judge each at its last step that has a loss weight.

    Returns:
        `final_error`, the root mean square error there; or, for a network trained with cross-entropy, the
        same of its class probabilities. `accuracy`, where there are several outputs: how often the largest
        is one with the largest target. And the first trial's `inputs`, `targets` and `outputs`.
    """
    outputs = net.respond(trials, seed)
    if net.history and net.history.settings["training"]["loss"] == "cross-entropy":
        outputs = np.exp(outputs - np.logaddexp.reduce(outputs, axis=2, keepdims=True))
    time = np.arange(outputs.shape[1])
    last = (time * (trials.weights.any(axis=2) & (time < trials.steps[:, None]))).max(axis=1)
    every, shown = np.arange(len(trials)), slice(trials.steps[0])
    given, wanted = outputs[every, last], trials.targets[every, last]
    result = xr.Dataset(
        {
            "final_error": np.sqrt(np.mean((given - wanted) ** 2, dtype=float)),
            "inputs": (("time", "input"), trials.inputs[0, shown]),
            "targets": (("time", "output"), trials.targets[0, shown]),
            "outputs": (("time", "output"), outputs[0, shown]),
        },
        {"time": time[shown] + 1},
        {"trials": len(trials)},
    )
    if outputs.shape[2] > 1:
        result["accuracy"] = np.mean(wanted[every, given.argmax(axis=1)] == wanted.max(axis=1))
    return result
