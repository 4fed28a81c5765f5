"""Many runs of the agents on a task (Arakawa, section 5)."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from slotlab.analysis.arguments import checked
from slotlab.core.errors import InputError
from slotlab.papers.arakawa.agent import RuleAgent, new_steps
from slotlab.papers.arakawa.explain import trace
from slotlab.tasks.match_to_sample import MatchToSample

BLOCK = 40
CELLS = (100, 200, 300, 400, 500)
OUTCOMES = {"positive": 1, "negative": -1, "none": 0}
MAX_EPISODES = 100_000_000  # over all agents, sizes and runs
MAX_TOTAL_CELLS = 10_000_000  # over all agents and sizes, since those of the first run are kept
_MOST_HELD = 100_000  # episodes of a run, read once for all its agents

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
    task, agents, cells = task or MatchToSample(), list(dict.fromkeys(agents)), sorted(set(cells))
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

    def seeds(run: int) -> list[int]:
        return np.random.SeedSequence([seed, run]).generate_state(2).tolist()

    def read(task_seed: int) -> Iterator[list[list[int]]]:
        return (new_steps(episode, task.layout) for episode in task.episodes(episodes, task_seed))

    first = {(a, n): RuleAgent(task.layout, n, a, seeds(0)[1] + n) for a in agents for n in cells}
    ends = np.minimum(np.arange(BLOCK, episodes + BLOCK, BLOCK), episodes)
    sums, squares = np.zeros((2, len(first), len(ends), len(OUTCOMES)))
    column = {outcome: i for i, outcome in enumerate(OUTCOMES.values())}
    for run in range(runs):
        task_seed, agent_seed = seeds(run)
        shared = list(read(task_seed)) if episodes <= _MOST_HELD else None
        for i, (strategy, size) in enumerate(first):
            agent = RuleAgent(task.layout, size, strategy, agent_seed + size) if run else first[strategy, size]
            counts = np.zeros_like(sums[i])
            for number, episode in enumerate(shared or read(task_seed)):
                outcome = agent.play_steps(episode)
                counts[number // BLOCK, column[outcome]] += 1
                if on_trace and not run:
                    on_trace(f"{strategy}, {size} cells, episode {number + 1}\n{trace(agent, outcome)}")
            sums[i] += counts
            squares[i] += counts**2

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


def over_runs(sums: np.ndarray, squares: np.ndarray, runs: int) -> dict[str, np.ndarray]:
    """The mean `share` and its standard error `sem`, which one run does not have, from sums over runs."""
    spread = np.sqrt(np.maximum(runs * squares - sums**2, 0)) / runs
    return {"share": sums / runs, "sem": spread / np.sqrt(runs - 1 or np.nan)}


def rules_table(result: xr.Dataset) -> pd.DataFrame:
    """The rows of rules.csv."""
    return result.share.to_dataset("outcome").to_dataframe(["agent", "cells", "episodes"]).reset_index()
