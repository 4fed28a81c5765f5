"""Rewrite the generated tables and the pictures of the manual, from results/ and the shipped networks.

Run `slotlab report` on each study of results/ first, which for `paper` makes the findings from the weights,
and `slotlab rules -o results/rules`.
"""

import contextlib
import importlib
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import slotlab as sl
from slotlab.analysis.settings import AnalysisSettings
from slotlab.papers.claim import Evidence
from slotlab.papers.scorecard import scorecard
from slotlab.papers.wang.claims.circuit import circuit_errors
from slotlab.plot.canvas import STYLE, outside_legend

DOCS = Path(__file__).parent
sys.path.append(str(DOCS.parent / "benchmarks"))
calibration = importlib.import_module("calibration")
RESULTS = DOCS.parent / "results"
GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)
COPIED = {
    "paper": ("error-by-length", "types", "slots-and-skips", "motifs", "attractors"),
    "learning-rates": ("learning-rates",),
    "rules": ("learning-speeds",),
}


def _table(rows: pd.DataFrame) -> str:
    lines = [list(rows), ["---"] * rows.shape[1], *rows.to_numpy().tolist()]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def scorecard_text(studies: Sequence[str] = ("paper", "kaiming", "learning-rates")) -> str:
    """What the committed results say, as Markdown."""
    views, runs = [], []
    for name in studies:
        run = sl.open_run(RESULTS / name)
        if not (findings := run.all_results()):
            raise SystemExit(f"results/{name} has no findings yet. Run: slotlab report results/{name}")
        views += [view for own in findings for view in own.views()]
        seeds = Counter(own.settings["seed"] for own in findings)
        cells = len(run.names) // len(run.study.sweep["seed"])
        processors = sorted({processor for own in findings for processor in own.seconds})
        hours = sum(sum(own.seconds.values()) for own in findings) / 3600
        whole = sum(count == cells for count in seeds.values())
        runs.append((f"`{name}`", f"{len(findings)} of {len(run.names)}", whole, ", ".join(processors), f"{hours:.1f}"))

    shares = pd.read_csv(RESULTS / "rules/rules-positive.csv").set_index(["agent", "cells", "episodes"]).to_xarray()
    rules = shares.expand_dims(outcome=["positive"]).assign_attrs(runs=100)
    card = scorecard(Evidence(views, rules, circuit_errors()))
    counts = card.verdict.value_counts()
    summary = ", ".join(f"{verdict}: {counts.get(verdict, 0)}" for verdict in ("replicated", "differs", "not tested"))
    shown = {
        "Claim": card.claim + " (" + card.section + ")",
        "Paper": card.paper,
        "slotlab": card.ours,
        "Verdict": "**" + card.verdict + "**",
        "Criterion": card.criterion,
    }
    header = ["Study", "Networks finished", "Seeds finished in every cell", "Processor", "Hours of workers' wall time"]
    return (
        f"\nOf {len(card)} claims, "
        f"{summary}.\n\n{_table(pd.DataFrame(shown))}\n{_table(pd.DataFrame(runs, columns=header))}\n"
    )


def calibration_text() -> str:
    """The confusion table and the rates of error, as Markdown."""
    counts, order = pd.read_csv(calibration.RESULTS), [*calibration.CODES, "none"]
    confusion = counts.pivot_table("items", "planted", "verdict", "sum").reindex(
        order, columns=[*order, "undetermined"]
    )
    confusion = confusion.fillna(0).map("{:,.0f}".format).rename(columns="`{}`".format, index="`{}`".format)
    cells = calibration.rates(counts, [*calibration.Design._fields, "planted"])
    coded = cells.query("planted != 'none'")
    designs = calibration.rates(
        counts.query("neurons == 100 and trials in (400, 600)"),
        ["trials", "bin_ms", "block", "tuning", "delay_ms", "evoked"],
    )
    shown = designs.drop(columns="items").map("{:.1%}".format).assign(items=designs["items"]).reset_index()
    shown.columns = [
        "Trials",
        "Bin (ms)",
        "Block",
        "Tuning",
        "Delay (ms)",
        "Evoked",
        "Right",
        "Undetermined",
        "Wrong code",
        "Called `none`",
        "Items",
    ]
    return (
        f"\n{_table(confusion.rename_axis('Planted').reset_index())}\n"
        f"That is all {len(calibration.DESIGNS)} designs: 40 to 2,000 trials, 30 to 500 neurons, and bins of 10 "
        "to 250 ms. In the worst cell of design and planted code, a wrong code is named for "
        f"{coded['wrong code'].max():.1%} of the items, "
        f"a code is called `none` for {coded.missed.max():.1%}, and no code is called a code for "
        f"{cells.xs('none', level='planted')['wrong code'].max():.1%}. With 100 neurons:\n\n{_table(shown)}\n"
    )


def draw_power() -> plt.Figure:
    counts = pd.read_csv(calibration.RESULTS).query(
        "bin_ms == 100 and block == 1 and delay_ms == 2000 and not evoked > 0"
    )
    panels = {
        "Strong tuning: its code": "planted != 'none' and tuning == 'strong'",
        "Weak tuning: its code": "planted != 'none' and tuning == 'weak'",
        "No code: none": "planted == 'none'",
    }
    with plt.rc_context(STYLE):
        figure, axes = plt.subplots(1, 3, figsize=(8.5, 2.7), sharey=True, layout="constrained")
        for ax, (title, chosen) in zip(axes, panels.items()):
            right = calibration.rates(counts.query(chosen), ["trials", "neurons"]).right.unstack().sort_index()
            ax.plot(right.index, right, "o-", label=right.columns)
            ax.set(title=title, xlabel="trials", xscale="log", ylim=(-0.03, 1.03))
            ax.set_xticks(right.index, map(str, right.index))
            ax.minorticks_off()
        axes[0].set_ylabel("share of items with the right verdict")
        outside_legend(axes[-1], title="neurons")
    return figure


def draw_pictures() -> None:
    def save(ax: plt.Axes, name: str) -> None:
        ax.figure.savefig(DOCS / f"images/{name}.png", dpi=130, metadata={"Software": None})

    for folder, names in COPIED.items():
        for name in names:
            shutil.copy(RESULTS / folder / f"figures/{name}.png", DOCS / "images")
    save(draw_power().axes[0], "power")
    first, second = sl.load("network-1"), sl.load("network-2")
    for names, picture in ((("network-1", "network-2"), "serial-positions"), (("network-2", "beyond"), "beyond")):
        for name, ax in zip(names, plt.subplots(1, 2, figsize=(9, 3), layout="constrained")[1]):
            net = sl.load(name, task=sl.SerialRecall())
            sl.plot.serial_position(sl.dissect(net, AnalysisSettings(sequences=1000))["behavior"], ax=ax).set_title(
                name
            )
        save(ax, picture)
    save(sl.plot.cross_decoding(sl.cross_decode(second.simulate(9, 2000))), "cross-decoding")
    groups = sl.trace_populations(first, first.simulate(9, 2000))
    save(sl.plot.wiring(sl.measure_connections(first, groups)), "wiring")

    example: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        exec(
            "".join(re.findall(r"```python\n(.*?)```", (DOCS / "how-to/neurons.md").read_text("utf-8"), re.DOTALL)),
            example,
        )
        save(sl.plot.verdicts(example["verdict"]), "verdicts")


if __name__ == "__main__":
    shutil.copy(RESULTS / "rules/figures/rules-positive.csv", RESULTS / "rules")
    for page, text in ((DOCS / "replication.md", scorecard_text()), (DOCS / "methods.md", calibration_text())):
        before, after = GENERATED.split(page.read_text("utf-8"))
        page.write_text(before + text + after, "utf-8")
    draw_pictures()
