"""Items that are never asked for, whose `Events.report` is 0."""

import numpy as np
import pytest

import slotlab as sl
from slotlab.core.recording import at_reports
from slotlab.core.timeline import Timeline

AXES = ("trial", "time", "unit")
STIMULI = np.array([[1.0, 2.0], [-1.0, -2.0]])


def probed(report, go=(3, 3)):
    """Trials of five steps, and outputs that hold the second item from the go cue on."""
    events = sl.Events(np.array([[1, 2], [1, 2]]), np.array(go), np.array(report))
    outputs = sl.circular.encode(STIMULI[:, 1:]) * (np.arange(1, 6) >= events.go[:, None])[..., None]
    return sl.Trials(outputs, outputs, stimuli=STIMULI, events=events), outputs


def test_they_have_no_response():
    trials, outputs = probed([[0, 3], [0, 3]])
    for responses in (
        sl.Ring().decode(at_reports(outputs, trials.events)),
        sl.record(trials, outputs=outputs, axes=AXES).responses,
    ):
        np.testing.assert_allclose(responses, [[np.nan, 2], [np.nan, -2]], atol=1e-4)


@pytest.mark.parametrize(
    ("report", "go", "expected"),
    [([[0, 3], [0, 3]], (3, 3), [0, 3]), ([[0, 5], [0, 4]], (4, 3), [0, 5]), ([[0, 3], [3, 0]], (3, 3), None)],
)
def test_the_timeline_has_no_step_for_them(report, go, expected):
    trials, outputs = probed(report, go)
    steps = Timeline.of(sl.record(trials, activity=outputs, axes=AXES)).report
    assert (None if steps is None else steps.tolist()) == expected


def test_outputs_may_be_padded_but_not_over_a_report():
    trials, outputs = probed([[0, 3], [0, 5]])
    outputs[0, 3:] = np.nan
    assert np.isfinite(sl.record(trials, outputs=outputs, axes=AXES).responses[:, 1]).all()
    outputs[1, 4:] = np.nan
    with pytest.raises(sl.InputError, match="where a report is due"):
        sl.record(trials, outputs=np.ma.masked_invalid(outputs), axes=AXES)


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ([[-1, 3], [-1, 3]], "0 for what does not happen"),
        ([[np.nan, 3]] * 2, "0 for what does not happen"),
        ([[0, 6]] * 2, "after the end of a trial"),
    ],
)
def test_steps_that_cannot_be(report, message):
    with pytest.raises(sl.InputError, match=message):
        trials, outputs = probed(report)
        sl.record(trials, outputs=outputs, axes=AXES)
