import numpy as np
import pytest
from studies import bits, run_here, write_study

import slotlab as sl
from slotlab.tasks.function import FunctionTask


def echo(rng, width=2):
    steps = rng.integers(2, 6)
    signal = rng.normal(size=(1, steps, width))
    return sl.Trials(signal, signal)


def test_single_trials_of_any_length_are_gathered():
    net = sl.train(echo, hidden=20, learning_rate=5e-3, noise=0, epochs=8, trials_per_epoch=200)
    assert net.widths == (2, 2)
    assert sl.performance(net, net.task.sample(np.random.default_rng(9), 100)).final_error < 0.15


def test_a_function_may_refill_one_array():
    buffer = np.zeros((1, 3, 2), np.float32)

    def refill(rng):
        buffer[:] = rng.random(buffer.shape)
        return sl.Trials(buffer, buffer, buffer)

    task, rng = FunctionTask.of(refill), np.random.default_rng(0)
    first, rest = task.sample(rng, 1), task.sample(rng, 999)
    expected = np.random.default_rng(0).random((1000, 3, 2)).astype(np.float32)
    for name in ("inputs", "targets", "weights"):
        assert np.array_equal(np.concatenate([getattr(first, name), getattr(rest, name)]), expected)


def _changing(rng):
    width = rng.integers(1, 9)
    return sl.Trials(np.ones((1, 3, width)), np.ones((1, 3, 1)))


ONES = np.ones((2, 3, 1))


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (lambda rng: 1 / 0, "raised ZeroDivisionError"),
        (lambda rng: (ONES, ONES), "returned a tuple"),
        (lambda rng: sl.Trials(ONES[0], ONES), r"inputs has shape \(3, 1\); expected \(trial, time, input\)"),
        (lambda rng: sl.Trials(ONES, ONES[:, :2]), r"targets has shape \(2, 2, 1\); expected \(2, 3, output\)"),
        (lambda rng: sl.Trials(ONES, ONES, np.ones(3)), r"weights has shape \(3,\); expected \(2, 3, 1\)"),
        (lambda rng: sl.Trials(ONES, ONES * np.nan), "targets has NaN"),
        (lambda rng: sl.Trials(ONES, ONES, -ONES), "negative"),
        (lambda rng: sl.Trials(ONES, ONES, steps=[3, 4]), "from 1 to 3"),
        (lambda rng: sl.Trials([[[1]], [[1], [2]]], ONES), "padded to one length"),
        (_changing, r"inputs has shape .*; expected \(trial, time, \d\)"),
        ("serial-recall", "is not a task"),
    ],
)
def test_a_faulty_task_is_named(task, message):
    with pytest.raises(sl.InputError, match=message):
        sl.train(task, hidden=2, epochs=1, trials_per_epoch=10)


def test_arrays_changed_after_the_check_do_not_reach_the_kernel():
    def tampered(rng):
        trials = sl.Trials(ONES, ONES)
        trials.steps[:] = 10**6
        return trials

    with pytest.raises(sl.InputError, match="from 1 to 3"):
        sl.train(tampered, hidden=2, epochs=1, trials_per_epoch=2)


STUDY = """
task = {kind = "echo_task:echo"}
network = {hidden = 4}
training = {epochs = 4, trials_per_epoch = 5}
analysis = {sequences = 10}
sweep = {"task.width" = [1, 3]}
"""
MODULE = "import slotlab\ndef echo(rng, width):\n    x = rng.random((2, 3, width))\n    return slotlab.Trials(x, x)\n"


def test_a_function_is_swept_resumed_and_sharded(tmp_path):
    (tmp_path / "echo_task.py").write_text(MODULE)
    study = write_study(tmp_path, STUDY)
    run = run_here(study, tmp_path / "whole")
    assert [run.network(name).widths for name in run.names] == [(1, 1), (3, 3)]
    assert run.table.width.tolist() == [1, 3]
    run_here(study, tmp_path / "pieces", "training.epochs=2")
    for shard in (1, 2):
        run_here(study, tmp_path / "pieces", shard=(shard, 2))
    assert bits(tmp_path / "pieces") == bits(tmp_path / "whole")
    assert sl.analyze(run.network(run.names[1]), tmp_path / "page", sequences=10).exists()

    stranger = sl.load(tmp_path / "whole/networks/width1-seed0.safetensors")
    with pytest.raises(sl.InputError, match="code is not run on a file's word"):
        sl.dissect(stranger)


@pytest.mark.parametrize("kind", ["no_such_module:f", "math:no_such_function", "math:pi"])
def test_a_missing_function_is_refused_before_the_folder_is_made(tmp_path, kind):
    with pytest.raises(sl.InputError, match=kind):
        run_here(write_study(tmp_path, f'task.kind = "{kind}"'), tmp_path / "out")
    assert not (tmp_path / "out").exists()
