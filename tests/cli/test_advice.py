"""`slotlab analyze --trials` takes several files, and its refusals show a command that works."""

import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from slotlab.cli.commands import app


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("slotlab.workflows.analyze.analyze", lambda *_, **__: None)
    return lambda words: CliRunner().invoke(app, shlex.split(words), catch_exceptions=False)


def test_the_command_that_is_shown_works(analyze):
    rows = [f"{who},{load},{trial},F K L,F K -9,test" for who in "ab" for load in ("low", "high") for trial in (1, 2)]
    Path("my data.csv").write_text("\n".join(["id,load,trial,letters,typed,phase", "a,low,1,F K,F K,practice", *rows]))
    refused = analyze("analyze --trials 'my data.csv' -o out")
    assert refused.exit_code == 2 and not refused.stdout
    command = refused.stderr.splitlines()[-1]
    assert command == (
        "  slotlab analyze -o out --trials 'my data.csv' --column stimulus=letters --column response=typed "
        "--where phase=test --unit category --column subject=id --column trial=load,trial --missing -9"
    )
    assert "8 trials of 2 subjects (a, b)" in analyze(command.removeprefix("  slotlab")).stdout


def test_backward_recall_is_noticed(analyze):
    Path("t.csv").write_text("stimulus,response\n" + "4716,6174\n" * 12)
    command = analyze("analyze --trials t.csv --unit category -o out").stderr.splitlines()[-1]
    assert command.endswith("--backward all")
    assert "Recalled backward: 12 trials" in analyze(command.removeprefix("  slotlab")).stdout


def test_what_only_the_user_knows_stays_open(analyze):
    Path("t.csv").write_text("trial,position,stimulus,response\n1,1,175,5\n")
    message = analyze("analyze --trials t.csv -o out").stderr
    assert "--unit degrees\nthis is still open" in message and "--period 180 if" in message


def test_files_as_a_shell_lists_them(analyze):
    for name in "abc":
        Path(f"{name}.csv").write_text("stimulus,response\nAB,BA\n")
    assert "3 subjects (a, b, c)" in analyze("analyze --trials a.csv b.csv c.csv --unit category -o out").stdout
    assert "two networks" in analyze("analyze network-1 network-2 -o out").stderr
