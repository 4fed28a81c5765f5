import numpy as np
import xarray as xr

import slotlab as sl


def energy(source, rng):
    sample = source.activity(rng, most=500)
    squares = np.concatenate([np.square(chunk.activity).mean(axis=2) for chunk in sample.chunks()])
    return xr.Dataset({"energy": ("time", squares.mean(axis=0))}, {"time": 1 + np.arange(squares.shape[1])})


def draw(result, ax):
    ax.plot(result.time, result.energy, "o-")
    ax.set(xlabel="step", ylabel="mean squared activity")


ENERGY = sl.Analysis(
    "energy",
    energy,
    version=1,
    columns=lambda result: {"peak_energy": float(result.energy.max())},
    title="The cost of memory",
    figure=draw,
    caption=lambda result: f"Activity peaks at step {int(result.energy.idxmax())}.",
)
