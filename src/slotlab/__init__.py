"""A laboratory for sequence working memory. Names are imported when they are first used."""

import importlib
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "errors": ["InputError"],
    "recording.events": ["Events"],
    "recording.recording": ["Recording"],
    "recording.table": ["read_trials"],
    "tasks.trials": ["Trials"],
    "tasks.serial_recall": ["SerialRecall"],
    "tasks.match_to_sample": ["MatchToSample"],
    "tasks.neurogym": ["neurogym_task"],
    "tasks.record": ["record"],
    "models.rnn": ["RNN"],
    "models.simulation": ["Simulation"],
    "models.files": ["load"],
    "models.circuit": ["linear_chain", "slot_circuit"],
    "models.pytorch": ["from_torch", "to_torch"],
    "training.loop": ["DivergedError", "Trainer", "train"],
    "analysis.behavior": ["behavior", "first_skip", "network_type"],
    "analysis.learning": ["learning_curve"],
    "analysis.performance": ["performance"],
    "analysis.geometry": ["principal_angles", "subspaces"],
    "analysis.verdict": ["which_code"],
    "analysis.decoding": ["cross_decode", "ideal_patterns"],
    "analysis.populations": ["decode_groups", "trace_populations", "tuning_maps"],
    "analysis.patching": ["patch", "patch_groups", "silence"],
    "analysis.connectivity": ["find_motifs", "measure_connections"],
    "analysis.dissection": ["dissect"],
    "rules.memory": ["SequenceMemory"],
    "rules.agent": ["RuleAgent"],
    "rules.explain": ["stored_rule"],
    "rules.experiment": ["play_runs"],
    "rules.bridges": ["gradient_learning", "recall_from_memory"],
    "study.folder": ["open_run"],
    "workflows.analyze": ["analyze"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
# PyTorch takes seconds to import, which `from slotlab import *` should not cost.
__all__ = sorted({*_HOME, "plot"} - {"from_torch", "to_torch"})


def __getattr__(name: str) -> Any:
    if name in ("plot", "circular"):
        return importlib.import_module(f"slotlab.{name}")
    if name not in _HOME:
        raise AttributeError(f"module 'slotlab' has no attribute {name!r}")
    return getattr(importlib.import_module(f"slotlab.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOME, "circular", "plot"])
