"""The sections on one network or data set."""

from collections.abc import Iterator

import pandas as pd
import xarray as xr

from slotlab import plot
from slotlab.analysis.seam import View
from slotlab.papers.wang.circuit import populations_of
from slotlab.papers.wang.connectivity import find_motifs, theoretical_weights
from slotlab.papers.wang.motifs import MOTIFS
from slotlab.report.blocks import Block, Figure, Section, Table, stacked
from slotlab.report.verdicts import verdict_blocks

_MOST_DRAWN_SLOTS = 12


def single_section(view: View, beside: View | None = None) -> Section:
    blocks = [*_performance(view), *_behavior(view, beside), *_learning(view), *_codes(view), *_circuit(view)]
    return Section(view.source, blocks)


def _performance(view: View) -> Iterator[Block]:
    if (result := view.parts.get("performance")) is not None:
        numbers = {
            name: result[name].rename({result[name].dims[1]: "unit"}).rename("value")
            for name in ("inputs", "targets", "outputs")
        }
        caption = "One fresh trial. The outputs should follow the targets wherever the loss has weight."
        yield Figure(f"{view.source}-trial", caption, "", plot.trial, (result,), stacked(numbers, "array"))


def _behavior(view: View, beside: View | None) -> Iterator[Block]:
    if (result := view.parts.get("behavior")) is None:
        return
    is_network, other = "trained" in result.coords, beside.parts["behavior"] if beside else None
    caption = "Error at each position; the grey dashes are chance."
    if is_network:
        caption += (
            " Slots give the same curve at every length. A network that fits lengths one "
            "by one fails at the unseen ones."
        )
    if "sem" in result:
        caption += " Trials are pooled; the bars are standard errors over subjects."
    if beside:
        caption += f" Triangles are {beside.source}."
    numbers = result[[name for name in ("error", "n", "chance", "sem") if name in result]]
    yield Figure(
        f"{view.source}-serial-position",
        caption,
        "Fig. 3c",
        plot.serial_position,
        (result,),
        numbers,
        {"beside": other},
    )

    unseen = result.length[~result.trained] if is_network else result.length
    lengths = (unseen if unseen.size else result.length[-1:]).values[-3:].tolist()
    caption = (
        "Each response compared with every item. Dark on the diagonal is right; dark beside "
        "it is an item reported out of turn."
    )
    yield Figure(
        f"{view.source}-order-errors",
        caption,
        "Figs. 3d-e",
        plot.order_errors,
        (result, lengths),
        result.order_error.sel(length=lengths),
    )
    if "held_out" in view.parts:
        held_out = view.parts["held_out"]
        caption = (
            "The same on the sequences that training never showed. Errors as low as above mean "
            "that it has not memorised sequences."
        )
        yield Figure(
            f"{view.source}-held-out",
            caption,
            "Fig. S3",
            plot.serial_position,
            (held_out,),
            held_out[["error", "n"]],
        )


def _learning(view: View) -> Iterator[Block]:
    if "learned" in view.parts.get("learning", ()):
        result = view.parts["learning"]
        caption = (
            "Left: error on held-out sequences of the longest trained length. Right: when each position first falls "
            "below the threshold at all trained lengths, with an exponential fit. Slots are learned one by one."
        )
        yield Figure(
            f"{view.source}-learning",
            caption,
            "Fig. S14",
            plot.position_learning,
            (result,),
            result.drop_dims("epoch"),
        )


def _codes(view: View) -> Iterator[Block]:
    if "decoding" not in view.parts:
        return
    name, geometry, decoding = view.source, view.parts["geometry"], view.parts["decoding"]
    yield from verdict_blocks(view)
    caption = (
        "Each item's values in its own plane just before the go cue, from "
        f"{geometry.method}. A stored item forms a ring; "
        "dim is the participation ratio. All panels share one scale."
    )
    yield Figure(
        f"{name}-rings",
        caption,
        "Fig. 4a",
        plot.rings,
        (geometry,),
        geometry[["ring", "dimensionality", "p"]],
    )
    caption = (
        "Red: the angle between two items' planes, hollow unless both are stored. Grey: between two "
        "halves of the trials for one item, ± SD. Separate subspaces stand far above the grey."
    )
    numbers = geometry[["angle"]].assign(
        control=geometry.control_angle.mean("split"), control_sd=geometry.control_angle.std("split")
    )
    yield Figure(f"{name}-angles", caption, "Fig. 4b", plot.principal_angles, (geometry,), numbers)
    caption = (
        "From an item's onset (grey) to the go cue (circles). A slot jumps out and stays; in a "
        "chain the item arrives only at the end."
    )
    yield Figure(f"{name}-trajectories", caption, "Fig. 4c", plot.trajectories, (geometry,), geometry.trajectory)
    caption = (
        "Each decoder is trained in its red box and tested everywhere. A dark column is a "
        "slot; a dark diagonal is a chain."
    )
    yield Figure(f"{name}-cross-decoding", caption, "Figs. 5c and S6", plot.cross_decoding, (decoding,), decoding.error)


def _circuit(view: View) -> Iterator[Block]:
    if "circuit" not in view.parts:
        if "decoding" in view.parts and view.settings:
            yield (
                "No circuit is drawn: tracing the weights finds no separate sensory, slot and readout groups. "
                "That is usual for tanh networks and chains, whose codes are spread over shared neurons."
            )
        return
    name, circuit, measured = view.source, view.parts["circuit"], view.parts["connections"].to_dataframe()
    populations = populations_of(circuit)
    sizes = populations.groupby(["position", "role"], sort=False).size().unstack(sort=False).reset_index()
    yield Table("Neurons in each group, traced back from the output weights.", sizes)
    motifs = find_motifs(measured)
    rows = pd.DataFrame(
        {
            "motif": motifs.index,
            "what it does": [MOTIFS[motif] for motif in motifs.index],
            "connections found": [f"{found} of {tested}" for found, tested in zip(motifs.found, motifs.tested)],
            "verdict": ["found" if present else "not found" for present in motifs.present],
        }
    )
    yield Table(
        "The paper's motifs. One is found if most of its connections have the expected sign at p < 0.05.",
        rows,
    )

    shown = populations.position.unique()[:_MOST_DRAWN_SLOTS]
    if len(shown) < len(sizes):
        yield f"The figures show the first {len(shown)} slots. The tables in the folder have them all."
        kept = (populations.position <= shown[-1]).to_numpy()
        circuit = circuit.isel(member=kept, from_member=kept, group=slice(3 * len(shown)))
        known = [*circuit.group.values, "input", "output", "go", "bias"]
        measured = measured[measured.source.isin(known) & measured.target.isin(known)]
    yield from _circuit_figures(name, circuit, measured)


def _circuit_figures(name: str, circuit: xr.Dataset, measured: pd.DataFrame) -> Iterator[Block]:
    caption = "Only connections that passed their test in this network's weights are drawn."
    yield Figure(f"{name}-wiring", caption, "Figs. 6b and S1", plot.wiring, (measured,), measured[measured.found])
    boxes = " Red boxes are where the paper's circuit expects it."
    caption = "Each group should be active at its own steps alone." + boxes
    yield Figure(
        f"{name}-group-activity",
        caption,
        "Figs. 7a and S9",
        plot.group_activity,
        (circuit,),
        circuit[["member_role", "member_position", "member_neuron", "activity"]],
    )
    caption = "Dark cells are items that can be decoded from a group." + boxes
    yield Figure(f"{name}-group-decoding", caption, "Figs. 7b and S9", plot.group_decoding, (circuit,), circuit.decoded)
    caption = "A group gets its activity from another sequence for one step. Only its own item should suffer." + boxes
    yield Figure(f"{name}-patching", caption, "Figs. 7c and S9", plot.patching, (circuit,), circuit.patched)
    caption = (
        "Neurons are sorted by group, then by preferred angle. Diagonal stripes pass an angle on; uniform blocks gate."
    )
    theory = theoretical_weights(populations_of(circuit), measured)
    yield Figure(f"{name}-weights", caption, "Figs. 7d-e", plot.weight_blocks, (circuit, theory), circuit.weights)
    caption = (
        "Filled bars have the expected sign and beat the permutation test (* p < 0.05, ** p < "
        "0.01). Whiskers are standard errors."
    )
    yield Figure(f"{name}-connections", caption, "Fig. S10", plot.connection_tests, (measured,), measured)
    if "maps" in circuit:
        caption = (
            "Stripes mean tuning to one item and not the other. A slot neuron keeps its stripe "
            "from after its item until the report."
        )
        yield Figure(f"{name}-tuning", caption, "Fig. S12", plot.tuning_maps, (circuit.maps,), circuit.maps)
