"""The public files, each in one command, against values that were computed with plain pandas and NumPy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from slotlab.cli.commands import app
from slotlab.report.pictures import Picture

DATA = Path(__file__).parents[3] / "shared/data"
pytestmark = pytest.mark.skipif(not DATA.exists(), reason="these data are not distributed with slotlab")


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    monkeypatch.setattr("slotlab.report.pictures.render", lambda _: Picture(b"", b""))

    def tables(name, options, columns):
        words = [*options.split(), *(word for own in columns.split() for word in ("--column", own))]
        result = CliRunner().invoke(app, ["analyze", "--trials", str(DATA / name), "-o", str(tmp_path), *words])
        assert result.exit_code == 0, result.output
        return {path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")}

    return tables


def test_peteranderl_and_oberauer(analyze, tmp_path):
    options, columns = (
        "network-1 --unit degrees --set analysis.sequences=200",
        "subject=1 trial=2,3 position=4 stimulus=5 response=6",
    )
    found = analyze("peteranderl-2017-five-people.dat", options, columns)
    rows = found["serial_position"].query("source != 'network-1'")
    assert rows.error.values == pytest.approx([0.3894, 0.4827, 0.5194, 0.6145, 0.6297], abs=1e-4)
    assert set(rows.n) == {1200} and found["fits"].rmse[0] > 2 * found["fits"]["flat"][0]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "no graded primacy at all" in page and "at chance for item 5" in page


def test_farrell_and_lewandowsky(analyze):
    name, options = "farrell-lewandowsky-2004-2.dat", "--unit position --missing -9 --missing -1"
    columns = "subject=1 trial=2 condition=3 response=4-9 latency=10-15"
    pooled = analyze(name, options, columns)["serial_position"]
    assert pooled.accuracy.values == pytest.approx([0.7752, 0.5914, 0.5471, 0.4348, 0.4286, 0.6338], abs=1e-4)
    first = {
        key: own.query("condition == 0") for key, own in analyze(name, f"{options} --by condition", columns).items()
    }
    rows = first["serial_position"]
    assert rows.accuracy.values == pytest.approx([0.8905, 0.7676, 0.7248, 0.6190, 0.5857, 0.7562], abs=1e-4)
    assert rows.latency.tolist() == [1816.5, 673.5, 855, 956.5, 841, 658]
    assert first["transpositions"]["count"].tolist() == [463, 195, 126, 49, 12]
    assert first["errors"][["fill_in", "infill"]].values.tolist() == [[72, 18]]
    assert first["subjects"].subject.nunique() == 15


def test_ricker_and_hardman(analyze):
    columns = "stimulus=x1,x2,x3,x4 response=y1,y2,y3,y4 trial=block,trial"
    rows = analyze("ricker-hardman-2017-2.dat", "--unit degrees", columns)["serial_position"]
    assert rows.error.values == pytest.approx([0.4751, 0.6155, 0.6808, 0.7089], abs=1e-4)
    # From each person's full matrix of distances. A single shuffle scatters about these by 0.008.
    assert rows.chance.values == pytest.approx([0.8338, 0.8790, 0.8899, 0.9088], abs=1e-4)


def test_berry_and_others(analyze):
    columns = "subject=id stimulus=target_ori response=response_ori"
    found = analyze("berry-2019.csv", "--period 180 --by condition", columns)
    errors = found["serial_position"].set_index("condition").error
    assert (np.rad2deg(errors) / 2).to_dict() == pytest.approx({"single": 22.13, "dual": 24.31}, abs=0.005)
    pooled = found["mixture"].query("subject.isna()").set_index("condition").loc[["single", "dual"]]
    assert pooled.kappa.values == pytest.approx([2.63, 3.18], abs=0.005)
    shares = [[0.797, 0.187, 0.016], [0.670, 0.136, 0.194]]
    assert pooled[["target", "swap", "guess"]].values == pytest.approx(np.array(shares), abs=0.0006)
    assert len(found["mixture"]) == 62 and "swaps" not in found and pooled.position.isna().all()
