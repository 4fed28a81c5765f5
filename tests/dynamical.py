"""Networks whose dynamics are known, because they were built so."""

import numpy as np

import slotlab as sl

ONE_ITEM = sl.SerialRecall(train_lengths=[1], test_lengths=[])
UNITS = sl.circular.ring(17)


def cosines(to, source):
    return np.cos(to[:, None] - source)


def ring(neurons=32, gain=1.5, *, activation="tanh", turn=0.0, noise=0.1, alpha=1.0, task=ONE_ITEM):
    """Cosine weights. With tanh and a gain over 1, a ring attractor; with few neurons, it breaks into wells."""
    own = sl.circular.ring(neurons) + 0.1
    return sl.RNN(
        w_rec=2 * gain / neurons * cosines(own, own + turn),
        w_in=np.pad(0.5 / alpha * cosines(own, UNITS), ((0, 0), (0, 1))),
        b_rec=np.zeros(neurons),
        w_out=2 / neurons * cosines(UNITS, own),
        b_out=np.zeros(17),
        activation=activation,
        output="identity",
        noise=noise,
        alpha=alpha,
        task=task,
    )


def linear(gain, **keys):
    return ring(gain=gain, activation="linear", **{"noise": 0.001} | keys)


def needs_input(**keys):
    """A bias saturates the ring, unless an item, the mean input or the go cue takes it away."""
    net = ring(**keys)
    lift = np.append(np.full(17, 4 / sl.circular.encode(0.0).sum()), 4)
    return net.replace(b_rec=net.b_rec - 4, w_in=net.w_in + lift)


def delay_line(stages=6, **keys):
    """An item passes along planes, which are all read, and falls off the end."""
    plane = np.stack([np.cos(UNITS), np.sin(UNITS)])
    return sl.RNN(
        w_rec=np.eye(2 * stages, k=-2),
        w_in=np.pad(plane, ((0, 2 * stages - 2), (0, 1))),
        b_rec=np.zeros(2 * stages),
        w_out=np.tile(plane.T, stages),
        b_out=np.zeros(17),
        **{"activation": "linear", "output": "identity", "noise": 0.01, "task": ONE_ITEM} | keys,
    )


def two_at_once(rng, trials):
    """Two angles as cosine and sine, a fixation point that stays on, a delay that varies, and a cue for each report."""
    stimuli, go, every = rng.uniform(-np.pi, np.pi, (trials, 2)), rng.integers(4, 7, trials), np.arange(trials)
    codes = sl.Ring().features(stimuli)
    inputs, targets = np.zeros((trials, 7, 7)), np.zeros((trials, 7, 2))
    inputs[:, 0, :4], inputs[..., 6] = codes.reshape(trials, 4), 1
    for i in range(2):
        inputs[every, go - 1 + i, 4 + i], targets[every, go - 1 + i] = 1, codes[:, i]
    events = sl.Events(np.ones((trials, 2), int), go, go[:, None] + np.arange(2))
    return sl.Trials(inputs, targets, targets.any(axis=2), go + 1, stimuli, events, space=sl.Ring())


def two_slots(gains=(1.0, 1.0), echo=0.0):
    """For `two_at_once`. Each number is the difference of two ReLU neurons, and nothing works without fixation.

    The neurons are two slots, two gated readouts, and an unread copy of the second slot with the gain `echo`.
    """
    pair, signs = np.kron(np.eye(2), [[1, -1], [-1, 1]]), np.kron(np.eye(2), [[1], [-1]])
    w_rec = np.kron(np.diag([*gains, 0, 0, echo]) + np.diag([1, 1, 0], -2), pair)
    w_in = np.zeros((20, 7))
    w_in[:4, :2] = w_in[4:8, 2:4] = w_in[16:, 2:4] = signs
    w_in[8:12, 4] = w_in[12:16, 5] = w_in[:8, 6] = 8
    return sl.RNN(
        w_rec=w_rec,
        w_in=w_in,
        b_rec=np.repeat([-8, -8, -8, -8, 0], 4),
        w_out=np.kron([0, 0, 1, 1, 0], signs.T),
        b_out=np.zeros(2),
        activation="relu",
        output="identity",
        noise=0,
        task=two_at_once,
    )


def letters(self_weight, activation="tanh", count=5):
    """A neuron for each letter, which the others' letters push down. With a self-weight over 1, each is bistable."""
    return sl.RNN(
        w_rec=self_weight * np.eye(count),
        w_in=np.pad(4 * np.eye(count) - 2, ((0, 0), (0, 1))),
        b_rec=np.zeros(count),
        w_out=np.eye(count),
        b_out=np.zeros(count),
        activation=activation,
        output="identity",
        noise=0.01,
        task=ONE_ITEM.replace(items="categories", values=count, delay=3),
    )


def bistable(units=3, gain=2.0, **keys):
    """No task fits it."""
    zeros, eye = np.zeros(units), np.eye(units)
    keys = {"activation": "tanh", "output": "identity", "noise": 0} | keys
    return sl.RNN(w_rec=gain * eye, w_in=eye[:, :1], b_rec=zeros, w_out=eye, b_out=zeros, **keys)
