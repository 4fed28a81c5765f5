"""What slotlab 0.1.0 left behind.

It wrote stored/0.1.0 from the study.toml there, and was stopped after the second network's second epoch.
"""

import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from studies import Here, here, run_here, said, snapshot, undrawn

import slotlab as sl
from slotlab.cli.progress import show_status
from slotlab.workflows.run import report_study, run_study

STORED = Path(__file__).with_name("stored") / "0.1.0"
FINISHED, PAUSED = "network-seed0", "network-seed1"
WEIGHTS = f"networks/{FINISHED}.safetensors"


@pytest.fixture
def old(out):
    return shutil.copytree(STORED, out)


def test_it_opens_whole(old, capsys):
    before, run = snapshot(old), sl.open_run(old)
    (row,) = run.table.itertuples()
    assert (row.name, row.status, row.hidden) == (FINISHED, "finished", 6)
    assert (row.error_len1, row.error_len2, row.final_loss) == pytest.approx((1.685955, 1.414925, 0.292233), abs=1e-6)
    results = run.results(FINISHED)
    assert set(results.parts) == {"learning", "behavior", "held_out", "geometry", "decoding"}
    assert {"behavior", "geometry", "decoding"} <= set(results.older)
    for net in (run.network(FINISHED), sl.load(old / WEIGHTS)):
        assert net.w_rec[0, :2].tolist() == pytest.approx([0.48618442, -0.0817435])
    show_status(run)
    assert capsys.readouterr().out.splitlines() == [
        f"{FINISHED}  finished  4/4 epochs, older analysis, which `slotlab report` redoes",
        f"{PAUSED}  paused    2/4 epochs",
        "1 finished, 1 paused",
    ]
    assert snapshot(old) == before


def test_a_report_redoes_the_older_analysis_and_trains_nothing(old):
    with here() as workers:
        assert FINISHED in report_study(old, mock.Mock()).read_text("utf-8")
    assert workers.return_value.jobs == ["analyze_member"]
    assert not sl.open_run(old).results(FINISHED).older
    for name in (WEIGHTS, f"checkpoints/{PAUSED}.safetensors"):
        assert (old / name).read_bytes() == (STORED / name).read_bytes()


def test_it_carries_on(old, tmp_path):
    workers = Here()
    run = run_here(old / "study.toml", old, workers=workers)
    assert workers.jobs == ["train_segment", "train_segment", "analyze_member", "analyze_member"]
    assert (old / WEIGHTS).read_bytes() == (STORED / WEIGHTS).read_bytes()
    assert [own.older for own in run.all_results()] == [(), ()]
    resumed, straight = run.network(PAUSED), run_here(old / "study.toml", tmp_path / "straight").network(PAUSED)
    assert resumed.history.loss[:2].tolist() == pytest.approx([0.37950325, 0.28194353])
    np.testing.assert_allclose(resumed.w_rec, straight.w_rec, atol=1e-5)  # an epoch moves them by 1e-3
    assert not run_here(old / "study.toml", old, workers=workers).table.empty and len(workers.jobs) == 4


def test_without_weights_older_results_are_kept_and_marked(old, capsys):
    shutil.rmtree(old / "networks")
    watcher = mock.Mock()
    with here() as workers:
        assert FINISHED in report_study(old, watcher).read_text("utf-8")
        assert not workers.called
        with undrawn():
            run_study(old / "study.toml", old, watcher)
    assert workers.return_value.jobs == ["train_segment", "train_segment", "analyze_member"]  # the paused one's
    assert (old / f"analysis/{FINISHED}.npz").read_bytes() == (STORED / f"analysis/{FINISHED}.npz").read_bytes()
    assert "An older analysis made the results of 1" in said(watcher)
    show_status(sl.open_run(old))
    assert f"{FINISHED}  finished  4/4 epochs, older analysis, no weights\n" in capsys.readouterr().out


def test_once_analysed_again_weights_without_a_checksum_are_covered_by_their_results(old):
    run_here(old / "study.toml", old)
    content = (old / WEIGHTS).read_bytes()
    (old / WEIGHTS).write_bytes(content.replace(sl.load(old / WEIGHTS).w_rec.tobytes(), bytes(6 * 6 * 4)))
    with pytest.raises(sl.InputError, match="its results were made from other weights"):
        run_here(old / "study.toml", old)


def test_the_published_results_are_not_trained_again_for_another_analysis(out):
    shutil.copytree(Path(__file__).parents[2] / "results/kaiming", out)
    before = snapshot(out)
    with pytest.raises(sl.InputError, match="without its weights.*analysis.type_margin is 0.3 there and 0.4 here"):
        idle = mock.Mock(capacity=mock.Mock(side_effect=OSError))
        run_here("kaiming", out, "seed=0", "analysis.type_margin=0.4", workers=idle)
    assert snapshot(out) == before
