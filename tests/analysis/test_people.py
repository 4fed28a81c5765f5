"""Conditions, subjects, and networks against people."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import slotlab as sl
from slotlab.analysis.tables import all_tables
from slotlab.analysis.within import within_subjects
from slotlab.report.noise_fit import describe_fit


def erring(errors, subjects, **conditions):
    return sl.Recording(np.zeros(np.shape(errors)), responses=errors, subjects=subjects, conditions=conditions)


@given(st.integers(0, 999), st.integers(2, 9), st.integers(2, 5))
def test_intervals_are_those_of_cousineau_and_morey(seed, people, cells):
    values = np.random.default_rng(seed).normal(size=(people, cells))
    normalized = values - values.mean(axis=1, keepdims=True)
    expected = stats.t.ppf(0.975, people - 1) * stats.sem(normalized) * np.sqrt(cells / (cells - 1))
    found = within_subjects(xr.DataArray(values + 50 * np.arange(people)[:, None], dims=("subject", "cell")))
    assert found.values == pytest.approx(expected)


def test_a_missing_cell_does_not_pass_for_a_subjects_level():
    values = np.add.outer([1.0, 1, 1, 1], [0, 10, 20])
    values[0, 2] = np.nan
    assert within_subjects(xr.DataArray(values, dims=("subject", "cell"))).values == pytest.approx(0)


@pytest.mark.parametrize("paired", [True, False])
def test_differences_are_those_of_t_tests(paired):
    errors, load = np.random.default_rng(0).uniform(0, 1, (16, 2)), np.repeat([1, 2], 8)
    result = sl.compare_conditions(erring(errors, np.arange(16) % (8 if paired else 16), load=load))
    a, b = errors[:8].mean(axis=1), errors[8:].mean(axis=1)
    ends = (stats.ttest_rel(a, b) if paired else stats.ttest_ind(a, b, equal_var=False)).confidence_interval()
    assert [(result.difference + sign * result.margin).item() for sign in (-1, 1)] == pytest.approx(list(ends))
    assert (result.paired.item(), result.a.item()) == (paired, "load=1")


def test_each_condition_is_a_column_of_the_tables():
    who, condition, target = np.indices((3, 2, 2)).reshape(3, -1).repeat(10, axis=1)
    errors = (0.1 * who + 0.2 * condition + 0.4 * target + 0.1)[:, None]
    parts = sl.dissect(erring(errors, who, condition=condition, target=np.take(["=a", "b"], target)))
    tables = all_tables([sl.Findings("mine", {}, parts)])
    each = tables["subjects.csv"]
    assert list(each) == ["source", "condition", "target", "subject", "length", "position", "error", "n", "chance"]
    assert each.error.values == pytest.approx(
        0.1 * each.subject + 0.2 * each.condition + 0.4 * (each.target == "b") + 0.1
    )
    assert set(each.source) == {"mine"} and len(each) == 12 and set(each.n) == {10}
    assert tables["serial_position.csv"].interval.values == pytest.approx([0] * 4, abs=1e-9)
    assert list(tables["mixture.csv"])[:6] == ["source", "condition", "by_target", "subject", "length", "position"]
    assert tables["mixture.csv"].subject.isna().sum() == 4


@pytest.fixture(scope="module")
def net():
    return sl.load("network-2")


def as_people(net, noise, count=8, seed=5, **conditions):
    own = net.replace(noise=noise).simulate(4, 150 * count, seed)
    columns = {name: np.full(len(own), value) for name, value in conditions.items()}
    return sl.Recording(own.stimuli, responses=own.responses, subjects=np.arange(len(own)) % count, conditions=columns)


def test_a_planted_noise_is_found_and_reaches_the_ceiling(net):
    people = as_people(net, 1.5)
    fit = sl.fit_noise(net, people, trials=1500)
    assert fit.noise.item() == pytest.approx(1.5, rel=0.08) and fit.explained > 0.8 and fit.p_flat < 0.01
    backward = sl.fit_noise(
        net, replace(people, stimuli=people.stimuli[:, ::-1], responses=people.responses[:, ::-1]), 500
    )
    assert backward.explained < -1 and describe_fit(backward).startswith("No. It predicts them worse")
    assert "far more graded primacy" in describe_fit(backward) and "primacy" not in describe_fit(fit)


def test_each_condition_gets_its_noise_and_nobody_is_predicted_from_themselves(net):
    easy, hard = as_people(net, 0.8, 2), as_people(net, 1.6, 2)
    both = {name: np.concatenate([vars(easy)[name], vars(hard)[name]]) for name in ("stimuli", "responses", "subjects")}
    recording = sl.Recording(**both, conditions={"c": np.repeat(["easy", "hard"], len(easy))})
    fit = sl.fit_noise(net, recording, trials=300)
    assert fit.noise.values == pytest.approx([0.8, 1.6], rel=0.15)
    first, second = sl.compare_conditions(recording).subject_error.transpose("subject", ...).values
    assert fit.rmse.sel(model="ceiling") == pytest.approx(np.sqrt(np.mean((first - second) ** 2)))
    with pytest.raises(sl.NotApplicable, match="none can be held out"):
        sl.fit_noise(net, replace(recording, subjects=recording.conditions["c"]), trials=20)
