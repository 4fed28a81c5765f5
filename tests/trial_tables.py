"""Users' tables, made from known values."""

import numpy as np
import pandas as pd


def as_table(recording):
    trial, position = np.indices(recording.stimuli.shape).reshape(2, -1)
    columns = {
        "stimulus": recording.stimuli.ravel(),
        "onset": recording.events.onset.ravel(),
        "go": recording.events.go[trial],
    }
    return pd.DataFrame({"trial": 3 * trial + 1, "position": position + 1, **columns})


def single_items(stimuli, responses):
    return pd.DataFrame({"trial": range(len(stimuli)), "position": 1, "stimulus": stimuli, "response": responses})


def recalled(recordings):
    """For each trial, the place in its list of each response: -1 for an intrusion, and None for an omission."""
    return [
        [None if np.isnan(item) else shown.index(item) if item in shown else -1 for item in reported]
        for own in recordings
        for shown, reported in zip(own.stimuli.tolist(), own.responses.tolist())
    ]
