"""A laboratory for sequence working memory. Names are imported when they are first used."""

import importlib
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "core.errors": ["InputError", "NotApplicable"],
    "core.events": ["Events"],
    "core.recording": ["Recording"],
    "io.tables.reader": ["read_trials"],
    "core.trials": ["Trials"],
    "tasks.serial_recall": ["SerialRecall"],
    "tasks.match_to_sample": ["MatchToSample"],
    "tasks.neurogym": ["neurogym_task"],
    "core.record": ["record"],
    "models.rnn": ["RNN"],
    "models.simulation": ["Simulation"],
    "models.files": ["load"],
    "papers.wang.hand_wired": ["linear_chain", "slot_circuit"],
    "models.pytorch": ["from_torch", "to_torch"],
    "learners.loop": ["DivergedError", "Trainer", "train"],
    "analysis.behavior": ["behavior"],
    "analysis.transpositions": ["transpositions"],
    "analysis.seam": ["Analysis", "Source"],
    "analysis.settings": ["AnalysisSettings"],
    "core.ring": ["Ring"],
    "core.categories": ["Categories"],
    "core.spaces": ["Space"],
    "tasks.task": ["Task"],
    "tasks.retro_cue": ["RetroCue"],
    "tasks.n_back": ["NBack"],
    "papers.wang.types": ["first_skip", "network_type"],
    "analysis.learning": ["learning_curve"],
    "analysis.performance": ["performance"],
    "analysis.geometry": ["principal_angles", "subspaces"],
    "analysis.verdict": ["which_code"],
    "analysis.decoding": ["cross_decode", "ideal_patterns"],
    "papers.wang.populations": ["decode_groups", "patch_groups", "trace_populations", "tuning_maps"],
    "analysis.patching": ["patch", "silence"],
    "papers.wang.connectivity": ["find_motifs", "measure_connections"],
    "analysis.dissection": ["dissect"],
    "papers.arakawa.memory": ["SequenceMemory"],
    "papers.arakawa.agent": ["RuleAgent"],
    "papers.arakawa.explain": ["stored_rule"],
    "papers.arakawa.experiment": ["play_runs"],
    "papers.arakawa.bridges": ["gradient_learning", "recall_from_memory"],
    "study.folder": ["open_run"],
    "workflows.analyze": ["analyze"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
# PyTorch takes seconds to import, which `from slotlab import *` should not cost.
__all__ = sorted({*_HOME, "plot"} - {"from_torch", "to_torch"})


def __getattr__(name: str) -> Any:
    if name in ("plot", "circular"):
        return importlib.import_module("slotlab.plot" if name == "plot" else "slotlab.core.circular")
    if name not in _HOME:
        raise AttributeError(f"module 'slotlab' has no attribute {name!r}")
    return getattr(importlib.import_module(f"slotlab.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOME, "circular", "plot"])
