"""The sections on a study's networks together."""

from collections.abc import Iterator, Sequence

import pandas as pd

from slotlab import plot
from slotlab.analysis.seam import View
from slotlab.papers.claim import NETWORK_2, Evidence
from slotlab.papers.wang.claims.population import slots_and_skips
from slotlab.papers.wang.connectivity import find_motifs
from slotlab.papers.wang.report.conditions import MOST_CONDITIONS, grouped, varied_settings
from slotlab.papers.wang.types import type_of
from slotlab.report.blocks import Block, Figure, Section, Table, counted, stacked

MOST_EXAMPLES = 4
_MOST_BARS = 16
_SMALL_TANH = {"network.hidden": 100, "network.activation": "tanh", "network.output": "scaled-tanh"}
_ALWAYS_SHOWN = ("name", "type", "slots", "first_skip")


def networks_section(table: pd.DataFrame) -> Section:
    """The table of networks, without the settings that they all share."""
    settings, results = (
        table.columns[1 : table.columns.get_loc("status")],
        table.columns[table.columns.get_loc("status") :],
    )
    varied = [name for name in (*settings, "status") if table[name].astype(str).nunique() > 1]
    shown = [
        name
        for name in (*_ALWAYS_SHOWN, *varied, *results[1:])
        if (name in table and not name.startswith("learn")) or name in varied
    ]
    shared = ", ".join(
        f"{name} = {table[name].iloc[0]}" for name in settings if name not in varied and table[name].iloc[0] != ""
    )
    rows = table[list(dict.fromkeys(shown))].replace("", None).dropna(axis=1, how="all")
    rows = rows.rename(columns=lambda name: name.replace("error_len", "length "))
    return Section(
        "Networks",
        [Table(f"Click a heading to sort. Errors by length are in radians. Shared settings: {shared}.", rows)],
    )


def choose_examples(views: Sequence[View]) -> list[View]:
    """All of a few networks. Of many, the first of each type, with the paper's examples preferred."""
    views = [view for view in views if view.parts]
    if len(views) <= MOST_EXAMPLES:
        return views
    preferred = [view for changes in ({}, NETWORK_2) for view in _with_settings(views, changes)[:1]]
    first = {type_of(view): view for view in reversed([*preferred, *views])}
    return [first[kind] for kind in ("1", "2") if kind in first] or views[:2]


def _with_settings(views: Sequence[View], changes: dict[str, object]) -> list[View]:
    return Evidence(views).seeds_of({"network.init": views[0].settings.get("network.init", "orthogonal"), **changes})


def _labels(views: Sequence[View]) -> list[str]:
    if len(views) <= MOST_EXAMPLES:
        return [view.source for view in views]
    return [str(view.settings.get("training.loss", "")) for view in views]


def behavior_section(views: Sequence[View]) -> Section:
    blocks: list[Block] = []
    if recalling := [view for view in views if "behavior" in view.parts]:
        blocks += _by_length(
            recalling,
            "behavior",
            "mean_error",
            "error-by-length",
            "Figs. 3a-b",
            (
                "Mean error at each length; shaded lengths were never trained, and the dashes "
                "are chance. Type 1 degrades "
                "smoothly. Type 2 is accurate where it was trained and spikes in between."
            ),
        )
        blocks += _by_length(
            recalling,
            "held_out",
            "mean_error",
            "held-out",
            "Fig. S3",
            (
                "The same on sequences that training never showed. A like picture means that "
                "no sequences were memorised."
            ),
        )
        for metric, words in (("mse", "plain"), ("weighted_mse", "weighted")):
            blocks += _by_length(
                recalling,
                "behavior",
                metric,
                metric.replace("_", "-"),
                "Fig. S16",
                (
                    f"The response period's {words} MSE; the dashes are a silent network's. The types "
                    "should not depend on the metric."
                ),
            )
    if trained := [view for view in views if "learning" in view.parts and view.parts["learning"].loss.size]:
        curves = [view.parts["learning"] for view in trained]
        numbers = stacked({view.source: curve.loss for view, curve in zip(trained, curves)})
        caption = (
            "Each network's own training loss. Steps down are positions being learned; a slope "
            "at the end is unfinished learning."
        )
        blocks.append(Figure("loss", caption, "Fig. S13", plot.loss_curves, (curves, _labels(trained)), numbers))
    return Section("Behaviour", blocks)


def _by_length(views: Sequence[View], part: str, metric: str, name: str, answers: str, caption: str) -> Iterator[Block]:
    if views := [view for view in views if part in view.parts]:
        results = [view.parts[part].assign_attrs(type=type_of(view)) for view in views]
        numbers = stacked({view.source: result[metric] for view, result in zip(views, results)})
        yield Figure(
            name,
            caption,
            answers,
            plot.error_by_length,
            (results, _labels(views)),
            numbers,
            {"metric": metric},
        )


def population_section(views: Sequence[View]) -> Section:
    views = [view for view in views if type_of(view)]
    if len(views) <= MOST_EXAMPLES:
        return Section("Population", [])
    return Section(
        "Population",
        [*_types(views), *_rates(views), *_more_examples(views), *_skips(views), *_motifs(views)],
    )


def _types(views: Sequence[View]) -> Iterator[Block]:
    compared, others = varied_settings(views)
    if not compared:
        compared, others = others[:1], others[1:]
    if not compared:
        return
    counts = {name: _type_counts(own, compared) for name, own in grouped(views, others).items()}
    table = pd.concat(counts, names=["condition"]) if others else counts[""]
    table = table.fillna(0).astype(int).sort_index(axis=1)
    caption = "Which settings decide the type. In the paper it is the loss."
    if len(counts) > MOST_CONDITIONS or max(map(len, counts.values())) > _MOST_BARS:
        yield Table(caption, table.add_prefix("type ").reset_index())
    else:
        yield Figure("types", caption, "Fig. 3a", plot.types_by_setting, (table,), table.reset_index())


def _type_counts(views: Sequence[View], keys: Sequence[str]) -> pd.DataFrame:
    settings = pd.DataFrame([view.settings for view in views], columns=keys)
    settings = settings.map(lambda v: v if isinstance(v, int | float) else str(v))
    kinds = pd.Series([type_of(view) for view in views], name="type")
    counts = {key.rpartition(".")[2]: pd.crosstab(settings[key], kinds).rename(index=str) for key in keys}
    return pd.concat(counts, names=["setting", "value"])


def _rates(views: Sequence[View]) -> Iterator[Block]:
    rates = sorted({view.settings["training.learning_rate"] for view in views}, reverse=True)
    if 1 < len(rates) <= 6:
        groups = {rate: [view for view in views if view.settings["training.learning_rate"] == rate] for rate in rates}
        drawn = {
            rate: (
                [v.parts["behavior"].assign_attrs(type=type_of(v)) for v in own],
                [v.settings["training.loss"] for v in own],
            )
            for rate, own in groups.items()
        }
        numbers = stacked({view.source: view.parts["behavior"].mean_error for view in views})
        caption = "Error by length at each learning rate. Look at which loss gives which type."
        yield Figure("learning-rates", caption, "Fig. S4", plot.learning_rates, (drawn,), numbers)


def _more_examples(views: Sequence[View]) -> Iterator[Block]:
    wanted: tuple[tuple[dict[str, object], int], ...] = (
        ({}, 1),
        (_SMALL_TANH, 0),
        (NETWORK_2, 1),
        ({**_SMALL_TANH, "training.loss": "mse"}, 0),
    )
    if chosen := [view for changes, i in wanted for view in _with_settings(views, changes)[i : i + 1]]:
        results = [view.parts["behavior"] for view in chosen]
        numbers = stacked({view.source: result.order_error for view, result in zip(chosen, results)}).dropna()
        caption = (
            "The settings of the paper's further examples: another seed of Networks 1 and 2, and "
            "small tanh networks with each loss."
        )
        yield Figure(
            "more-examples",
            caption,
            "Fig. S5",
            plot.behavior_rows,
            (results, [v.source for v in chosen]),
            numbers,
        )


def _skips(views: Sequence[View]) -> Iterator[Block]:
    if len(found := slots_and_skips(list(views))) < 3:
        return
    pairs = pd.DataFrame(
        [(view.source, *pair) for view, *pair in found], columns=["source", "first_non_slot", "first_skip"]
    )
    varies = (pairs.nunique() > 1).all()
    r = f", r = {pairs.first_non_slot.corr(pairs.first_skip):.2f}" if varies else ""
    caption = (
        f"By the paper's heuristics, for {counted(len(pairs), 'type 2 network')} with a skip{r}. On "
        "the diagonal, order fails where slots end."
    )
    yield Figure("slots-and-skips", caption, "Fig. S7", plot.slots_against_skips, (pairs,), pairs)
    matched = {skip: view for view, edge, skip in reversed(found) if edge == skip <= 5}
    if examples := {matched[skip].source: matched[skip].parts for skip in sorted(matched)}:
        caption = (
            "The first network on the diagonal at each position. Its first skip (green "
            "dashes) comes where its columns end."
        )
        numbers = stacked({source: parts["decoding"].error for source, parts in examples.items()})
        yield Figure("skip-examples", caption, "Fig. S8", plot.skip_examples, (examples,), numbers)


def _motifs(views: Sequence[View]) -> Iterator[Block]:
    type_1 = [view for view in views if type_of(view) == "1"]
    if found := [find_motifs(view.parts["connections"].to_dataframe()) for view in type_1 if "circuit" in view.parts]:
        counts = pd.DataFrame({"networks": len(found), "present": sum(own.present.astype(int) for own in found)})
        caption = (
            f"The paper traced one network. Here {len(found)} of the {len(type_1)} type 1 "
            "networks have separate groups; "
            "the bars count those in which each motif is found."
        )
        yield Figure("motifs", caption, "", plot.motif_counts, (counts,), counts.reset_index())
