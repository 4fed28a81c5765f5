"""A report redraws what has changed, and nothing else."""

import shutil
from unittest import mock

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import TINY, here, run_here, write_study

import slotlab as sl
from slotlab.report import pictures, stamps
from slotlab.report.blocks import Figure, Page, Section
from slotlab.report.page import to_csv, write_report
from slotlab.workflows import run
from slotlab.workflows.report import update_report

OWN = """
import slotlab as sl, xarray as xr
OWN = sl.Analysis("own", lambda source, rng: xr.Dataset({"n": 1}), figure=lambda result, ax: None)
"""


def sketch(figure):
    return pictures.Picture(figure.name.encode(), b"<svg/>")


def report(folder):
    """Whether the page was made, the figures that were drawn for it, and what was repeated in their place."""
    said = []
    with (
        here(),
        mock.patch.object(pictures, "render", side_effect=sketch) as render,
        mock.patch.object(run, "write_report", wraps=write_report) as write,
    ):
        assert update_report(folder, said.append, jobs=1) == folder / "report.html"
    return write.called, [call.args[0].name for call in render.call_args_list], said


def outputs(folder):
    return {path.relative_to(folder): path.read_bytes() for path in stamps.written(folder)}


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    report(run_here(write_study(folder), folder / "out").path)
    return folder / "out"


@pytest.fixture
def out(reported, tmp_path):
    return shutil.copytree(reported, tmp_path / "out")


def test_an_unchanged_study_is_left_alone_and_its_remarks_are_repeated(out):
    assert report(out) == (False, [], [])
    shutil.rmtree(out / "networks")
    assert report(out) == (True, [], [])
    made, _, (said,) = report(out)
    assert not made and "results but no weights" in said


def test_what_is_missing_or_edited_is_written_again(out):
    before = outputs(out)
    (out / "figures/loss.svg").write_text("mine")
    assert report(out)[:2] == (True, ["loss"])
    for name in ("report.html", "networks.csv"):
        (out / name).unlink()
        assert report(out)[:2] == (True, [])
    assert outputs(out) == before


def test_another_name_style_or_version_counts(out, monkeypatch):
    every = len(list(out.glob("figures/*.png")))
    out = out.rename(out.with_name("renamed"))
    assert report(out)[:2] == (True, []) and "Study: renamed" in (out / "report.html").read_text("utf-8")
    monkeypatch.setitem(mpl.rcParams, "axes.grid", True)
    assert len(report(out)[1]) == every
    monkeypatch.setattr(stamps, "_CODE", "upgraded")
    assert len(report(out)[1]) == every


def test_new_findings_redraw_their_figures_only(out, tmp_path):
    run_here(write_study(tmp_path), out, "analysis.sequences=9")
    drawn = report(out)[1]
    assert "error-by-length" in drawn and "loss" not in drawn


def test_a_users_figure_is_always_drawn(tmp_path):
    (tmp_path / "redrawn_analysis.py").write_text(OWN)
    out = run_here(write_study(tmp_path, TINY + "extra = ['redrawn_analysis:OWN']"), tmp_path / "out").path
    report(out)
    made, (name,), _ = report(out)
    assert made and name.endswith("-own")


def test_a_figure_follows_its_numbers_labels_and_options(tmp_path):
    result = sl.behavior(sl.load("network-2").simulate(trials=20))
    nudged = result.assign(error=np.nextafter(result.error, 9))
    cases = [(result, {}), (result.copy(deep=True), {}), (nudged, {}), (nudged.assign_attrs(unit="°"), {})]
    drawn = []
    for own, options in [*cases, (cases[-1][0], {"label": "x"})]:
        with mock.patch.object(pictures, "render", side_effect=sketch) as render:
            figure = Figure("f", "", "", sl.plot.serial_position, (own,), own.error, options)
            write_report(Page("", Section("", [figure])), {}, tmp_path)
        drawn.append(render.called)
    assert drawn == [True, False, True, True, True]


@given(st.lists(st.floats(width=32), min_size=1), st.sampled_from(["float32", "float64", "Float64"]))
def test_numbers_are_written_as_pandas_writes_them(numbers, kind):
    table = pd.DataFrame({"x": pd.array(numbers, kind), "n": 1_234_567}, index=[0] * len(numbers))
    assert to_csv(table) == table.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def test_a_stopped_report_leaves_no_mixture_and_no_orphans(tmp_path):
    def write(value, *names):
        tables = {name: pd.DataFrame({"x": [value]}) for name in names}
        write_report(Page(str(value), Section("Task", []), [], [], []), tables, tmp_path)

    def until_c(path, content):
        if path.name == "c.csv":
            raise KeyboardInterrupt
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    write(1, "a.csv", "c.csv")
    with mock.patch("slotlab.report.page.write_atomically", until_c), pytest.raises(KeyboardInterrupt):
        write(2, "a.csv", "b.csv", "c.csv")
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == {"a.csv": "x\n2\n", "b.csv": "x\n2\n"}
    write(1, "a.csv", "c.csv")
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["a.csv", "c.csv", "report.html"]
