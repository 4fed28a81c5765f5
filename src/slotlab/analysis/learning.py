"""How positions are learned over training (C.1.3)."""

import numpy as np
import xarray as xr
from scipy.optimize import least_squares

from slotlab import circular
from slotlab.analysis.arguments import checked
from slotlab.errors import InputError
from slotlab.models.dynamics import UnstableError
from slotlab.models.rnn import RNN, History
from slotlab.recording.recording import read_out
from slotlab.tasks.serial_recall import SerialRecall


def is_monitored(epoch: int) -> bool:
    """Every epoch while things move fast, then every tenth."""
    return epoch <= 100 or epoch % 10 == 0


def held_out_error(net: RNN, seed: np.random.SeedSequence) -> np.ndarray:
    """The mean error (trained length, position) on a network's held-out sequences; NaN where there are none."""
    assert isinstance(net.task, SerialRecall) and net.history
    rng, held_out = np.random.default_rng(seed), net.history.held_out
    errors = np.full((len(held_out), max(held_out)), np.nan, np.float32)
    for row, (length, sequences) in enumerate(held_out.items()):
        if len(sequences):
            trials = net.task.present(sequences, rng)
            assert trials.events is not None and trials.stimuli is not None
            try:
                responses = read_out(net.respond(trials, seed=rng), trials.events)
            except UnstableError:
                responses = np.full(sequences.shape, np.nan)
            errors[row, :length] = circular.error(responses, trials.stimuli).mean(axis=0)
    return errors


@checked
def learning_curve(history: RNN | History, *, threshold: float = 0.1) -> xr.Dataset:
    """A network's training loss and, where a study monitored it, when each position was learned.

    A position is `learned` at the first epoch at which its held-out error is below `threshold` at every
    trained length. `fit` is the least-squares a exp(b position) through three or more such epochs.
    """
    if isinstance(history, RNN):
        if history.history is None:
            raise InputError("This network has no History of its training. Give one that slotlab trained.")
        history = history.history
    result = xr.Dataset({"loss": ("epoch", history.loss)}, {"epoch": np.arange(1, len(history.loss) + 1)})
    errors = history.monitored_error
    if not np.isfinite(errors).any():
        return result
    positions = np.arange(1, errors.shape[2] + 1)
    below = np.fmax.reduce(errors, axis=1) < threshold
    learned = np.where(below.any(axis=0), history.monitored_epochs[below.argmax(axis=0)], np.nan)
    result = result.assign(
        held_out_error=(("monitored", "position"), errors[:, -1]), learned=("position", learned)
    ).assign_coords(monitored=history.monitored_epochs, position=positions)
    known = np.isfinite(learned)
    if known.sum() >= 3:
        x, y = positions[known], learned[known]
        line = least_squares(lambda c: np.exp(np.polyval(c, x)) - y, np.polyfit(x, np.log(y), 1)).x
        result = result.assign(fit=("position", np.exp(np.polyval(line, positions))), growth=np.exp(line[0]))
    return result
