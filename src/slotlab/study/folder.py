"""The run folder: a study, its weights, its checkpoints and each network's results."""

from pathlib import Path
from typing import Literal

import pandas as pd
from filelock import FileLock, Timeout

from slotlab.analysis.findings import Findings
from slotlab.analysis.tables import networks_table
from slotlab.errors import InputError, suggest
from slotlab.files import file_stem, refuse_other_files, write_atomically
from slotlab.models import files
from slotlab.models.rnn import RNN
from slotlab.study.spec import Member, Study, read_study
from slotlab.tasks.function import FunctionTask
from slotlab.training.checkpoint import Checkpoint, Progress
from slotlab.training.recipe import Recipe

State = Literal["finished", "diverged", "running", "trained", "paused", "missing"]
_DAMAGED = "Restore it, or delete it to train that network again."
_ELSEWHERE = "Choose another output folder, or the settings in its study.toml."


class Run:
    """A study's folder, as `open_run` gives it.

    Attributes:
        path: the folder.
        study: its study; `study.members` are the networks' names and settings.
    """

    def __init__(self, path: Path, study: Study) -> None:
        self.path, self.study = path, study
        self._members = {member.name: member for member in study.members}

    @property
    def names(self) -> list[str]:
        """Of the networks."""
        return list(self._members)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each analysed network, as in networks.csv."""
        findings = self.all_results()
        return networks_table(findings) if findings else pd.DataFrame(columns=["name"])

    def network(self, name: str) -> RNN:
        """A finished network."""
        member = self._member(name)
        if not self._weights(member).exists():
            raise InputError(f"{self.path} has no weights of {name}. `slotlab status` says what is finished.")
        return files.load(self._weights(member), task=member.recipe.task)

    def results(self, name: str) -> Findings:
        """An analysed network's results."""
        if not self.analyzed(self._member(name)):
            raise InputError(f"{self.path} has no results of {name}. `slotlab status` says what is finished.")
        return Findings.read(self._results(self._member(name)))

    def all_results(self) -> list[Findings]:
        """The results of every analysed network."""
        return [Findings.read(self._results(member)) for member in self.study.members if self.analyzed(member)]

    def state(self, member: Member) -> tuple[State, int]:
        """Where a network stands, and its epochs so far."""
        wanted = member.recipe.training.epochs
        done = self.analyzed(member)
        if done and not done.failure:
            return "finished", wanted
        epochs = self.epochs(member)
        if done:
            return "diverged", epochs or 0
        if self._lock_path(member.name).exists():
            lock = self.claim(member)
            if not lock:
                return "running", epochs or 0
            lock.release()
        return "missing" if epochs is None else "trained" if epochs == wanted else "paused", epochs or 0

    def analyzed(self, member: Member) -> Findings | None:
        """The header of a network's results, if they are those of its present settings."""
        if self._results(member).exists():
            header = Findings.read(self._results(member), header_only=True)
            if header.settings and _same_keys(header.settings, member):
                return header
        return None

    def epochs(self, member: Member) -> int | None:
        """The epochs of a network's furthest file, if it has one."""
        return max(self._stored(member).values(), default=None)

    def checkpoint(self, member: Member) -> Checkpoint | None:
        if not (stored := self._stored(member)):
            return None
        path = max(stored, key=lambda path: stored[path])
        with files.reading(path, _DAMAGED):
            return Checkpoint.decode(*files.read_safetensors(path), member.recipe)

    def save_checkpoint(self, member: Member, checkpoint: Checkpoint) -> None:
        """Finished networks keep Adam's state too, so that raising the epochs extends them exactly."""
        finished = checkpoint.progress.epochs == member.recipe.training.epochs
        write_atomically(self._weights(member) if finished else self._checkpoint(member), checkpoint.to_bytes())
        if finished:
            self._checkpoint(member).unlink(missing_ok=True)

    def save_results(self, member: Member, content: bytes) -> None:
        write_atomically(self._results(member), content)

    def claim(self, member: Member) -> FileLock | None:
        """The lock on a network, unless another process has it. It ends with its process, however that ends."""
        lock = FileLock(self._lock_path(member.name), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        return lock

    def exclusively(self) -> FileLock:
        """The lock on the files that belong to the whole study."""
        return FileLock(self._lock_path("study"))

    def _member(self, name: str) -> Member:
        if name not in self._members:
            raise InputError(f"{self.path} has no network {name!r}. {suggest(name, self.names[:100])}")
        return self._members[name]

    def _stored(self, member: Member) -> dict[Path, int]:
        stored = {}
        for path in (self._checkpoint(member), self._weights(member)):
            try:
                with files.reading(path, _DAMAGED):
                    metadata = files.read_safetensors(path, header_only=True)[1]
                    progress = Progress.of(metadata)
                    if progress.identity != member.recipe.identity:
                        raise InputError(f"{_difference(Checkpoint.recipe_of(metadata), member.recipe)}. {_ELSEWHERE}")
            except FileNotFoundError:  # not there, or just now finished by another process
                continue
            stored[path] = progress.epochs
        return stored

    def _file(self, folder: str, name: str, suffix: str) -> Path:
        return self.path / folder / (file_stem(name) + suffix)

    def _weights(self, member: Member) -> Path:
        return self._file("networks", member.name, ".safetensors")

    def _checkpoint(self, member: Member) -> Path:
        return self._file("checkpoints", member.name, ".safetensors")

    def _results(self, member: Member) -> Path:
        return self._file("analysis", member.name, ".npz")

    def _lock_path(self, name: str) -> Path:
        return self._file(".locks", name, ".lock")

    def check_fits(self) -> None:
        """Raise an InputError if the folder holds anything that this study would not carry on from."""
        if (self.path / "study.toml").exists():
            for old in open_run(self.path).study.members:
                new = self._members.get(old.name)
                if not new or new.recipe.identity != old.recipe.identity:
                    raise InputError(f"{self.path} holds a different study: {self._lacks(old, new)}. {_ELSEWHERE}")
        else:
            refuse_other_files(self.path)
        for member in self.study.members:
            epochs, wanted = self.epochs(member) or 0, member.recipe.training.epochs
            if self._results(member).exists():
                header = Findings.read(self._results(member), header_only=True)
                epochs = epochs if header.failure else max(epochs, header.settings["training.epochs"])
            if epochs > wanted:
                raise InputError(
                    f"{self.path} holds a different study: training.epochs is {wanted} here, but {member.name} "
                    f"already has {epochs}. {_ELSEWHERE}"
                )

    def _lacks(self, old: Member, new: Member | None) -> str:
        nearest = new or min(self.study.members, key=lambda member: len(_differing(old.recipe, member.recipe)))
        if nearest.recipe.identity == old.recipe.identity:
            return f"its network {old.name!r} would be named {nearest.name!r}, since the variants or swept keys differ"
        return f"for {old.name}, {_difference(old.recipe, nearest.recipe)}"


def open_run(path: str | Path) -> Run:
    """Open a folder that `slotlab run` wrote, for its table, networks and results."""
    path = Path(path)
    if not (path / "study.toml").is_file():
        raise InputError(f"{path} has no study.toml. Give a folder that `slotlab run` wrote.")
    study = read_study(path / "study.toml")
    if study.format_version is None:
        raise InputError(f"{path} holds a study.toml that slotlab did not write. Choose a new or empty output folder.")
    return Run(path, study)


def start_run(path: Path, study: Study) -> Run:
    """Make a run folder, or take one up again. Nothing is written until every check has passed."""
    for task in {repr(member.recipe.task): member.recipe.task for member in study.members}.values():
        if isinstance(task, FunctionTask):
            task.check()
    run = Run(path, study)
    run.check_fits()
    with run.exclusively():
        run.check_fits()  # again: another process may have come first
        text = study.to_toml()
        if not (path / "study.toml").exists() or open_run(path).study.to_toml() != text:
            write_atomically(path / "study.toml", text)
    return run


def _same_keys(stored: dict[str, object], member: Member) -> bool:
    """Keys that a later slotlab adds are compared through their defaults."""
    return stored == member.keys() or Member.from_keys(member.name, stored).keys() == member.keys()


def _differing(old: Recipe, new: Recipe) -> list[str]:
    before, after = old.canonical(), new.canonical()
    return [key for key in sorted(before.keys() | after.keys()) if before.get(key) != after.get(key)]


def _difference(old: Recipe, new: Recipe) -> str:
    before, after = old.keys(), new.keys()
    return ", ".join(f"{key} is {before.get(key)!r} there and {after.get(key)!r} here" for key in _differing(old, new))
