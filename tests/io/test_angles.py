from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trial_tables import single_items

import slotlab as sl

DATA = Path(__file__).parents[3] / "shared/data"


def score(table, **options):
    """The mean error in degrees of the full circle, and the number of responses."""
    result = sl.behavior(sl.read_trials(table, **options))
    return pytest.approx(np.degrees(result.mean_error.item()), abs=0.01), result.n.sum().item()


def people(low, high, seed=0, count=600, noise=15, decimals=0):
    rng = np.random.default_rng(seed)
    stimuli = rng.uniform(low, high, count)
    responses = np.where(rng.random(count) < 0.2, rng.uniform(low, high, count), rng.normal(stimuli, noise))
    return single_items(stimuli.round(decimals), ((responses - low) % (high - low) + low).round(decimals))


@pytest.mark.parametrize("shift", [0, -90])
@pytest.mark.parametrize(
    ("scale", "unit", "half", "full"),
    [(1, "degrees", 180, 360), (np.pi / 180, None, "pi", "2pi"), (np.pi / 180, "radians", "pi", "2pi")],
)
def test_orientations_need_their_period(shift, scale, unit, half, full):
    table = single_items([(175 + shift) * scale], [(5 + shift) * scale])
    with pytest.raises(sl.InputError, match=f"--period {half} .*--period {full} "):
        sl.read_trials(table, unit=unit)
    assert score(table, unit=unit, period=half) == (20, 1)  # 10 of 180
    assert score(table, period=half) == (20, 1)
    assert score(table, unit=unit, period=full) == (170, 1)


def test_orientations_reported_on_a_dial_that_goes_all_round():
    stimuli = np.arange(0, 180, 2)
    table = single_items(stimuli, (stimuli + 4 + 180 * (stimuli % 4 == 0)) % 360)
    with pytest.raises(sl.InputError, match="--period 180"):
        sl.read_trials(table, unit="degrees")
    assert score(table, unit="degrees", period=180) == (8, 90)


@pytest.mark.parametrize(
    ("stimuli", "responses", "error"),
    [([0, 180], [0, 0], 90), ([10, 40], [20, 60], 15), ([-60, 60], [-150, 60], 45), ([-9, 0, 9], [-8, 1, 8], 1)],
)
def test_what_is_not_ambiguous_is_read(stimuli, responses, error):
    assert score(single_items(stimuli, responses), unit="degrees") == (error, len(stimuli))


@given(st.integers(0, 1000), st.sampled_from([0, -180]), st.sampled_from([0, 1, 4]), st.sampled_from([2, 15, 60]))
def test_honest_directions_are_never_refused(seed, low, decimals, noise):
    table = people(low, low + 360, seed, 10 + 5 * seed, noise, decimals)
    assert np.isfinite(sl.read_trials(table, unit="degrees")[0].responses).all()


@pytest.mark.parametrize("low", [0, -0.5])
def test_turns(low):
    table = single_items(np.array([0.95, 0.25]) + low, np.array([0.05, 0.35]) + low)
    with pytest.raises(sl.InputError, match="--period 1 if they are turns"):
        sl.read_trials(table)
    assert score(table, period=1) == (36, 2)
    assert score(table, unit="radians") == (np.degrees(0.5), 2)


@pytest.mark.parametrize("code", [-9, -1, 99, 999])
@pytest.mark.parametrize(("low", "decimals"), [(0, 0), (-180, 0), (-180, 2)])
def test_a_code_for_no_response(code, low, decimals):
    table = people(low, low + 360, decimals=decimals).query("response != @code")
    coded = table.assign(response=table.response.mask(table.trial % 15 == 0, code))
    with pytest.raises(sl.InputError, match=f"add --missing {code}\\b"):
        sl.read_trials(coded, unit="degrees")
    kept = table[table.trial % 15 > 0]
    error = np.abs((kept.response - kept.stimulus + 180) % 360 - 180).mean()
    assert score(coded, unit="degrees", missing=code) == (error, len(kept))


def test_each_code_must_be_named_or_declared_an_angle():
    table = single_items([10, 200, 300, 350, 20], [20, "-9,0", -1, "Timeout", ""])
    with pytest.raises(sl.InputError, match="row 4 .*--missing"):
        sl.read_trials(table, unit="degrees", missing=-9)
    with pytest.raises(sl.InputError, match="row 3 .*add --missing -1\\."):
        sl.read_trials(table, unit="degrees", missing=[-9, "timeout"])
    assert score(table, unit="degrees", missing=[-9, -1, "timeout"]) == (10, 1)
    assert score(table, unit="degrees", missing=[-9, "none", "timeout"]) == ((10 + 59) / 2, 2)


def test_codes_among_radians_locations_and_stimuli():
    with pytest.raises(sl.InputError, match="--missing -1"):
        sl.read_trials(single_items([0.5, 5.5], [0.6, -1]))
    locations = single_items([1, 2, 3], [2, 0, 3])
    with pytest.raises(sl.InputError, match="--missing 0"):
        sl.read_trials(locations, unit="index", values=4)
    assert score(locations, unit="index", values=4, missing=0) == (45, 2)
    with pytest.raises(sl.InputError, match="row 2 has stimulus = '-1'.*Remove the row"):
        sl.read_trials(single_items([300, -1], [310, -1]), unit="degrees", missing=-1)


def test_responses_to_locations_need_their_number():
    table = single_items([1, 2, 3, 4, 5], [2, 2, 4, 4, 5])
    with pytest.raises(sl.InputError, match="--values"):
        sl.read_trials(table, unit="index")
    assert score(table, unit="index", values=8) == (45 * 2 / 5, 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"period": period}, "not allowed") for period in (0, -180, "nan", "inf", "half")),
        ({"period": 180, "unit": "radians"}, "not in radians"),
        ({"period": "pi", "unit": "degrees"}, "not in degrees"),
        ({"period": 8, "unit": "index"}, "--values"),
        ({"period": 1}, "row 1 .*beyond --period 1"),
        ({"period": 180}, "below 7"),
    ],
)
def test_a_period_that_cannot_be(options, message):
    with pytest.raises(sl.InputError, match=message):
        sl.read_trials(single_items([3.1], [0.1]), **options)


@pytest.mark.skipif(not DATA.exists(), reason="these data are not distributed with slotlab")
def test_real_orientations_and_real_directions_on_part_of_the_circle():
    berry = pd.read_csv(DATA / "berry-2019.csv").query("condition == 'single'")
    table = single_items(berry.target_ori, berry.response_ori)
    with pytest.raises(sl.InputError, match="--period 180"):
        sl.read_trials(table, unit="degrees")
    assert score(table, period=180) == (2 * 22.13, 1800)
    ricker = pd.read_csv(DATA / "ricker-hardman-2017-2.dat", sep=" ")
    for position, error in enumerate([0.4751, 0.6155, 0.6808, 0.7089], 1):
        table = single_items(ricker[f"x{position}"], ricker[f"y{position}"])
        assert score(table, unit="degrees") == (np.degrees(error), len(ricker))
