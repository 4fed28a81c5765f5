"""Claims about the circuit in Network 1, and about the circuit wired by hand."""

from collections.abc import Callable, Mapping

import numpy as np
import xarray as xr

from slotlab.analysis.behavior import behavior
from slotlab.papers.claim import Evidence, Score, claim, most_seeds
from slotlab.papers.wang.circuit import populations_of
from slotlab.papers.wang.hand_wired import slot_circuit
from slotlab.papers.wang.motifs import in_full_circuit
from slotlab.papers.wang.populations import each_group
from slotlab.papers.wang.selectivity import selectivity


def _in_network_1(evidence: Evidence, judge: Callable[[Mapping[str, xr.Dataset]], Score]) -> Score | None:
    return most_seeds(
        evidence.example({}),
        lambda view: judge(view.parts) if "circuit" in view.parts else Score(False, "no groups"),
    )


@claim(
    "Each slot has a sensory, a slot and a readout group",
    "6.2, C.4.1",
    "10 to 20 neurons each",
    "In most seeds every slot has its three groups, each of 10 to 20 neurons.",
)
def group_sizes(evidence: Evidence) -> Score | None:
    def judge(parts: Mapping[str, xr.Dataset]) -> Score:
        sizes = [len(rows) for _, rows in each_group(populations_of(parts["circuit"]))]
        holds = len(sizes) >= 3 * int(parts["decoding"].slots) and min(sizes) >= 10 and max(sizes) <= 20
        return Score(holds, f"{len(sizes)} groups of {min(sizes)} to {max(sizes)}")

    return _in_network_1(evidence, judge)


@claim(
    "Each group is active only at its own steps",
    "6.3, Figs. 6c, 7a",
    "only at the expected steps",
    "In most seeds every group has at least 75% of its mean activity at the expected steps.",
)
def group_timing(evidence: Evidence) -> Score | None:
    def judge(parts: Mapping[str, xr.Dataset]) -> Score:
        least = selectivity(parts["circuit"]).timely.min()
        return Score(least >= 0.75, f"at least {least:.0%}")

    return _in_network_1(evidence, judge)


@claim(
    "Patching a group hurts its own item alone",
    "6.3, Fig. 7c",
    "large and selective",
    "In most seeds every group, patched at an expected step, adds over 0.5 rad to its own item, and at no step "
    "more than a quarter of that to another.",
)
def selective_patching(evidence: Evidence) -> Score | None:
    def judge(parts: Mapping[str, xr.Dataset]) -> Score:
        groups = selectivity(parts["circuit"])
        holds = ((groups.own > 0.5) & (groups.other <= groups.own / 4)).all()
        return Score(holds, f"own ≥ {groups.own.min():.2f}, others ≤ {groups.other.max():.2f} rad")

    return _in_network_1(evidence, judge)


@claim(
    "Items are passed on and held by Mexican-hat weights",
    "6.3, Fig. S10b",
    "negative correlations",
    "In most seeds every sensory-to-slot, slot-to-slot and slot-to-readout correlation is negative at p < 0.05.",
)
def mexican_hats(evidence: Evidence) -> Score | None:
    def judge(parts: Mapping[str, xr.Dataset]) -> Score:
        table = parts["connections"].to_dataframe()
        table = table[(table.kind == "specific") & (table.source != "input") & (table.target != "output")]
        return Score(table.found.all(), f"{table.found.sum()} of {len(table)}, median r = {table.value.median():.2f}")

    return _in_network_1(evidence, judge)


@claim(
    "The general connections have the circuit's signs",
    "6.3, Fig. S10a",
    "an excitatory chain; inhibition overall",
    "In most seeds the whole readout chain is excitatory at p < 0.05, and three quarters of the inhibitory "
    "connections of A.1 have a negative mean.",
)
def general_connections(evidence: Evidence) -> Score | None:
    def judge(parts: Mapping[str, xr.Dataset]) -> Score:
        table = parts["connections"].to_dataframe()
        table = table[list(map(in_full_circuit, table.motif, table.source))]
        chain = table.found[table.kind == "excitatory"]
        negative = table.value[table.kind == "inhibitory"] < 0
        words = f"chain {chain.sum()} of {len(chain)}, inhibition {negative.sum()} of {len(negative)}"
        return Score(chain.all() and negative.mean() >= 0.75, words)

    return _in_network_1(evidence, judge)


def circuit_errors() -> np.ndarray:
    """The simplified circuit's error at each position of each length, with gaps of 1-3 and delays of 1-50."""
    net = slot_circuit(4)
    result = behavior(net.simulate(length, 200, gap=(1, 3), delay=(1, 50)) for length in range(1, 5))
    return result.error.to_series().dropna().to_numpy()


@claim(
    "Three motifs and a bias solve the task under variable delays",
    "A.2, Fig. S1",
    "solves it perfectly",
    "With four slots, gaps of 1-3 and delays of 1-50, every position's mean error is below 0.1 rad.",
)
def simplified_circuit_works(evidence: Evidence) -> Score | None:
    errors = evidence.circuit_errors
    return None if errors is None else Score(errors.max() < 0.1, f"{errors.min():.2f} to {errors.max():.2f} rad")


CLAIMS = (
    group_sizes,
    group_timing,
    selective_patching,
    mexican_hats,
    general_connections,
    simplified_circuit_works,
)
