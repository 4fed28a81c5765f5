"""Figures. Each function takes a result and an optional `ax`, computes nothing, and returns the axes."""

from slotlab.papers.arakawa.figures import learning_speeds, outcomes
from slotlab.papers.wang.figures.circuit import (
    connection_tests,
    group_activity,
    group_decoding,
    patching,
    tuning_maps,
    weight_blocks,
)
from slotlab.papers.wang.figures.diagram import wiring
from slotlab.papers.wang.figures.population import (
    learning_rates,
    motif_counts,
    skip_examples,
    slots_against_skips,
    types_by_setting,
)
from slotlab.plot.decoding import cross_decoding, verdicts
from slotlab.plot.geometry import principal_angles, rings, trajectories
from slotlab.plot.learning import loss_curves, position_learning
from slotlab.plot.recall import (
    behavior_rows,
    error_by_length,
    loss_comparison,
    order_errors,
    serial_position,
    trial,
)

__all__ = [
    "behavior_rows",
    "connection_tests",
    "cross_decoding",
    "error_by_length",
    "group_activity",
    "group_decoding",
    "learning_rates",
    "learning_speeds",
    "loss_comparison",
    "loss_curves",
    "motif_counts",
    "order_errors",
    "outcomes",
    "patching",
    "position_learning",
    "principal_angles",
    "rings",
    "serial_position",
    "skip_examples",
    "slots_against_skips",
    "trajectories",
    "trial",
    "tuning_maps",
    "types_by_setting",
    "verdicts",
    "weight_blocks",
    "wiring",
]
