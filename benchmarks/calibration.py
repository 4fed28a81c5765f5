"""How often the verdict is right, on Poisson neurons whose code was planted.

python benchmarks/calibration.py [--seed N]

It writes results/calibration/verdicts.csv, from which docs/generate.py makes the tables and the figure of
docs/methods.md, and fails if a rate of error is above 2%.
"""

import argparse
import itertools
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pandas as pd
from harness import print_table
from spikes import plant

import slotlab as sl

RESULTS = Path(__file__).parents[1] / "results/calibration/verdicts.csv"
CODES = ["slot", "shared", "shift", "chain"]
# An item that moves needs a second of its kind: alone, nothing says whose route it takes.
MIXTURES = ["slot slot none", "slot chain chain", "shared shared slot", "slot shift shift"]
SCENARIOS = [*([code] * 3 for code in (*CODES, "none")), *map(str.split, MIXTURES)]
DEPTHS = {"strong": 0.25, "weak": 0.1}


class Design(NamedTuple):
    trials: int
    neurons: int
    bin_ms: int = 100
    block: int = 1
    tuning: str = "strong"
    delay_ms: int = 2000
    evoked: float = 0.0


DESIGNS = [
    *(
        Design(trials, neurons, tuning=tuning)
        for tuning, neurons, trials in itertools.product(DEPTHS, (30, 100, 500), (40, 100, 200, 400, 2000))
    ),
    *(Design(trials, 100, bin_ms) for trials in (40, 400) for bin_ms in (10, 50, 250)),
    Design(600, 100, block=20),
    *(Design(400, 100, delay_ms=delay_ms, evoked=evoked) for delay_ms, evoked in ((2000, 3), (500, 0), (500, 3))),
]


def judge(design: Design, seed: int) -> list[dict[str, object]]:
    """A row for each item of each data set. Small designs, where errors are likeliest, get the most."""
    size = design.trials * design.neurons / design.bin_ms
    draws, rows = int(min(max(2400 // size, 1), 6)), []
    cases = itertools.product(SCENARIOS, (False, True), (0.0, 0.3), range(draws))
    for number, (codes, repeats, drift, _) in enumerate(cases):
        own = {"bin_ms": design.bin_ms, "block": design.block, "depth": DEPTHS[design.tuning]}
        own |= {"go_ms": 1500 + design.delay_ms, "evoked": design.evoked}
        key = (seed * 100 + DESIGNS.index(design)) * 1000 + number
        found = sl.which_code(plant(codes, design.trials, design.neurons, key, repeats=repeats, drift=drift, **own))
        case = {**design._asdict(), "repeats": repeats, "drift": drift}
        rows += [{**case, "planted": planted, "verdict": verdict} for planted, verdict in zip(codes, found.code.values)]
    return rows


def rates(counts: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The share of items with each outcome. For items with no code, any code is wrong."""
    outcome = pd.Series("wrong code", counts.index)
    outcome[counts.verdict == "none"] = "missed"
    outcome[counts.verdict == "undetermined"] = "undetermined"
    outcome[counts.verdict == counts.planted] = "right"
    table = counts.assign(outcome=outcome).pivot_table("items", by, "outcome", "sum", sort=False)
    table = table.reindex(columns=["right", "undetermined", "wrong code", "missed"]).fillna(0)
    return table.div(table.sum(axis=1), axis=0).assign(items=table.sum(axis=1).astype(int))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    seed = parser.parse_args().seed
    with ProcessPoolExecutor() as pool:
        rows = pd.DataFrame(itertools.chain.from_iterable(pool.map(judge, DESIGNS, itertools.repeat(seed))))
    counts = rows.groupby(list(rows), sort=False).size().reset_index(name="items")
    RESULTS.parent.mkdir(exist_ok=True)
    counts.to_csv(RESULTS, index=False, lineterminator="\n")
    table = rates(counts, list(Design._fields)).round(3).reset_index()
    print_table(list(table), table.to_numpy().tolist())
    if (worst := rates(counts, [*Design._fields, "planted"])[["wrong code", "missed"]].max().max()) > 0.02:
        raise SystemExit(f"For one design and code, {worst:.1%} of the verdicts are wrong.")


if __name__ == "__main__":
    main()
