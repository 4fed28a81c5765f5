"""Many runs of the agents on a task (Arakawa, section 5)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from slotlab.analysis.arguments import checked
from slotlab.core.errors import InputError
from slotlab.core.spare import Job, work_ahead
from slotlab.papers.arakawa.agent import RuleAgent, new_steps
from slotlab.papers.arakawa.explain import trace
from slotlab.tasks.match_to_sample import MatchToSample

BLOCK = 40
CELLS = (100, 200, 300, 400, 500)
OUTCOMES = {"positive": 1, "negative": -1, "none": 0}
MAX_EPISODES = 100_000_000  # over all agents, sizes and runs
MAX_TOTAL_CELLS = 10_000_000  # over all agents and sizes, since those of the first run are kept
_MOST_HELD = 100_000  # episodes of a run, read once for all its agents
_SHARES = 25  # of the runs, for processes to take one at a time

# Arakawa's Table 1: the share of positive episodes (cells, block).
TABLE_1 = xr.DataArray(
    [
        [0.32, 0.48, 0.57, 0.62, 0.66],
        [0.43, 0.52, 0.61, 0.65, 0.63],
        [0.35, 0.76, 0.72, 0.75, 0.82],
        [0.39, 0.73, 0.83, 0.82, 0.84],
        [0.36, 0.65, 0.79, 0.75, 0.89],
    ],
    {"cells": list(CELLS), "episodes": [40, 80, 120, 160, 200]},
)


@checked
def play_runs(
    task: MatchToSample | None = None,
    *,
    agents: Sequence[str] = ("paper", "refuting"),
    cells: Sequence[int] = CELLS,
    runs: int = 100,
    episodes: int = 200,
    seed: int = 0,
    on_trace: Callable[[str], None] | None = None,
) -> tuple[xr.Dataset, dict[tuple[str, int], RuleAgent]]:
    """Play fresh agents of each strategy and size. Within a run, all of them see the same episodes.

    `on_trace` is given each episode of the first run, step by step.

    Returns:
        The `share` (agent, cells, episodes, outcome) of each outcome in each block of 40 episodes, with its
        standard error `sem` over runs (NaN for one); and the agents of the first run, by strategy and size.
    """
    is_ours, task = task is None, task or MatchToSample()
    agents, cells = list(dict.fromkeys(agents)), sorted(set(cells))
    for name, count in (
        ("runs", runs),
        ("episodes", episodes),
        ("agents", len(agents)),
        ("cells", len(cells)),
    ):
        if count < 1:
            raise InputError(f"{name} = {count} is not allowed. Give at least 1.")
    if seed < 0:
        raise InputError(f"seed = {seed} is not allowed. Give 0 or more.")
    if (total := runs * episodes * len(agents) * len(cells)) > MAX_EPISODES:
        raise InputError(f"That makes {total:,} episodes; the limit is {MAX_EPISODES:,}. Ask for fewer runs.")
    if (total := len(agents) * sum(cells)) > MAX_TOTAL_CELLS:
        raise InputError(
            f"The agents have {total:,} cells together; the limit is {MAX_TOTAL_CELLS:,}. "
            "Ask for fewer or smaller sizes."
        )

    runs_of = _Runs(task, [(strategy, size) for strategy in agents for size in cells], episodes, seed)
    first = dict(zip(runs_of.kinds, runs_of.agents(0)))
    shares = [range(start, runs, _SHARES) for start in range(1, min(runs, _SHARES + 1))]
    counts = runs_of.play(0, first.values(), on_trace)
    ahead = work_ahead({i: Job(runs_of.sums, (own,)) for i, own in enumerate(shares) if is_ours})
    each = (ahead[i] if i in ahead else runs_of.sums(own) for i, own in enumerate(shares))
    sums, squares = sum(each, np.array([counts, counts**2]))

    ends = np.minimum(np.arange(BLOCK, episodes + BLOCK, BLOCK), episodes)
    dims, blocks = ("agent", "cells", "episodes", "outcome"), np.diff(ends, prepend=0)[:, None]
    result = xr.Dataset(
        {
            name: (dims, values.reshape(len(agents), len(cells), len(ends), -1) / blocks)
            for name, values in over_runs(sums, squares, runs).items()
        },
        dict(zip(dims, (agents, cells, ends, list(OUTCOMES)))),
        {"runs": runs},
    )
    return result, first


class _Runs(NamedTuple):
    """Each run follows from the seed and its own number."""

    task: MatchToSample
    kinds: list[tuple[str, int]]  # strategy and size
    episodes: int
    seed: int

    def seeds(self, run: int) -> list[int]:
        """Of the episodes and of the agents."""
        return np.random.SeedSequence([self.seed, run]).generate_state(2).tolist()

    def agents(self, run: int) -> Iterator[RuleAgent]:
        seed = self.seeds(run)[1]
        return (RuleAgent(self.task.layout, size, strategy, seed + size) for strategy, size in self.kinds)

    def play(self, run: int, agents: Iterable[RuleAgent], on_trace: Callable[[str], None] | None = None) -> np.ndarray:
        """How often (agent, block, outcome) each outcome came."""

        def read() -> Iterator[list[list[int]]]:
            return (new_steps(own, self.task.layout) for own in self.task.episodes(self.episodes, self.seeds(run)[0]))

        shared = list(read()) if self.episodes <= _MOST_HELD else None
        counts = np.zeros((len(self.kinds), -(-self.episodes // BLOCK), len(OUTCOMES)))
        column = {outcome: i for i, outcome in enumerate(OUTCOMES.values())}
        for i, agent in enumerate(agents):
            strategy, size = self.kinds[i]
            for number, episode in enumerate(shared or read()):
                outcome = agent.play_steps(episode)
                counts[i, number // BLOCK, column[outcome]] += 1
                if on_trace:
                    on_trace(f"{strategy}, {size} cells, episode {number + 1}\n{trace(agent, outcome)}")
        return counts

    def sums(self, runs: range) -> np.ndarray:
        """Of the counts and of their squares. They are whole numbers, so no order of adding rounds them."""
        each = (self.play(run, self.agents(run)) for run in runs)
        return np.asarray(sum(np.array([counts, counts**2]) for counts in each))


def over_runs(sums: np.ndarray, squares: np.ndarray, runs: int) -> dict[str, np.ndarray]:
    """The mean `share` and its standard error `sem`, which one run does not have, from sums over runs."""
    spread = np.sqrt(np.maximum(runs * squares - sums**2, 0)) / runs
    return {"share": sums / runs, "sem": spread / np.sqrt(runs - 1 or np.nan)}


def rules_table(result: xr.Dataset) -> pd.DataFrame:
    """The rows of rules.csv."""
    return result.share.to_dataset("outcome").to_dataframe(["agent", "cells", "episodes"]).reset_index()
