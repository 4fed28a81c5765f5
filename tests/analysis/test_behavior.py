import numpy as np
import pytest
import xarray as xr
from planted import sequences

import slotlab as sl
from slotlab.models.rnn import History


def test_errors_by_hand_with_a_missing_response_and_two_subjects():
    stimuli = np.array([[0, 1], [3, -1], [0, 1.0]])
    responses = np.array([[0.1, 0], [-3, np.nan], [0.5, 1.2]])
    result = sl.behavior(sl.Recording(stimuli, responses=responses, subjects=np.array(["a", "a", "b"]))).sel(length=2)
    around = 2 * np.pi - 6
    assert result.error.values == pytest.approx([(0.1 + around + 0.5) / 3, 0.6])
    assert result.n.values.tolist() == [3, 2]
    assert result.order_error.sel(position=2, item=1) == pytest.approx(0.6)
    assert result["sem"].values == pytest.approx([abs((0.1 + around) / 2 - 0.5) / 2, 0.4])


def test_a_silent_model_is_at_chance_and_has_the_baseline_losses():
    trials = sl.SerialRecall().sample(np.random.default_rng(0), 50, length=3, loss="weighted-mse")
    result = sl.behavior(sl.record(trials, outputs=0 * trials.targets, axes=("trial", "time", "unit")))
    assert result.mean_error.item() == pytest.approx(np.pi / 2)
    assert result.mse.item() == pytest.approx(np.mean(trials.targets[:, 3:] ** 2), rel=1e-5)
    assert result.weighted_mse.item() == pytest.approx(np.sum(trials.weights * trials.targets**2) / 50, rel=1e-5)


@pytest.mark.parametrize(
    ("errors", "kind"),
    [
        ({4: 0.1, 5: 0.5, 6: 0.1}, "2"),
        ({4: 0.1, 5: 0.5, 6: 0.3}, "1"),
        ({4: 0.3, 5: 0.5, 6: 0.1}, "1"),
        ({4: 1.57, 5: 1.55, 6: 1.6}, "none"),
        ({4: 0.1, 5: 0.9}, ""),
    ],
)
def test_the_type_rule(errors, kind):
    result = xr.Dataset({"mean_error": ("length", list(errors.values()))}, {"length": list(errors)})
    assert sl.network_type(result) == kind


@pytest.mark.parametrize(
    ("order", "backward", "skip"),
    [([0, 1, 3, 4, 4], False, 3), ([0, 1, 2, 3, 4], False, None), ([0, 0, 1, 2, 4], True, 4)],
)
def test_a_planted_skip(order, backward, skip):
    stimuli = sequences(np.random.default_rng(0), 200, 5)
    assert sl.first_skip(sl.behavior(sl.Recording(stimuli, responses=stimuli[:, order])), 5, backward=backward) == skip


def test_planted_epochs_of_learning():
    epochs = np.arange(1, 301)
    errors = np.where(epochs[:, None, None] >= np.array([[1, 30, 80, 900], [10, 2, 90, 270]]), 0.05, 1.5)
    errors[:, 0, 3] = np.nan  # the shorter length has no fourth position
    result = sl.learning_curve(History({}, np.ones(300), {}, epochs, errors))
    assert result.learned.values.tolist() == [10, 30, 90, 270]
    assert result.growth == pytest.approx(3)
