"""The subspace of each position."""

import itertools
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from slotlab.analysis.arguments import Geometry
from slotlab.analysis.verdict import LEVEL
from slotlab.plot.canvas import ANGLE_MAP, GRAY, RED, angle_colors, figure, panels

_COLUMNS = 5


def _size(result: xr.Dataset) -> tuple[float, float]:
    count = result.position.size
    return 1.0 + 1.7 * min(count, _COLUMNS), 0.6 + 1.9 * -(-count // _COLUMNS)


def _planes(result: xr.Dataset, ax: Axes) -> list[tuple[Axes, xr.Dataset]]:
    """A panel for each position, all on one scale, so that noise looks as small as it is."""
    count = result.position.size
    grid = panels(ax, -(-count // _COLUMNS), min(count, _COLUMNS))
    for spare in grid.flat[count:]:
        spare.set_axis_off()
    reach = 1.15 * float(abs(result.trajectory.sel(time=slice(int(result.go) - 1))).max()) or 1.0
    for panel, position in zip(grid.flat, result.position.values):
        panel.set(
            xticks=[],
            yticks=[],
            aspect="equal",
            xlim=(-reach, reach),
            ylim=(-reach, reach),
            title=f"item {position}",
        )
    grid[-1, 0].set(xlabel="PC 1", ylabel="PC 2")
    scale = ScalarMappable(Normalize(-np.pi, np.pi), ANGLE_MAP)
    bar = ax.figure.colorbar(scale, ax=grid, label="angle of the item", shrink=0.7, aspect=16, pad=0.02)
    bar.set_ticks([-np.pi, 0, np.pi], labels=["\N{MINUS SIGN}π", "0", "π"])
    return [(panel, result.isel(position=i)) for i, panel in enumerate(grid.flat[:count])]


def _dots(panel: Axes, own: xr.Dataset, **options: Any) -> None:
    panel.scatter(
        own.ring[:, 0],
        own.ring[:, 1],
        c=angle_colors(own.value),
        edgecolors="0.25",
        linewidths=0.4,
        zorder=3,
        **options,
    )


@figure(_size)
def rings(result: Geometry, *, ax: Axes) -> None:
    """Each item's values in its own plane, just before the go cue (Fig. 4a)."""
    for panel, own in _planes(result, ax):
        panel.plot(*np.vstack([own.ring, own.ring[:1]]).T, color="0.75", linewidth=0.8)
        _dots(panel, own, s=24)
        note = f"dim {float(own.dimensionality):.1f}" if own.p <= LEVEL else "may be noise"
        panel.set_title(f"{panel.get_title()}\n{note}", color="black" if own.p <= LEVEL else GRAY)


@figure(_size)
def trajectories(result: Geometry, *, ax: Axes) -> None:
    """The path of each value through its item's plane, from the item's onset to the go cue (Fig. 4c)."""
    for panel, own in _planes(result, ax):
        paths = own.trajectory.sel(time=slice(int(own.onset), int(own.go) - 1)).to_numpy()
        panel.add_collection(LineCollection(list(paths), colors=angle_colors(own.value), linewidths=0.9))
        panel.scatter(paths[:, 0, 0], paths[:, 0, 1], color=GRAY, s=6, zorder=2)
        _dots(panel, own, s=18)


@figure(lambda result, first=4: (5.5, 2.6))
def principal_angles(result: Geometry, first: int = 4, *, ax: Axes) -> None:
    """Angles between the planes of the `first` items, and between two estimates of one plane (Fig. 4b)."""
    positions = result.position.values[:first]
    pairs = list(itertools.combinations(positions, 2))
    real = result.p <= LEVEL
    for a, b in pairs:
        meaningful = bool(real.sel(position=a) & real.sel(position=b))
        angle = float(result.angle.sel(position=a, other=b))
        ax.bar(f"{a}\N{EN DASH}{b}", angle, color=RED if meaningful else "none", edgecolor=RED, width=0.7)
    control = result.control_angle.sel(position=positions)
    names = [f"{a}\N{EN DASH}{a}" for a in positions]
    ax.bar(names, control.mean("split"), yerr=control.std("split"), color="0.7", width=0.7, capsize=2)
    ax.set(xlabel="items", ylabel="first principal angle (°)", ylim=(0, 92), yticks=[0, 30, 60, 90])
