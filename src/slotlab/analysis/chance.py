"""What a response would score if it knew nothing of its own trial's stimulus."""

import numpy as np
import xarray as xr

from slotlab import circular


def shuffled_errors(responses: np.ndarray, stimuli: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Each response's mean distance to the stimuli of the same person's other trials; NaN if there are none.

    This is the exact mean over all shuffles that move every response. Those that leave some in place would
    credit chance with the person's skill, and halve it at two trials a person. `people` are numbers from 0.
    """
    responses, stimuli = circular.wrap(responses), circular.wrap(stimuli)
    # One sorted line holds everybody's stimuli, each person's two turns and more from the next one's.
    offset, sizes = 16.0 * people, np.bincount(people)
    order = np.argsort(stimuli + offset)
    line, sums = (stimuli + offset)[order], np.concatenate([[0], np.cumsum(stimuli[order])])
    count, end = sizes[people], np.cumsum(sizes)[people]
    start = end - count

    def summed_gaps(points: np.ndarray) -> np.ndarray:
        split = np.searchsorted(line, points + offset)
        return points * (2 * split - start - end) - (2 * sums[split] - sums[start] - sums[end])

    # On the circle, the distance that goes with a difference x is |x| - |x - pi| - |x + pi| + 2 pi.
    total = summed_gaps(responses) - summed_gaps(responses - np.pi) - summed_gaps(responses + np.pi) + 2 * np.pi * count
    return np.maximum(total - circular.distance(responses, stimuli), 0) / np.where(count > 1, count - 1, np.nan)


def chance_of(errors: xr.Dataset, name: str = "error") -> xr.DataArray:
    """The chance level of `error` or `mean_error` in a result of `behavior`.

    A network's stored result may have none. Its stimuli cover the ring evenly, so it is pi / 2.
    """
    return errors.get(name.replace("error", "chance"), xr.where(errors[name].notnull(), circular.CHANCE, np.nan))
