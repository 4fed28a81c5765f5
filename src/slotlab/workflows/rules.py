"""`slotlab rules`."""

from functools import partial
from pathlib import Path
from typing import Any

from slotlab.analysis.behavior import behavior
from slotlab.core.spare import meanwhile
from slotlab.io.files import check_output_folder, mark_output_folder
from slotlab.papers.arakawa.bridges import gradient_learning, recall_from_memory
from slotlab.papers.arakawa.experiment import play_runs, rules_table
from slotlab.papers.arakawa.explain import stored_rule
from slotlab.papers.arakawa.report import rules_page
from slotlab.report.page import write_report

_NAMES = ("cue", "attribute 1", "attribute 2", "answer")
_MEMORY_SIZES, _MOST_NETWORKS = (8, 100), 10


def report_rules(folder: Path, *, runs: int = 100, seed: int = 0, **options: Any) -> Path:
    """Play the agents on the paper's task, with the options of `play_runs`, and write the report."""
    check_output_folder(folder, "rules")
    gradient = meanwhile(partial(gradient_learning, runs=min(runs, _MOST_NETWORKS), seed=seed))
    result, agents = play_runs(runs=runs, seed=seed, **options)
    largest = int(result.cells[-1])
    found = {key: stored_rule(agent, _NAMES) for key, agent in agents.items() if key[1] == largest}
    recall = {
        cells: behavior(recall_from_memory(length, cells=cells, trials=200, seed=seed) for length in range(1, 11))
        for cells in _MEMORY_SIZES
    }
    page = rules_page(result, found, gradient(), recall)
    mark_output_folder(folder, "rules")
    return write_report(page, {"rules.csv": rules_table(result)}, folder)
