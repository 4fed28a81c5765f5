"""The papers' figures that are names of `sl.plot`."""

from slotlab.papers.arakawa.figures import learning_speeds, outcomes
from slotlab.papers.wang.figures.behavior import behavior_rows, error_by_length, loss_comparison
from slotlab.papers.wang.figures.circuit import (
    connection_tests,
    group_activity,
    group_decoding,
    patching,
    tuning_maps,
    weight_blocks,
)
from slotlab.papers.wang.figures.diagram import wiring
from slotlab.papers.wang.figures.lesions import lesion_effects, subspace_stages
from slotlab.papers.wang.figures.population import (
    learning_rates,
    motif_counts,
    skip_examples,
    slot_shares,
    slots_against_skips,
    types_by_setting,
)

__all__ = [
    "behavior_rows",
    "connection_tests",
    "error_by_length",
    "group_activity",
    "group_decoding",
    "learning_rates",
    "learning_speeds",
    "lesion_effects",
    "loss_comparison",
    "motif_counts",
    "outcomes",
    "patching",
    "skip_examples",
    "slot_shares",
    "slots_against_skips",
    "subspace_stages",
    "tuning_maps",
    "types_by_setting",
    "weight_blocks",
    "wiring",
]
