"""The wiring diagram."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from slotlab.analysis.arguments import Connections
from slotlab.plot.canvas import BLUE, RED, figure

_COLUMNS = {"input": 0, "sensory": 1, "slot": 2, "readout": 3, "output": 4}
_FILLS = {"sensory": "#D9EEF9", "slot": "#FBE7BD", "readout": "#CDEEE3"}
_LOOKS = {
    "specific": ("black", "-|>"),
    "excitatory": (RED, "-|>"),
    "inhibitory": (BLUE, "-[,widthB=0.45,lengthB=0"),
}


def _positions(measured: pd.DataFrame) -> list[int]:
    return sorted({int(name.split()[1]) for name in measured.target if " " in name})


@figure(lambda measured: (8.5, 1.7 + 0.95 * len(_positions(measured))))
def wiring(measured: Connections, *, ax: Axes) -> None:
    """The connections that `measure_connections` found, and no others (Figs. 6b, S1)."""
    positions = _positions(measured)
    middle, go_last = (
        (len(positions) - 1) / 2,
        (
            (measured.source == "go") & (measured.target != f"readout {positions[0]}") & (measured.kind == "excitatory")
        ).any(),
    )
    places: dict[str, tuple[float, float]] = {
        f"{role} {i}": (_COLUMNS[role], row) for row, i in enumerate(positions) for role in _FILLS
    }
    places |= {
        "input": (0, middle),
        "output": (4, middle),
        "go": (3, len(positions) - 0.1 if go_last else -0.9),
    }
    found = measured[measured.found]
    biased = set(found.target[found.source == "bias"])
    boxes = {}
    for name, place in places.items():
        style = {
            "boxstyle": "round,pad=0.5",
            "facecolor": _FILLS.get(name.split()[0], "0.93"),
            "edgecolor": "0.35",
        }
        label = name + "\n(negative bias)" * (name in biased)
        boxes[name] = ax.text(
            *place, label, ha="center", va="center", bbox=style, fontsize=8.5, zorder=3
        ).get_bbox_patch()

    for source, target, kind in found.loc[found.source != "bias", ["source", "target", "kind"]].itertuples(index=False):
        color, head = _LOOKS[kind]
        start, end = np.array(places[source], float), np.array(places[target], float)
        ends: dict[str, Any] = {"patchA": boxes[source], "patchB": boxes[target], "shrinkA": 1, "shrinkB": 3}
        bend = 0.0
        if source == target:
            start, end, bend, ends = start + np.array([-0.09, -0.16]), end + np.array([0.09, -0.16]), -1.1, {}
        elif (kind == "inhibitory" and start[1] == end[1]) or (source == "input" and kind == "inhibitory"):
            bend = -0.28 if source != "input" else -0.56
        ax.add_patch(
            FancyArrowPatch(
                tuple(start),
                tuple(end),
                arrowstyle=head,
                connectionstyle=f"arc3,rad={bend}",
                color=color,
                mutation_scale=10,
                linewidth=1.2 if kind != "inhibitory" else 0.9,
                zorder=4,
                **ends,
            )
        )
    handles = [Line2D([], [], color=color) for color, _ in _LOOKS.values()]
    labels = ["specific (Mexican hat)", "general excitation", "general inhibition"]
    ax.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
    ax.set(xlim=(-0.4, 4.4), ylim=(len(positions) + (0.3 if go_last else -0.5), -1.25))
    ax.set_axis_off()
