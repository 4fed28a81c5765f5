"""`slotlab run` and `slotlab report`."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from slotlab.analysis.tables import all_tables
from slotlab.errors import InputError
from slotlab.report.page import write_report
from slotlab.report.pages import networks_page
from slotlab.study.cluster import ClusterWorkers
from slotlab.study.folder import Run, open_run, start_run
from slotlab.study.scheduler import Watcher, complete
from slotlab.study.spec import Member, Study, read_study
from slotlab.study.workers import LocalWorkers, Workers, available_cores


def run_study(
    source: str | Path,
    folder: Path,
    watcher: Watcher,
    *,
    overrides: Iterable[str] = (),
    jobs: int | None = None,
    shard: str | None = None,
    scheduler: str | None = None,
) -> Path | None:
    """Train and analyse what is not done yet. Return the report, unless this is one shard of several."""
    if jobs is not None and scheduler:
        raise InputError("--jobs counts local workers, and --scheduler uses the cluster's. Give one of them.")
    study = read_study(source, overrides)
    members = _share(study, shard)
    with closing(ClusterWorkers(scheduler, watcher.say) if scheduler else _local(jobs, members)) as workers:
        run = start_run(folder, study)
        complete(run, members, workers, watcher)
    if len(members) < len(study.members):
        watcher.say(f"Shard {shard} is finished. When all are, run `slotlab report` on the folder.")
        return None
    return _write(run)


def report_study(folder: Path, watcher: Watcher, *, jobs: int | None = None) -> Path:
    """Analyse the networks that are trained, and redraw the report."""
    run = open_run(folder)
    if trained := [member for member in run.study.members if run.state(member)[0] == "trained"]:
        with closing(_local(jobs, trained)) as workers:
            complete(run, trained, workers, watcher)
    return _write(run)


def _local(jobs: int | None, members: Sequence[Member]) -> Workers:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs {jobs} is not allowed. Give 1 or more, or leave it out for one a core.")
    return LocalWorkers(min(jobs or available_cores(), max(len(members), 1)))


def _share(study: Study, shard: str | None) -> list[Member]:
    if shard is None:
        return study.members
    parts = re.fullmatch(r"(\d+)/(\d+)", shard.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise InputError(f"--shard {shard} is not allowed. Write I/N with I from 1 to N, as in --shard 1/4.")
    return study.shard(int(parts[1]), int(parts[2]))


def _write(run: Run) -> Path:
    with run.exclusively():
        findings, members = run.all_results(), run.study.members
        if not findings:
            raise InputError(f"No network in {run.path} is finished, so there is nothing to report. Use `slotlab run`.")
        tables, title = all_tables(findings), f"Study: {run.path.resolve().name}"
        page = networks_page(
            title, findings, tables["networks.csv"], members[0].recipe.task, len(members) - len(findings)
        )
        return write_report(page, tables, run.path)
