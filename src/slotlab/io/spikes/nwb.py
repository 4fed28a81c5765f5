"""Sorted units and a table of intervals, from NWB files."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from slotlab.core.categories import MAX_CATEGORIES
from slotlab.core.errors import InputError, expect, suggest
from slotlab.core.recording import Recording
from slotlab.io.spikes.reader import BIN_WIDTH, Session, TableOptions, read_sessions
from slotlab.io.spikes.schedule import REQUIRED
from slotlab.io.tables.activity import MAX_NEURONS
from slotlab.io.tables.advice import Option, Refusal, counted, listed, naming
from slotlab.io.tables.columns import Columns
from slotlab.io.tables.labels import natural
from slotlab.io.tables.sheet import Sheet, limit_cells
from slotlab.io.tables.sources import SUFFIXES
from slotlab.io.tables.text import is_number

MAX_SESSIONS, MAX_SPIKES = 500, 100_000_000  # the spikes of one unit
_MOST_CELLS = 5_000_000  # of a table of intervals
# Names that probably mean a column, the likelier first. They are only ever suggested.
_LIKELY = {
    "stimulus": ("stim|item|sample", "target|cue|loc|dir|angle|ori|categ|pic", ""),
    "onset": ("(stim|item|sample|enc|target)(?!.*(off|end|stop))", "^start_time$"),
    "go": ("(^|_)go", "probe", "^stop_time$"),
}


def read_nwb(
    files: str | Path | Sequence[str | Path],
    *,
    intervals: str | None = None,
    columns: Mapping[str, Any] | None = None,
    bin_width: float = BIN_WIDTH,
    window: Sequence[float] | str | None = None,
    **options: Unpack[TableOptions],
) -> list[Recording]:
    """`read_spikes` on the `units` of NWB files, with their `obs_intervals`. It needs the extra `nwb`.

    Args:
        files: a file, or a list or folder of files. Each is a session with neurons of its own.
        intervals: the name of the table of trials. By default `trials`, or the only one.
        columns: its columns of items and events, as in `{"stimulus": "a,b", "onset": "a_on,b_on", "go": "go_time"}`.
        bin_width: in seconds.
        window: where the bins begin and end, from the first item's onset. By default, from -0.5 to the latest go cue.
        **options: `unit`, `values`, `period`, `missing`, `by`, `where` and `backward`, as for `read_trials`.
    """
    expect("files", files, str | os.PathLike | Sequence, "a path, or a list of paths")
    given = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    paths = list({path.resolve(): path for path in _files(given)}.values())
    if not 0 < len(paths) <= MAX_SESSIONS:
        raise InputError(f"{listed(given, 3)}: there are {len(paths):,} NWB files. Give 1 to {MAX_SESSIONS}.")
    named = Columns(columns or {})
    with ExitStack() as stack:
        sessions = []
        for path in paths:
            with naming(str(path)):
                sessions.append(_session(_open(path, stack), str(path), intervals, named, options.get("unit")))
        source = sessions[0].name if len(sessions) == 1 else listed(given, 3)
        return read_sessions(source, sessions, columns or {}, bin_width, window, options)


def _files(given: Iterable[Path]) -> list[Path]:
    """With each folder or pattern replaced by its NWB files."""
    paths = []
    for path in given:
        inside = path.rglob("*") if path.is_dir() else [] if path.exists() else path.parent.glob(path.name)
        found = sorted(
            (own for own in inside if _is_nwb(own) and own.name[0] != "."), key=lambda own: natural(str(own))
        )
        paths += found or [path] * (not path.is_dir())
    return paths


def are_nwb(given: Sequence[Path]) -> bool:
    """Whether these are NWB files, or folders that have those and no tables."""
    inside = (own for path in given if path.is_dir() for own in path.iterdir())
    return not any(own.suffix.lower() in SUFFIXES for own in inside) and {*map(_is_nwb, _files(given))} == {True}


def _is_nwb(path: Path) -> bool:
    return path.suffix.lower() == ".nwb"


def _open(path: Path, stack: ExitStack) -> Any:
    try:
        from pynwb import NWBHDF5IO
    except ImportError:
        raise InputError('reading NWB needs PyNWB. In slotlab\'s folder, run: pip install ".[nwb]"') from None
    if not path.is_file():
        raise InputError("there is no such file. Check its name.")
    try:
        with warnings.catch_warnings(action="ignore"):  # of schemas' versions, which the user cannot change
            return stack.enter_context(NWBHDF5IO(str(path), "r")).read()
    except Exception as error:  # PyNWB, HDMF and h5py have no error in common
        reason = str(error.args[-1] if error.args else error)[:200]
        raise InputError(f"it is truncated, damaged or no NWB 2 file ({reason}). Fetch or export it again.") from None


def _session(nwb: Any, name: str, chosen: str | None, columns: Columns, unit: str | None) -> Session:
    units = nwb.units
    if units is None or "spike_times" not in units.colnames:
        raise InputError("it has no units with spike times. Give other activity as an array, with --activity.")
    if len(units) > MAX_NEURONS or np.diff(units["spike_times"].data[:], prepend=0).max(initial=0) > MAX_SPIKES:
        raise InputError(f"it has over {MAX_NEURONS:,} units, or over {MAX_SPIKES:,} spikes of one. Give fewer.")
    tables = {key: own for key, own in nwb.intervals.items() if key != "invalid_times" and len(own)}
    if not tables:
        raise InputError("it has no table of trials or other intervals. Give yours to slotlab.read_spikes().")
    contents = "Its tables of intervals, and their columns:" + "".join(
        f"\n  {key} ({counted(len(own), 'row')}): {listed(own.colnames, 60)}" for key, own in tables.items()
    )
    if chosen is not None and chosen not in tables:
        raise InputError(f"it has no table {chosen!r}. {suggest(chosen, tables)}\n{contents}")
    key = chosen or ("trials" if "trials" in tables else next(iter(tables)))
    sheet = Sheet.of(frame := _frame(tables[key]))
    if not chosen and key != "trials" and len(tables) > 1:
        remedies = [("intervals", key), *_guesses(frame, [own for own in REQUIRED if own not in columns.given], unit)]
        raise Refusal(f"it has no table 'trials'. Choose one with --intervals NAME. {contents}", *remedies)
    if lacking := [own for own in REQUIRED if own not in columns.given and not columns.places(own, sheet)]:
        raise Refusal(
            f"say which columns of {key} are the items (stimulus), when each came (onset), and when the delay ended "
            f"(go), with {' '.join(f'--column {own}=YOURS' for own in lacking)}. {contents}",
            *_guesses(frame, lacking, unit),
        )
    held = units["obs_intervals"][:] if "obs_intervals" in units.colnames else [None] * len(units)
    invalid: list[Any] = [nwb.invalid_times[end][:] if nwb.invalid_times else [] for end in ("start_time", "stop_time")]
    subject = getattr(nwb.subject, "subject_id", None) or ""
    return Session(f"{name}, {key}", sheet, units["spike_times"], held, np.column_stack(invalid), subject)


def _frame(table: Any) -> pd.DataFrame:
    """Its columns of numbers, words and lists of those. References to other parts of the file are passed over."""
    found, cells = {}, 0
    for name in table.colnames:
        column = table[name]
        data = (target := getattr(column, "target", column)).data  # a column of lists is an index into its target
        limit_cells(len(table), (cells := cells + int(np.prod(np.shape(data)))) // len(table), _MOST_CELLS)
        if not hasattr(target, "table") and getattr(data.dtype, "kind", "V") != "V":
            found[name] = pd.Series([own.decode() if isinstance(own, bytes) else own for own in column[:]])
    return pd.DataFrame(found)


def _guesses(frame: pd.DataFrame, roles: Sequence[str], unit: str | None) -> list[Option]:
    """Options that name likely columns for some roles."""
    timed = [name for name in frame if re.search("time|onset|_on$", name.lower())]
    few = [name for name in frame if name not in timed and 2 <= frame[name].astype(str).nunique() <= MAX_CATEGORIES]
    options = []
    for role in roles:
        names = few if role == "stimulus" else timed
        if likely := next(filter(None, ([n for n in names if re.search(own, n.lower())] for own in _LIKELY[role])), []):
            family = [name for name in likely if re.sub(r"\d", "", name) == re.sub(r"\d", "", likely[0])]
            options.append(("column", f"{role}={','.join(family[: 1 if role == 'go' else None])}"))
            values = frame[family[0]].explode().dropna().astype(str)
            if role == "stimulus" and not unit and not any(is_number(own) and float(own) % 1 for own in values):
                options.append(("unit", "category"))
    return options
