"""Against the real package. CI runs this file in an environment of its own."""

from pathlib import Path

import numpy as np
import pytest
from studies import run_here

import slotlab as sl

neurogym = pytest.importorskip("neurogym")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    "name", ["DelayMatchSample-v0", "ContextDecisionMaking-v0", "HierarchicalReasoning-v0", "yang19.dlygo-v0"]
)
def test_the_seed_decides_the_trials(name):
    first, again, other = (sl.neurogym_task(name).sample(np.random.default_rng(seed), 40) for seed in (0, 0, 1))
    assert np.array_equal(first.inputs, again.inputs) and np.array_equal(first.targets, again.targets)
    assert not np.array_equal(first.inputs, other.inputs)


def test_trials_are_neurogyms_own():
    env = neurogym.make("DelayMatchSample-v0", dt=50).unwrapped
    env.seed(int(np.random.default_rng(3).integers(2**32)))
    trials = sl.neurogym_task("DelayMatchSample-v0", dt=50).sample(np.random.default_rng(3), 5)
    for inputs, targets in zip(trials.inputs, trials.targets):
        env.new_trial()
        assert np.array_equal(inputs, env.ob) and np.array_equal(targets.argmax(axis=1), env.gt)


@pytest.mark.parametrize(("name", "message"), [("Bandit-v0", "no target actions"), ("Nope-v0", "Nope")])
def test_unsuitable_tasks(name, message):
    with pytest.raises(sl.InputError, match=message):
        sl.neurogym_task(name).check()


def test_the_example_study_learns_both_tasks(tmp_path):
    run = run_here(Path(__file__).parents[2] / "examples/neurogym.toml", tmp_path / "out")
    assert [run.results(name).parts["performance"].trials for name in run.names] == [1000, 1000]
    print(run.table[["name", "accuracy"]])
    assert (run.table.accuracy > 0.9).all()
