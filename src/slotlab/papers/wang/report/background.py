"""Sections that explain the task and the two codes."""

import numpy as np
import xarray as xr

from slotlab import plot
from slotlab.analysis.decoding import cross_decode, ideal_patterns
from slotlab.core import circular
from slotlab.core.ring import Ring
from slotlab.papers.wang.hand_wired import linear_chain
from slotlab.report.blocks import Block, Figure, Section, stacked
from slotlab.tasks.serial_recall import SerialRecall


def task_section(task: SerialRecall) -> Section:
    trials = task.sample(
        np.random.default_rng(0), 1, length=min(task.train_lengths, key=lambda length: abs(length - 4))
    )
    arrays = {"inputs": trials.inputs[0], "targets": trials.targets[0]}
    example = xr.Dataset({name: (("time", f"{name}_unit"), array) for name, array in arrays.items()})
    numbers = stacked(
        {name: xr.DataArray(array, dims=("time", "unit"), name="value") for name, array in arrays.items()},
        "array",
    )
    numbers[["time", "unit"]] += 1
    caption = (
        "One trial. Units 1-17 code an angle on a ring, and input 18 is the go cue. The "
        "output must be silent until then."
    )
    blocks = [Figure("task", caption, "Fig. 2b", plot.trial, (example,), numbers)]

    target, outputs = circular.encode(0.0), np.stack([np.zeros(circular.RING_UNITS), circular.encode(2.0)])
    losses = {name: (("case", "unit"), loss) for name, loss in Ring().losses(outputs, np.zeros(2)).items()}
    cases = xr.Dataset(
        {"target": ("unit", target), "outputs": (("case", "unit"), outputs), **losses},
        {"case": ["Silence", "A wrong item"], "unit": circular.ring(circular.RING_UNITS)},
    )
    caption = "The weighted loss makes silence cheap and a wrong item dear, so an unsure network keeps quiet."
    return Section("The task", [*blocks, Figure("losses", caption, "Fig. S11", plot.loss_comparison, (cases,), cases)])


def ideal_blocks(decoding: xr.Dataset) -> list[Block]:
    """What perfect codes would give at the timing of `decoding`."""
    ideal, blocks = ideal_patterns(decoding).rename("error"), []
    for code, caption in (
        (
            "slot",
            "Ideal slots: each decoder reads its own item at every step from its onset on, which makes a column.",
        ),
        (
            "chain",
            "An ideal chain: each decoder reads whichever item came a fixed time ago, which makes a diagonal.",
        ),
    ):
        own = ideal.sel(code=code)
        blocks.append(Figure(f"ideal-{code}", caption, "Fig. 5b", plot.cross_decoding, (own,), own))
    return list(blocks)


def linear_block() -> Block:
    result = cross_decode(linear_chain().simulate(trials=1000))
    caption = "An untrained linear network with orthogonal weights, on the paper's task. A chain needs no learning."
    return Figure("linear-chain", caption, "Fig. S2", plot.cross_decoding, (result,), result.error)
