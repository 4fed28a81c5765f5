import numpy as np

import slotlab as sl


def delayed_response(rng, trials, longest_delay=10):
    """Delayed response: see one of four cues, wait, and answer when the go signal comes."""
    cue, go = rng.integers(4, size=trials), rng.integers(2, longest_delay + 2, size=trials)
    inputs, targets = np.zeros((2, trials, longest_delay + 2, 5))
    inputs[range(trials), 0, cue] = inputs[range(trials), go, 4] = 1
    targets[..., 4] = 1  # hold fixation,
    targets[range(trials), go] = np.eye(5)[cue]  # then answer
    return sl.Trials(inputs, targets, steps=go + 1)


if __name__ == "__main__":
    net = sl.train(delayed_response, hidden=64, loss="cross-entropy", learning_rate=1e-3, clip=1.0, epochs=10)
    fresh = delayed_response(np.random.default_rng(1), 1000)
    print(f"accuracy {sl.performance(net, fresh).accuracy:.3f}")
