import numpy as np

import slotlab as sl


def digit_probe(rng, trials, delay=4):
    """Three digits are shown in turn. A cue then names a position, and its digit is to be reported."""
    digits, asked = rng.integers(10, size=(trials, 3)), rng.integers(3, size=trials)
    onset, cue, go = np.array([1, 4, 7]), 8 + delay, 11 + delay  # steps count from 1
    every = np.arange(trials)

    inputs, targets = np.zeros((trials, go, 14)), np.zeros((trials, go, 10))
    inputs[every[:, None], onset - 1, digits] = 1
    inputs[every, cue - 1, 10 + asked] = inputs[:, go - 1, 13] = 1
    targets[every, go - 1, digits[every, asked]] = 1

    events = sl.Events(
        onset=np.tile(onset, (trials, 1)),
        cue=np.full(trials, cue),
        go=np.full(trials, go),
        report=go * (np.arange(3) == asked[:, None]),
    )
    return sl.Trials(
        inputs,
        targets,
        weights=targets.any(axis=2),
        stimuli=digits,
        events=events,
        space=sl.Categories(10),
        conditions={"asked": asked + 1},
    )
