"""The task, and errors of recall."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from slotlab.analysis.arguments import Behavior, Made
from slotlab.analysis.chance import chance_of
from slotlab.core import circular
from slotlab.plot.canvas import (
    BLUE,
    ERROR_MAP,
    GRAY,
    ORANGE,
    PALETTE,
    colorbar,
    figure,
    from_zero,
    heatmap,
    literal,
    ordered_colors,
    outside_legend,
    panels,
    whole_ticks,
)

_METRICS = {"mean_error": "error (rad)", "mse": "MSE", "weighted_mse": "weighted MSE"}
_TYPES = {"1": "type 1", "2": "type 2", "none": "not learned", "": ""}
_DASHES: dict[str, Any] = {"color": GRAY, "linestyle": "--", "linewidth": 0.8}


def _chance(ax: Axes, curves: Sequence[xr.DataArray]) -> None:
    """Dashes at each curve's level at each length or position; one line, if they are too alike to tell apart."""
    x, levels = np.concatenate([(curve[curve.dims[0]], curve) for curve in curves], axis=1)
    x, levels = x[np.isfinite(levels)], levels[np.isfinite(levels)]
    if levels.size and np.ptp(levels) < 0.03 * levels.max():
        ax.axhline(levels.mean(), **_DASHES)
    else:
        ax.hlines(levels, x - 0.4, x + 0.4, **_DASHES)


@figure((8, 2.4))
def trial(example: Annotated[xr.Dataset, Made("sl.performance()", "targets")], *, ax: Axes) -> None:
    """One trial's `inputs`, `targets` and, if it has them, `outputs`, each (time, unit) (Fig. 2b)."""
    names = [name for name in ("inputs", "targets", "outputs") if name in example]
    low, high = (
        min(float(example[name].min()) for name in names),
        max(float(example[name].max()) for name in names),
    )
    grid = panels(ax, 1, len(names))[0]
    for panel, name in zip(grid, names):
        image = heatmap(panel, example[name].T, cmap="Greys", vmin=low, vmax=high, ticks=6)
        panel.set(title=name.capitalize(), xlabel="step", ylabel="unit")
    colorbar(image, grid, "activity")


@figure((7, 2.6))
def loss_comparison(
    examples: Annotated[xr.Dataset, Made("a report's section on the task", "case")], *, ax: Axes
) -> None:
    """Both losses, unit by unit, for example `outputs` (case, unit) against one `target` (Fig. S11)."""
    grid = panels(ax, 1, examples.case.size, sharey=True)[0]
    for panel, case in zip(grid, examples.case.values):
        own = examples.sel(case=case)
        panel.fill_between(own.unit, own.target, color="0.88", label="target")
        panel.plot(own.unit, own.outputs, color="black", linestyle=":", label="output")
        for name, color in (("mse", BLUE), ("weighted_mse", ORANGE)):
            panel.plot(own.unit, own[name] * own.unit.size, "o-", color=color, label=_METRICS[name])
        totals = f"MSE {float(own.mse.sum()):.2f}, weighted {float(own.weighted_mse.sum()):.2f}"
        panel.set(title=f"{case}\n{totals}", xlabel="preferred angle of the unit (rad)")
    grid[0].set_ylabel("activity, or loss of the unit")
    outside_legend(grid[-1])


@figure((7, 2.8))
def error_by_length(
    results: Behavior | Sequence[Behavior],
    labels: Sequence[str] = (),
    *,
    metric: str = "mean_error",
    note: str = "",
    types: Collection[str] = (),
    ax: Axes,
) -> None:
    """A line for each `behavior` result, a panel for each type, a colour for each label (Figs. 3a-b, S3, S16).

    `note` goes above the y label. The `types` get a panel even if no result is of them.
    """
    results = [results] if isinstance(results, xr.Dataset) else results
    labels = labels or [""] * len(results)
    colors = {label: PALETTE[i % len(PALETTE)] for i, label in enumerate(sorted(set(labels)))}
    types = [kind for kind in _TYPES if kind in {*types, *(result.attrs.get("type", "") for result in results)}]
    grid = panels(ax, 1, len(types), sharex=True, sharey=metric == "mean_error")[0] if len(types) > 1 else [ax]
    for panel, kind in zip(grid, types):
        own = [(result, label) for result, label in zip(results, labels) if result.attrs.get("type", "") == kind]
        for result, label in own:
            few = len(own) < 5
            panel.plot(result.length, result[metric], color=colors[label], marker="o" * few, alpha=1 if few else 0.55)
        first = own[0][0] if own else results[0]
        for length in first.length[~first.trained].values if "trained" in first.coords else ():
            panel.axvspan(length - 0.3, length + 0.3, color="0.92", zorder=0)
        if metric == "mean_error":
            _chance(panel, [chance_of(result, metric) for result, _ in own or [(first, "")]])
        else:
            panel.axhline(first.attrs.get(f"silent_{metric}", np.nan), **_DASHES)
        panel.set_xlabel("sequence length")
        is_population = len(results) > len(colors)
        counts = {label: sum(label == other for _, other in own) for label in colors if label}
        names = {label: literal(label) + f" ({n})" * is_population for label, n in counts.items() if n or is_population}
        columns = 2 if len(types) < 3 and sum(map(len, names.values())) < 36 else 1
        if names:
            handles = [Line2D([], [], color=colors[label]) for label in names]
            place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0}
            panel.legend(handles, names.values(), ncols=columns, **place)
        panel.set_title(_TYPES[kind], pad=6 + 13 * -(-len(names) // columns))
        whole_ticks(panel.xaxis)
    for panel in grid:
        from_zero(panel)
    grid[0].set_ylabel(f"{note}\n{_METRICS[metric]}".strip())


@figure((4.8, 2.9))
def serial_position(result: Behavior, *, beside: Behavior | None = None, ax: Axes) -> None:
    """Error by position, a line for each length (Fig. 3c), with standard errors over subjects, and chance.

    `beside` is another result, such as a network's, to draw dashed at the same lengths.
    """
    for length, color in zip(result.length.values, ordered_colors(result.length.size)):
        own = result.sel(length=length)
        unseen = "trained" in own.coords and not own.trained
        bars = own["sem"] if "sem" in own and own["sem"].notnull().any() else None
        label = f"{length}" + " (unseen)" * bool(unseen)
        ax.errorbar(own.position, own.error, bars, color=color, marker="s" if unseen else "o", capsize=2, label=label)
        if "subject_error" in own and result.length.size == 1:
            ax.plot(own.position, own.subject_error.T, color="0.82", linewidth=0.7, zorder=0)
        if beside is not None and length in beside.length:
            ax.plot(
                beside.position,
                beside.error.sel(length=length),
                "^--",
                color=color,
                label=f"{length}, network",
            )
    _chance(ax, list(chance_of(result)))
    ax.set(xlabel="position", ylabel="error (rad)")
    from_zero(ax)
    whole_ticks(ax.xaxis)
    outside_legend(ax, title="length", ncols=1 + result.length.size // 13)


@figure(lambda result, lengths=None: (0.9 + 2.6 * len(lengths or [0]), 2.8))
def order_errors(result: Behavior, lengths: Sequence[int] | None = None, *, ax: Axes) -> None:
    """Each response against every item of the sequence, by default at the longest length (Figs. 3d-e)."""
    lengths = lengths or [int(result.length[-1])]
    grid = panels(ax, 1, len(lengths))[0] if len(lengths) > 1 else [ax]
    top = np.nan_to_num(chance_of(result).sel(length=list(lengths)).max().item()) or circular.CHANCE
    for panel, length in zip(grid, lengths):
        errors = result.order_error.sel(length=length)[:length, :length]
        image = heatmap(panel, errors, cmap=ERROR_MAP, vmin=0, vmax=top, aspect="equal")
        panel.set(title=f"length {length}", xlabel="compared with item", ylabel="response for position")
    colorbar(image, grid, "error (rad)")


@figure(lambda results, labels: (10, 2.3 * len(results)))
def behavior_rows(results: Sequence[Behavior], labels: Sequence[str], *, ax: Axes) -> None:
    """A row for each network: errors by length and position, and its order errors at unseen lengths (Fig. S5)."""
    grid = panels(ax, len(results), 4, width_ratios=(1, 1.1, 0.9, 0.9))
    for row, result, label in zip(grid, results, labels):
        error_by_length(result, ax=row[0])
        row[0].set_title("")
        row[0].set_title(literal(label), loc="left", fontsize=8)
        serial_position(result, ax=row[1])
        row[1].legend(fontsize=6, labelspacing=0.15, loc="upper left", bbox_to_anchor=(1, 1))
        for panel, length in zip(row[2:], result.length[~result.trained].values):
            order_errors(result, [length], ax=panel)
