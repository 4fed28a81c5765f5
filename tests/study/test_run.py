import errno
import os
import shutil
from unittest import mock

import numpy as np
import pytest
from studies import Here, bits, here, interrupt_at, run_here, said, snapshot, undrawn
from typer.testing import CliRunner

import slotlab as sl
from slotlab.cli.commands import app
from slotlab.workflows.run import report_study, run_study


def test_a_study_trains_what_sl_train_does(study, out):
    run = run_here(study, out)
    alone = sl.train(sl.SerialRecall(train_lengths=[1, 2]), hidden=8, epochs=3, trials_per_epoch=20)
    assert np.array_equal(sl.open_run(out).network("network-seed0").w_rec, alone.w_rec)
    assert run.table.name.tolist() == ["network-seed0"]
    assert not list((out / "checkpoints").iterdir())


def test_10_epochs_extended_to_20(study, out, tmp_path):
    run_here(study, out, "training.epochs=10")
    workers = Here()
    extended = run_here(study, out, "training.epochs=20", workers=workers)
    straight = run_here(study, tmp_path / "straight", "training.epochs=20")
    assert workers.jobs.count("train_segment") == 10
    assert bits(out) == bits(straight.path)
    assert extended.table.equals(straight.table)


def test_adding_seeds_trains_only_the_new_ones(study, out):
    run_here(study, out)
    workers = Here()
    assert len(run_here(study, out, "sweep.seed=[0,1]", workers=workers).table) == 2
    assert workers.jobs == ["train_segment"] * 3 + ["analyze_member"]


def test_results_without_weights_count_as_finished(study, out):
    table = run_here(study, out).table
    shutil.rmtree(out / "networks")
    workers = Here()
    assert run_here(study, out, workers=workers).table.equals(table)
    assert not workers.jobs


def test_new_analysis_settings_analyse_again_without_training(study, out):
    run_here(study, out)
    workers = Here()
    assert "error_len3" in run_here(study, out, "task.test_lengths=[3]", workers=workers).table
    assert workers.jobs == ["analyze_member"]


def test_a_diverged_network_is_marked_and_the_others_finish(study, out):
    run = run_here(study, out, "sweep.training.learning_rate=[1e30, 1e-3]")
    assert run.table.status.tolist() == ["diverged", "finished"]
    assert [run.state(member)[0] for member in run.study.members] == ["diverged", "finished"]
    assert "1 network diverged" in report_study(out, mock.Mock()).read_text(encoding="utf-8")


def test_a_diverged_network_is_not_trained_for_another_analysis(study, out):
    run_here(study, out, "training.learning_rate=1e30")
    workers = Here()
    run = run_here(study, out, "training.learning_rate=1e30", "analysis.sequences=9", workers=workers)
    assert not workers.jobs and run.table.status.tolist() == ["diverged"]


def test_it_is_an_error_if_every_network_diverges(study, out):
    overrides = ["training.learning_rate=1e30", "sweep.seed=[0,1]"]
    with here():
        assert run_study(study, out, mock.Mock(), overrides=overrides, shard="1/2") is None  # the other may finish
        for shard in ("2/2", None):
            with pytest.raises(sl.InputError, match="No network .* without diverging.*Lower learning_rate") as caught:
                run_study(study, out, mock.Mock(), overrides=overrides, shard=shard)
            assert caught.value.exit_status == 1
    assert (out / "networks.csv").read_text().count("diverged") == 2
    result = CliRunner().invoke(app, ["report", str(out)], catch_exceptions=False)
    assert result.exit_code != 0 and "run the same command again" not in result.output


@pytest.mark.parametrize(
    ("override", "difference"),
    [
        ("analysis.type_margin=0.4", "analysis.type_margin is 0.3 there and 0.4 here"),
        ("task.test_lengths=[3]", r"task.test_lengths is \[\] there and \[3\] here"),
    ],
)
def test_another_analysis_without_the_weights_neither_trains_nor_loses_anything(study, out, override, difference):
    run_here(study, out, "sweep.seed=[0,1]")
    (out / "networks/network-seed1.safetensors").unlink()
    before = snapshot(out)
    with pytest.raises(
        sl.InputError, match=f"network-seed1 cannot be analysed again without its weights.*{difference}"
    ):
        run_here(study, out, "sweep.seed=[0,1]", override)
    assert snapshot(out) == before


def test_a_report_does_not_drop_networks_for_an_edited_study_toml(study, out):
    run_here(study, out, "sweep.seed=[0,1]")
    (out / "networks/network-seed1.safetensors").unlink()
    (out / "study.toml").write_text((out / "study.toml").read_text().replace("sequences = 8", "sequences = 9"))
    with here(), pytest.raises(sl.InputError, match="network-seed1 cannot be analysed again"):
        report_study(out, mock.Mock())


def test_a_run_says_which_networks_have_no_weights(study, out):
    run_here(study, out)
    shutil.rmtree(out / "networks")
    watcher = mock.Mock()
    with here() as workers, undrawn():
        for _ in range(2):  # the second time, there is a networks/ again
            run_study(study, out, watcher, overrides=["sweep.seed=[0,1]"])
    assert workers.return_value.jobs == ["train_segment"] * 3 + ["analyze_member"]
    assert "results but no weights: 1, such as network-seed0" in said(watcher)


def stopped_at_once():
    return mock.Mock(plan=mock.Mock(side_effect=KeyboardInterrupt))


def test_a_widened_sweep_can_be_taken_back_until_its_networks_begin(study, out):
    table, before = run_here(study, out).table, snapshot(out)
    with pytest.raises(KeyboardInterrupt):
        run_here(study, out, "sweep.seed=[0,1]", watcher=stopped_at_once())
    wide = sl.open_run(out)
    lock = wide.claim(wide.study.members[0])
    with pytest.raises(sl.InputError, match="Another process is running a different study"):
        run_here(study, out)
    lock.release()
    assert run_here(study, out).table.equals(table)
    assert snapshot(out) == before

    with pytest.raises(KeyboardInterrupt):
        run_here(study, out, "sweep.seed=[0,1]", watcher=interrupt_at(1))
    with pytest.raises(sl.InputError, match="for network-seed1, seed is 1 there and 0 here"):
        run_here(study, out)


def test_a_setting_can_be_mended_before_anything_is_trained(study, out):
    with pytest.raises(KeyboardInterrupt):
        run_here(study, out, "network.hidden=80", watcher=stopped_at_once())
    assert run_here(study, out).network("network-seed0").hidden == 8


def test_epochs_lowered_to_a_checkpoint_finish_it(study, out):
    with pytest.raises(KeyboardInterrupt):
        run_here(study, out, watcher=interrupt_at(2))
    workers = Here()
    run = run_here(study, out, "training.epochs=2", workers=workers)
    assert workers.jobs == ["analyze_member"] and len(run.network("network-seed0").history.loss) == 2


def test_arguments_of_the_wrong_type(study, out):
    run = run_here(study, out)
    with pytest.raises(sl.InputError, match="name is of type int. Give a network's name, such as 'network-seed0'"):
        run.network(0)
    with pytest.raises(sl.InputError, match="path is of type Run"):
        sl.open_run(run)


def test_states(study, out):
    with pytest.raises(KeyboardInterrupt):
        run_here(study, out, "sweep.seed=[0,1]", watcher=interrupt_at(2))
    run = sl.open_run(out)
    first, second = run.study.members
    assert (run.state(first), run.state(second)) == (("paused", 2), ("missing", 0))
    lock = run.claim(second)
    assert run.state(second)[0] == "running" and run.claim(second) is None
    lock.release()
    with pytest.raises(sl.InputError, match="nothing to report"):
        report_study(out, mock.Mock())


def test_a_full_disk_leaves_the_last_checkpoint_whole(study, out, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run_here(study, out, watcher=interrupt_at(1))
    before = snapshot(out / "checkpoints")
    full = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch.object(os, "fsync", side_effect=full), pytest.raises(OSError, match="No space.*network-seed0"):
        run_here(study, out)
    assert snapshot(out / "checkpoints") == before
    assert bits(run_here(study, out).path) == bits(run_here(study, tmp_path / "straight").path)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("network.hidden=9", "network.hidden is 8 there and 9 here"),
        ("seed=4", "seed is 0 there and 4 here"),
        ("training.epochs=2", "training.epochs is 2 here"),
        ("sweep.network.hidden=[8, 9]", "would be named 'hidden8-seed0'"),
    ],
)
def test_a_different_study_is_refused(study, out, override, message):
    run_here(study, out)
    before = snapshot(out)
    with pytest.raises(sl.InputError, match=message):
        run_here(study, out, override)
    assert snapshot(out) == before


@pytest.mark.parametrize("lost", ["analysis", "networks"])
def test_an_edited_study_toml_cannot_claim_other_weights_or_results(study, out, lost):
    run_here(study, out)
    shutil.rmtree(out / lost)
    (out / "study.toml").write_text((out / "study.toml").read_text().replace("noise = 0.1", "noise = 0.2"))
    with pytest.raises(sl.InputError, match="network.noise is 0.1 there and 0.2 here"):
        run_here(out / "study.toml", out)


@pytest.mark.parametrize("name", ["thesis.tex", "study.toml"])
def test_someones_files_are_left_alone(study, out, name):
    out.mkdir()
    (out / name).write_text("# mine")
    with pytest.raises(sl.InputError, match=name):
        run_here(study, out)
    assert snapshot(out) == {out / name: b"# mine"}


@pytest.mark.parametrize("folder", ["checkpoints", "networks", "analysis"])
def test_a_truncated_file_is_named(study, out, folder):
    run_here(study, out)
    with pytest.raises(KeyboardInterrupt):
        run_here(study, out, "training.epochs=6", watcher=interrupt_at(4))
    (path,) = (out / folder).iterdir()
    path.write_bytes(path.read_bytes()[:-100])
    before = snapshot(out)
    with pytest.raises(sl.InputError, match=f"{path.name} is truncated"):
        run_here(study, out, "training.epochs=7")
    assert snapshot(out) == before


def test_three_shards_in_folders_that_are_copied_together(study, out, tmp_path):
    sweep = "sweep.network.hidden=[4, 5, 6, 7]"
    for shard in (1, 2, 3):
        shutil.copytree(run_here(study, tmp_path / str(shard), sweep, shard=(shard, 3)).path, out, dirs_exist_ok=True)
    whole = run_here(study, tmp_path / "whole", sweep)
    assert bits(out) == bits(whole.path)
    assert sl.open_run(out).table.equals(whole.table)
