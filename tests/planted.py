"""Recordings whose code is known, because it was put there."""

import numpy as np

import slotlab as sl


def sequences(rng, trials, length, values=16, repeats=True):
    if repeats:
        indices = rng.integers(values, size=(trials, length))
    else:
        indices = rng.random((trials, values)).argsort(axis=1)[:, :length]
    return sl.circular.ring(values)[indices]


def signal(stimuli, codes, onset, steps):
    """(trial, step, dimension): a plane for each slot, and a plane for each lag of the chain."""
    trials, length = stimuli.shape
    planes = np.zeros((trials, steps, length + steps, 2))
    rings = np.stack([np.cos(stimuli), np.sin(stimuli)], axis=-1)
    for i, code in enumerate(codes):
        for t in range(onset[i] - 1, steps):
            if code != "none":
                planes[:, t, i if code == "slot" else length + t + 1 - onset[i]] = rings[:, i]
    return planes.reshape(trials, steps, -1)


def events(trials, onset, go, report=False):
    reports = np.tile(go + np.arange(len(onset)), (trials, 1)) if report else None
    return sl.Events(np.tile(onset, (trials, 1)), np.full(trials, go), reports)


def network(codes, trials=600, noise=0.3, seed=0):
    """The paper's timing, with the code turned into random directions."""
    rng, length = np.random.default_rng(seed), len(codes)
    stimuli, onset = sequences(rng, trials, length), np.arange(1, length + 1)
    clean = signal(stimuli, codes, onset, 2 * length)
    rotation = np.linalg.qr(rng.normal(size=(clean.shape[2],) * 2))[0]
    activity = clean @ rotation + noise * rng.normal(size=clean.shape)
    return sl.Recording(stimuli, events(trials, onset, length + 1, report=True), activity=activity)


def neurons(codes, trials=600, count=150, seed=0, onset=(2, 4, 6), go=10, unbalanced=False):
    """Poisson spike counts: six locations, no repeats."""
    rng = np.random.default_rng(seed)
    stimuli = sequences(rng, 3 * trials, len(codes), 6, repeats=False)
    odds = np.exp(np.cos(stimuli[:, 0]) + np.cos(stimuli[:, 1] - stimuli[:, 0] - 1)) ** unbalanced
    stimuli = stimuli[rng.choice(len(stimuli), trials, replace=False, p=odds / odds.sum())]
    clean = signal(stimuli, codes, onset, go)
    rates = np.exp(rng.normal(0.7, 0.5, count) + clean @ rng.normal(0, 0.25, (clean.shape[2], count)))
    return sl.Recording(stimuli, events(trials, onset, go), activity=rng.poisson(rates))
