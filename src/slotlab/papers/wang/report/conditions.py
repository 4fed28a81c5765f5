"""Which of a study's networks may be counted together.

The paper counts types over its four settings. Any other may change what those do, as the learning rate
reverses the effect of the loss, so each of its values is a condition that is counted apart.
"""

from collections.abc import Sequence

from slotlab.analysis.seam import View

MOST_CONDITIONS = 8  # that get a sentence and a row of a figure each
_PAPERS = ("network.hidden", "network.activation", "network.output", "training.loss")


def varied_settings(views: Sequence[View]) -> tuple[list[str], list[str]]:
    """The settings in which the networks differ, the seed aside: those of the paper's four, and the others."""
    keys = dict.fromkeys(key for view in views for key in view.settings if key != "seed")
    varied = [key for key in keys if len({str(view.settings.get(key)) for view in views}) > 1]
    return [key for key in varied if key in _PAPERS], [key for key in varied if key not in _PAPERS]


def grouped(views: Sequence[View], keys: Sequence[str]) -> dict[str, list[View]]:
    """The networks that agree in `keys`, under names such as "learning_rate = 0.001"."""
    groups: dict[str, list[View]] = {}
    for view in views:
        name = ", ".join(f"{key.rpartition('.')[2]} = {view.settings.get(key)}" for key in keys)
        groups.setdefault(name, []).append(view)
    return groups
