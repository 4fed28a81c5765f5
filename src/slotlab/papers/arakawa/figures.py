"""Rule discovery."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from slotlab.analysis.arguments import Made
from slotlab.plot.canvas import GRAY, PALETTE, figure, literal, ordered_colors, outside_legend, panels

_MEANINGS = {"positive": "right", "negative": "wrong", "none": "no prediction"}
Runs = Annotated[xr.Dataset, Made("sl.play_runs(), the first of its two results", "outcome")]
Shares = Annotated[xr.Dataset, Made("sl.gradient_learning() or sl.play_runs()", "share")]


def _band(ax: Axes, curve: xr.Dataset, color: Any, label: str) -> None:
    share, margin = curve["share"], 1.96 * curve["sem"]
    ax.fill_between(
        curve.episodes,
        np.maximum(share - margin, 0),
        np.minimum(share + margin, 1),
        color=color,
        alpha=0.2,
        linewidth=0,
    )
    ax.plot(curve.episodes, share, color=color, marker="o" * (curve.episodes.size < 12), label=label)


@figure(lambda result, outcome="positive": (1.5 + 3 * result.agent.size + result.cells.size // 13, 2.8))
def outcomes(result: Runs, outcome: str = "positive", *, ax: Axes | None = None) -> None:
    """The share of one outcome over episodes, with 95% bands, a panel for each agent (Arakawa, Figs. 1-3)."""
    assert ax
    grid = panels(ax, 1, result.agent.size, sharey=True)[0]
    for panel, agent in zip(grid, result.agent.values):
        for cells, color in zip(result.cells.values, ordered_colors(result.cells.size)):
            _band(panel, result.sel(agent=agent, cells=cells, outcome=outcome), color, str(cells))
        panel.set(title=agent, xlabel="episodes", ylim=(-0.02, 1.02))
    grid[0].set_ylabel(f"share of episodes: {_MEANINGS[outcome]}")
    outside_legend(grid[-1], title="cells", ncols=1 + result.cells.size // 13)


@figure((6.8, 2.9))
def learning_speeds(curves: Mapping[str, Shares], *, ax: Axes | None = None) -> None:
    """The `share` of right answers of several learners over episodes, with 95% bands."""
    assert ax
    for (name, curve), color in zip(curves.items(), PALETTE):
        _band(ax, curve, color, literal(name))
    ax.axhline(0.5, color=GRAY, linestyle="--", linewidth=0.8)
    ax.set(xlabel="episodes", ylabel="share of right answers", xscale="log", ylim=(0, 1.02))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:g}"[0] in "24" else NullFormatter()(x))
    outside_legend(ax)
