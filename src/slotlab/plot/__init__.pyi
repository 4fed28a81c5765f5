from .decoding import cross_decoding, verdicts
from .geometry import alignment, principal_angles, rings, trajectories
from .interventions import subspace_patching
from .learning import loss_curves, position_learning
from .papers import (
    behavior_rows,
    connection_tests,
    error_by_length,
    group_activity,
    group_decoding,
    learning_rates,
    learning_speeds,
    loss_comparison,
    motif_counts,
    outcomes,
    patching,
    skip_examples,
    slots_against_skips,
    tuning_maps,
    types_by_setting,
    weight_blocks,
    wiring,
)
from .recall import accuracy, order_errors, serial_position, transpositions
from .task import trial

__all__ = [
    "accuracy",
    "alignment",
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
    "subspace_patching",
    "trajectories",
    "transpositions",
    "trial",
    "tuning_maps",
    "types_by_setting",
    "verdicts",
    "weight_blocks",
    "wiring",
]
