"""Cross-decoding, and the verdicts drawn from it."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from slotlab import circular
from slotlab.analysis.arguments import Decoding
from slotlab.analysis.verdict import SIGNIFICANT
from slotlab.plot.canvas import CODE_COLORS, ERROR_MAP, RED, colorbar, figure, outside_legend, whole_ticks

_SHORT = {"undetermined": "?"}


def _size(result: xr.Dataset | xr.DataArray, positions: Sequence[int] | None = None) -> tuple[float, float]:
    return min(11, 2.2 + 1.0 * len(positions or result.position)), 2.7


@figure(_size)
def cross_decoding(result: Decoding | xr.DataArray, positions: Sequence[int] | None = None, *, ax: Axes) -> None:
    """A block for each decoder: its error at every step before the go cue, on every item (Figs. 5b-c, S6).

    `result` comes from `cross_decode`, or is one code of `ideal_patterns`.
    """
    errors = result if isinstance(result, xr.DataArray) else result.error
    errors = errors.sel(position=list(positions or errors.position.values), time=slice(int(errors.go) - 1))
    decoders, steps, items = errors.shape
    gapped = np.pad(errors.to_numpy(), ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
    mosaic = np.concatenate(list(gapped), axis=1)[:, :-1]
    extent = (0.5, mosaic.shape[1] + 0.5, steps + 0.5, 0.5)
    image = ax.imshow(mosaic, cmap=ERROR_MAP, vmin=0, vmax=circular.CHANCE, aspect="auto", extent=extent)
    starts = (items + 1) * np.arange(decoders)
    for start, position in zip(starts, errors.position.values):
        ax.add_patch(
            Rectangle(
                (start + position - 0.5, steps - 0.5),
                1,
                1,
                fill=False,
                edgecolor=RED,
                linewidth=1.2,
                clip_on=False,
            )
        )
        code = "" if isinstance(result, xr.DataArray) else str(result.code.sel(position=position).item())
        title = f"decoder {position}" if decoders < 11 else str(position)
        ax.annotate(
            f"{title}\n{_SHORT.get(code, code)}".strip(),
            (start + (items + 1) / 2, 0.5),
            (0, 3),
            textcoords="offset points",
            ha="center",
            va="bottom",
            fontsize=8,
            color=CODE_COLORS.get(code, "black"),
            annotation_clip=False,
        )
    marked = sorted({1, (items + 1) // 2, items}) if decoders < 11 else [1]
    ax.set_xticks([start + item for start in starts for item in marked], list(map(str, marked)) * decoders)
    ax.set(xlabel="tested on item", ylabel="tested at step")
    ax.spines[:].set_visible(False)
    whole_ticks(ax.yaxis)
    colorbar(image, ax, "error (rad)")


@figure((7.5, 2.6))
def verdicts(result: Decoding, *, ax: Axes) -> None:
    """The evidence behind each position's code. A bar is significant if its whisker stays above 0."""
    styles = {"stored": ("0.7", "own item, own step"), "slot": (CODE_COLORS["slot"], "own item, other steps")}
    styles["chain"] = (CODE_COLORS["chain"], "other items, same lag")
    for offset, (name, (color, label)) in enumerate(styles.items(), -1):
        own = result.sel(evidence=name)
        whiskers = np.minimum(SIGNIFICANT * own.standard_error, 1)
        ax.bar(
            own.position + 0.27 * offset,
            own.transfer,
            0.27,
            yerr=whiskers,
            color=color,
            label=label,
            error_kw={"linewidth": 0.7},
        )
    labels = [
        f"{position}\n{_SHORT.get(code, code)}" for position, code in zip(result.position.values, result.code.values)
    ]
    ax.set_xticks(result.position, labels)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set(
        xlabel="decoder of position", ylabel="correlation", ylim=(min(-0.1, float(result.transfer.min()) - 0.1), 1.05)
    )
    outside_legend(ax)
