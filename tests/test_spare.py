"""Work that is shared between cores gives what one core gives."""

import os
import pickle
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import matplotlib as mpl
import pytest
import xarray as xr

import slotlab as sl
from slotlab.analysis import catalog
from slotlab.core.spare import SPARES, Job, Spare, meanwhile, work_ahead
from slotlab.report import pictures
from slotlab.report.blocks import Figure, Section
from slotlab.workflows.cores import all_cores

PEEKING = sl.Analysis("peeking", lambda source, rng: xr.Dataset({"seen": "behavior" in source.results}))


@contextmanager
def spare(submit=None, started=True):
    """A thread in the place of a process. It gets copies, and lists what it was sent."""
    sent, start = [], Future()

    def send(*job):
        sent.append(job)
        return pool.submit(*pickle.loads(pickle.dumps(job)))

    if started:
        start.set_result(None)
    with ThreadPoolExecutor(1) as pool:
        token = SPARES.set([Spare(start, submit or send)])
        try:
            yield sent
        finally:
            SPARES.reset(token)
            start.cancel()


def test_jobs_get_the_results_that_they_wait_for_and_a_failure_stops_only_those():
    jobs = {
        0: Job(pow, (2, 3)),
        1: Job(pow, (3,), [0]),
        2: Job(int, ("x",)),
        3: Job(abs, (), [2]),
        4: Job(abs, (), [9]),
    }
    assert work_ahead(jobs) == {}
    for started in (True, False):
        with spare(started=started):
            assert work_ahead(jobs) == {0: 8, 1: 3**8}


def test_a_job_may_ask_for_more():
    with spare():
        assert work_ahead({0: Job(Job, (pow, (2,), [1])), 1: Job(abs, (-3,))}) == {0: 8, 1: 3}


def test_what_was_begun_meanwhile_is_done_here_if_it_failed_or_still_waits():
    done, failed, waiting = Future(), Future(), Future()
    done.set_result("there")
    failed.set_exception(OSError())
    for future, expected in ((done, "there"), (failed, "here"), (waiting, "here")):
        with spare(lambda function, future=future: future):
            assert meanwhile(lambda: "here")() == expected
    assert meanwhile(lambda: "here")() == "here"


def test_a_lost_process_costs_one_job():
    lost = threading.Event()

    def submit(*job):
        lost.set()
        raise OSError

    with spare(submit):
        assert len(work_ahead({i: Job(lost.wait, (60,)) for i in range(10)})) == 9


@pytest.mark.parametrize("task", [sl.SerialRecall(train_lengths=[1, 2], test_lengths=[]), sl.RetroCue()])
def test_a_dissection_is_the_same_with_users_analyses_and_those_that_read_more_than_they_need(task, monkeypatch):
    monkeypatch.setattr(catalog, "BUILT_IN", (*catalog.BUILT_IN, f"{__name__}:PEEKING"))
    net, here = sl.train(task, hidden=8, epochs=1, trials_per_epoch=10), threading.get_ident()
    own = sl.Analysis("own", lambda source, rng: xr.Dataset({"here": threading.get_ident() == here}))
    alone = sl.dissect(net, sl.AnalysisSettings(sequences=40), analyses=[own])
    with spare() as sent:
        shared = sl.dissect(net, sl.AnalysisSettings(sequences=40), analyses=[own])
    assert sent and list(shared) == list(alone) and repr(shared.skipped) == repr(alone.skipped)
    for key, part in alone.items():
        xr.testing.assert_identical(shared[key], part)


def test_runs_of_agents_are_the_same_and_a_users_rule_stays_here():
    options = {"cells": [20], "runs": 30, "episodes": 20}
    with spare() as sent:
        own = sl.play_runs(sl.MatchToSample(), **options)[0]
        assert not sent
        xr.testing.assert_identical(sl.play_runs(**options)[0], own)
        assert sent


def test_figures_that_were_begun_early_are_drawn_once_and_those_that_failed_again(tmp_path, monkeypatch):
    figures = {name: Figure("", "", "", sl.plot.rings, (name,), None) for name in "abc"}
    sent, drawing = [], pictures.Drawing(tmp_path)

    def submit(function, software, figure):
        sent.append(future := Future())
        return future

    monkeypatch.setattr(pictures, "render", lambda figure: pictures.Picture(b"here", b""))
    with spare(submit, started=False):
        drawing.begin([Section("", [*figures.values(), "text"])])
        sent[0].set_result(pictures.Picture(b"there", b""))
        sent[1].set_exception(OSError())
        drawn, _ = drawing.finish(figures)
    assert [own.png for own in drawn.values()] == [b"there", b"here", b"here"] and sent[2].cancelled()


def test_a_limit_on_threads_is_one_on_processes(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with all_cores():
        assert not SPARES.get()


def test_another_process_draws_the_same_picture_or_none():
    result = sl.behavior(sl.load("network-2").simulate(trials=20))
    figure = Figure("", "", "", sl.plot.serial_position, (result,), result)
    with all_cores("slotlab.report.pictures", jobs=2):
        (other,) = SPARES.get()
        assert other.submit(os.getpid).result() != os.getpid()
        assert other.submit(pictures._recipe, figure).result() == pictures._recipe(figure) != ""
        assert other.submit(pictures.render, figure).result() == pictures.render(figure)
        with mpl.rc_context({"axes.grid": True}), pytest.raises(RuntimeError, match="another picture"):
            other.submit(pictures._render_with, pictures._software(), figure).result()
    assert not SPARES.get()
