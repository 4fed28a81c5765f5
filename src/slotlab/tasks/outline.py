"""What a task's trials are like: their items, lengths and conditions."""

from dataclasses import dataclass

import numpy as np

from slotlab.core import conditions
from slotlab.core.conditions import Condition
from slotlab.core.errors import InputError, NotApplicable, suggest
from slotlab.core.events import MAX_LENGTH
from slotlab.core.reprs import brief
from slotlab.core.spaces import Space
from slotlab.core.trials import Trials


@dataclass(frozen=True, eq=False)
class Outline:
    """
    Attributes:
        space: of the items, reading outputs as the task's targets give them.
        cases: each condition, with its lengths.
        untrained: the lengths that training never shows.
        unread: why no items can be read from the outputs, if none can.
        held: how many numbers a planned trial holds.
    """

    space: Space
    cases: list[tuple[Condition, tuple[int, ...]]]
    untrained: tuple[int, ...] = ()
    unread: str = ""
    held: int = 1

    def __repr__(self) -> str:
        return brief(self, "space", "untrained", "unread", "cases")

    @classmethod
    def of(cls, trials: Trials) -> "Outline":
        """From many trials."""
        trials.check_items()
        lengths, (space, unread) = trials.lengths, trials.reading()
        if lengths.max() > MAX_LENGTH:
            raise NotApplicable(f"its sequences have up to {lengths.max()} items, and the limit is {MAX_LENGTH}")
        found = [
            (own, np.unique(lengths[(lengths > 0) & conditions.belongs(trials.conditions, own, len(trials))]))
            for own in conditions.distinct(trials.conditions)
        ]
        if not (cases := [(condition, tuple(own.tolist())) for condition, own in found if len(own)]):
            raise NotApplicable("its stimuli are all NaN")
        return cls(space, cases, unread=unread, held=trials.inputs[0].size)

    @property
    def conditions(self) -> list[Condition]:
        return [condition for condition, _ in self.cases]

    def lengths(self, condition: Condition) -> tuple[int, ...]:
        """Of the trials of a condition, which may name only some columns."""
        found = {length for own, lengths in self.cases if condition.items() <= own.items() for length in lengths}
        if not found:
            known = [", ".join(f"{name} = {own[name]!r}" for name in condition) for own in self.conditions]
            given = ", ".join(f"{name} = {value!r}" for name, value in condition.items())
            raise InputError(f"{given} is not allowed. {suggest(given, dict.fromkeys(known))}")
        return tuple(sorted(found))

    def longest(self, condition: Condition) -> int:
        """The longest length that training shows."""
        return max(set(self.lengths(condition)) - set(self.untrained))
