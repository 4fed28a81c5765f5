"""The public files of behaviour, as Recordings. Tests that use them skip where they are absent."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import slotlab as sl
from slotlab.core.categories import Positions

DEGREES = sl.Ring(shown=(360, "°"))


def table(name, **options):
    if not (path := Path(__file__).parents[2] / "shared/data" / name).exists():
        pytest.skip("the public data is absent")
    return pd.read_csv(path, **{"sep": r"\s+", **options})


def peteranderl():
    rows = table("peteranderl-2017-five-people.dat", header=None).to_numpy().reshape(-1, 5, 11)
    stimuli, responses = np.deg2rad(rows[..., 4]), np.deg2rad(rows[..., 5])
    return sl.Recording(stimuli, responses=responses, subjects=rows[:, 0, 0].astype(int), space=DEGREES)


def farrell():
    rows = table("farrell-lewandowsky-2004-2.dat", header=None).to_numpy()
    return sl.Recording(
        np.tile(np.arange(6), (len(rows), 1)),
        responses=np.where(rows[:, 3:9] > 0, rows[:, 3:9] - 1, np.nan),
        subjects=rows[:, 0],
        space=Positions(6),
        conditions={"condition": rows[:, 2]},
        latencies=rows[:, 9:],
    )


def ricker():
    rows = table("ricker-hardman-2017-2.dat")
    stimuli, responses = (np.deg2rad(rows[[f"{name}{i}" for i in "1234"]].to_numpy()) for name in "xy")
    return sl.Recording(stimuli, responses=responses, subjects=rows["sub"].to_numpy(), space=DEGREES)


def berry():
    rows = table("berry-2019.csv", sep=",")
    asked = np.tile([True, False, False], (len(rows), 1))
    return sl.Recording(
        np.deg2rad(2 * rows[["target_ori", "non_target_1", "non_target_2"]].to_numpy()),
        responses=np.where(asked, np.deg2rad(2 * rows[["response_ori"]].to_numpy()), np.nan),
        subjects=rows["id"].to_numpy(),
        space=sl.Ring(shown=(180, "°")),
        conditions={"condition": rows.condition.to_numpy()},
        asked=asked,
        ordered=False,
    )
