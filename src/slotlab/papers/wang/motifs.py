"""The connections of the paper's slot circuit (6.2, A.1, A.2), for building it and for finding it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Kind = Literal["specific", "excitatory", "inhibitory"]


class Connection(NamedTuple):
    motif: str
    source: str  # a group such as "slot 2", or "input", "go" or "bias"
    target: str  # a group, or "output"
    kind: Kind


MOTIFS = {
    "relay": "input, sensory, slot, readout and output pass an item on",
    "storage": "each slot feeds its item back to itself",
    "input-1": "a filled slot inhibits its sensory group (input motif 1)",
    "input-2": "earlier sensory groups inhibit a slot (input motif 2)",
    "output-1": "the go cue starts a chain of excitation through the readouts (output motif 1)",
    "readout-bias": "a negative bias keeps the readouts quiet",
    "output-2": "the go cue and each readout clear the next slot (output motif 2)",
    "consecutive": "sensory groups are shut a step early, for items on consecutive steps",
    "readout-gate": "the inputs and each slot keep the next readout quiet",
}


def in_full_circuit(motif: str, source: str) -> bool:
    """The circuit of A.1 has no readout bias, and only its first slot inhibits its own sensory group."""
    return motif != "readout-bias" and (motif != "input-1" or source == "slot 1")


def connections(positions: Sequence[int], *, backward: bool = False) -> Iterator[Connection]:
    """Every connection of either circuit that involves these positions, which count from 1.

    The paper's chain of readouts runs forward. With `backward` it is turned round.
    """
    for i in positions:
        sensory, slot, readout = (f"{role} {i}" for role in ("sensory", "slot", "readout"))
        for source, target in (("input", sensory), (sensory, slot), (slot, readout), (readout, "output")):
            yield Connection("relay", source, target, "specific")
        yield Connection("storage", slot, slot, "specific")
        yield Connection("input-1", slot, sensory, "inhibitory")
        for earlier in range(1, i):
            yield Connection("input-2", f"sensory {earlier}", slot, "inhibitory")
        yield Connection("consecutive", f"slot {i - 1}" if i > 1 else "sensory 2", sensory, "inhibitory")

        before = i + 1 if backward else i - 1
        first = i == max(positions) if backward else i == 1
        trigger = "go" if first else f"readout {before}"
        yield Connection("output-1", trigger, readout, "excitatory")
        yield Connection("output-2", trigger, slot, "inhibitory")
        yield Connection("readout-gate", "input" if first else f"slot {before}", readout, "inhibitory")
        yield Connection("readout-bias", "bias", readout, "inhibitory")
