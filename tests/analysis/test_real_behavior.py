"""Values that were computed from the public files with plain pandas and NumPy."""

from dataclasses import replace

import numpy as np
import pytest
import real_behavior as real

import slotlab as sl
from slotlab.analysis.tables import all_tables
from slotlab.report.noise_fit import describe_fit


def tables(recording):
    return all_tables([sl.Findings("people", {}, sl.dissect(recording))])


def test_peteranderl_and_oberauer():
    rows = tables(real.peteranderl())["serial_position.csv"]
    assert rows.error.values == pytest.approx([0.3894, 0.4827, 0.5194, 0.6145, 0.6297], abs=1e-4)
    assert set(rows.n) == {1200}
    words = describe_fit(sl.fit_noise(sl.load("network-1"), real.peteranderl(), trials=200))
    assert words.startswith("No.") and "no graded primacy at all" in words and "at chance for item 5" in words


def test_farrell_and_lewandowsky():
    pooled = tables(replace(real.farrell(), conditions={}))["serial_position.csv"]
    assert pooled.accuracy.values == pytest.approx([0.7752, 0.5914, 0.5471, 0.4348, 0.4286, 0.6338], abs=1e-4)
    first = {name: own.query("condition == 0") for name, own in tables(real.farrell()).items() if not own.empty}
    rows = first["serial_position.csv"]
    assert rows.accuracy.values == pytest.approx([0.8905, 0.7676, 0.7248, 0.6190, 0.5857, 0.7562], abs=1e-4)
    assert rows.latency.tolist() == [1816.5, 673.5, 855, 956.5, 841, 658]
    assert first["transpositions.csv"]["count"].tolist() == [463, 195, 126, 49, 12]
    assert first["errors.csv"][["fill_in", "infill"]].values.tolist() == [[72, 18]]
    assert first["subjects.csv"].subject.nunique() == 15


def test_ricker_and_hardman():
    rows = tables(real.ricker())["serial_position.csv"]
    assert rows.error.values == pytest.approx([0.4751, 0.6155, 0.6808, 0.7089], abs=1e-4)
    # From each person's full matrix of distances. A single shuffle scatters about these by 0.008.
    assert rows.chance.values == pytest.approx([0.8338, 0.8790, 0.8899, 0.9088], abs=1e-4)


def test_berry_and_others():
    found = tables(real.berry())
    errors = found["serial_position.csv"].set_index("condition").error
    assert (np.rad2deg(errors) / 2).to_dict() == pytest.approx({"single": 22.13, "dual": 24.31}, abs=0.005)
    pooled = found["mixture.csv"].query("subject.isna()").set_index("condition").loc[["single", "dual"]]
    assert pooled.kappa.values == pytest.approx([2.63, 3.18], abs=0.005)
    shares = [[0.797, 0.187, 0.016], [0.670, 0.136, 0.194]]
    assert pooled[["target", "swap", "guess"]].values == pytest.approx(np.array(shares), abs=0.0006)
    assert len(found["mixture.csv"]) == 62 and found["swaps.csv"].empty and pooled.position.isna().all()
