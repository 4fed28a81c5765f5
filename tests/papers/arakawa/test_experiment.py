import tracemalloc

import numpy as np
import pytest
from scipy import stats

import slotlab as sl
from slotlab.papers.arakawa.experiment import over_runs
from slotlab.papers.arakawa.report import rules_page


def test_one_run_has_no_standard_error():
    result, gradient = sl.play_runs(cells=[50], runs=1, episodes=40)[0], sl.gradient_learning(runs=1, episodes=40)
    assert result["sem"].isnull().all() and gradient["sem"].isnull().all()
    assert result["share"].sum("outcome").values == pytest.approx(1)
    figure = rules_page(result, {}, gradient, {1: sl.behavior(sl.recall_from_memory(1))}).sections[0].blocks[0]
    assert "95%" not in figure.caption


def test_the_standard_error_over_runs():
    shares = np.random.default_rng(0).random((5, 3))
    summary = over_runs(shares.sum(axis=0), (shares**2).sum(axis=0), 5)
    assert summary["share"] == pytest.approx(shares.mean(axis=0)) and summary["sem"] == pytest.approx(stats.sem(shares))


def test_forty_huge_sizes_are_refused():
    with pytest.raises(sl.InputError, match="cells together; the limit is 10,000,000"):
        sl.play_runs(cells=range(999_961, 1_000_001), runs=1, episodes=1)


def test_memory_is_little_more_than_the_first_runs_cells():
    sizes = range(100_000, 100_005)
    tracemalloc.start()
    sl.play_runs(cells=sizes, runs=3, episodes=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 2 * sum(sizes)  # five lists of pointers
