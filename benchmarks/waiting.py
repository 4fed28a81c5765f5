"""The commands that users wait for, against those of an older slotlab. Linux and macOS.

git worktree add ../older 6a35834
python benchmarks/waiting.py ../older [analyze] [report] [rules] [neurons]

Both report on the older tree's results/paper.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from harness import describe_machine, print_table, run_slotlab
from scale import write_data

JOBS = ("analyze", "report", "rules", "neurons")


def seconds(job: str, tree: Path, study: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch) / "out"

        def run(*arguments: object) -> float:
            return run_slotlab(*arguments, source=str(tree / "src"))[0]

        if job == "report":
            shutil.copytree(study, out, ignore=shutil.ignore_patterns(".*", "figures"))
            return {name: run("report", out) for name in ("report of 72 networks", "the same again")}
        if job == "neurons":
            return {"400 trials x 2,000 neurons": run("analyze", *write_data(folder, 400, 3, 2000), "-o", out)}
        if job == "rules":
            run("rules", "--runs", 1, "-o", folder / "compiling")
            return {"rules": run("rules", "-o", out)}
        run("analyze", "network-1", "--set", "analysis.sequences=20", "-o", folder / "compiling")
        return {"analyze network-1": run("analyze", "network-1", "-o", out)}


if __name__ == "__main__":
    if len(sys.argv) < 2 or not (older := Path(sys.argv[1]).resolve()).joinpath("src/slotlab").is_dir():
        raise SystemExit(__doc__)
    print(describe_machine(), end="\n\n")
    rows = []
    for job in [job for job in JOBS if job in sys.argv[2:]] or JOBS:
        before, now = (seconds(job, tree, older / "results/paper") for tree in (older, Path(__file__).parents[1]))
        rows += [[name, f"{before[name]:.1f}", f"{now[name]:.1f}", f"{now[name] / before[name]:.2f}"] for name in now]
    print_table(["job", "older, s", "now, s", "ratio"], rows)
