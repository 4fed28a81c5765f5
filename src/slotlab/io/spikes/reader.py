"""Recordings from spike times and a table of trials whose events are in seconds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError, expect
from slotlab.core.recording import Recording
from slotlab.core.sessions import check_size
from slotlab.io.spikes.bins import Bins, watched
from slotlab.io.spikes.schedule import Schedule
from slotlab.io.tables.activity import MAX_NEURONS, open_activity
from slotlab.io.tables.advice import counted, naming
from slotlab.io.tables.coding import Coding
from slotlab.io.tables.columns import Columns
from slotlab.io.tables.reader import read_sheet, several
from slotlab.io.tables.sheet import Sheet
from slotlab.io.tables.sources import open_sheet

BIN_WIDTH = 0.1
_OVERRUN = 200  # times as long as the trials do: the spikes' clock then runs in another unit


class TableOptions(TypedDict, total=False):
    """As for `read_trials`."""

    unit: str | None
    values: int | None
    period: float | str | None
    missing: Iterable[float | str] | float | None
    by: str | Iterable[str] | None
    where: str | Iterable[str] | None
    backward: str | None


@dataclass(frozen=True, eq=False)
class Session:
    """`spikes[i]` gives a unit's times, and `observed[i]` its intervals (interval, 2) if it came or went."""

    name: str
    sheet: Sheet
    spikes: Any
    observed: Sequence[np.ndarray | None]
    invalid: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    subject: str = ""


def read_spikes(
    table: str | Path | pd.DataFrame,
    spikes: Sequence[Any] | Mapping[Any, Any],
    *,
    columns: Mapping[str, Any] | None = None,
    bin_width: float = BIN_WIDTH,
    window: Sequence[float] | str | None = None,
    observed: Sequence[Any] | Mapping[Any, Any] | None = None,
    **options: Unpack[TableOptions],
) -> list[Recording]:
    """Count one session's spikes in bins, into one Recording for each sequence length, shortest first.

    All times are in seconds, on one clock. Trials that lack a time are left out, and the logger "slotlab" is told.

    Args:
        table: a DataFrame or file with `stimulus`, `onset` and `go`. It has a row for each trial, with a column or
            a list for its items, or a row for each item, with `trial` and `position`.
        spikes: each unit's spike times, in any order.
        columns: other headers, as in `{"stimulus": "a,b", "onset": "a_on,b_on"}`. A time may be a sum, such as
            "start_time+0.5".
        bin_width: in seconds.
        window: where the bins begin and end, from the first item's onset. By default, from -0.5 to the latest go cue.
        observed: for each unit, the intervals (start, stop) in which it was held, or None if it always was. It is
            NaN on trials that these do not cover.
        **options: `unit`, `values`, `period`, `missing`, `by`, `where` and `backward`, as for `read_trials`.
    """
    expect("spikes", spikes, Collection, "a list with an array of times for each unit")
    spikes = spikes if isinstance(spikes, Mapping) else list(spikes)
    keys = list(spikes) if isinstance(spikes, Mapping) else range(len(spikes))
    if all(np.isscalar(spikes[key]) for key in keys):
        raise InputError("spikes is no list of arrays. Give an array of times for each unit, such as times[unit == 3].")
    if observed is not None and not isinstance(observed, Mapping) and len(observed) != len(keys):
        raise InputError(f"There are {len(keys)} units, and observed has {len(observed)}. Give an entry for each.")
    held = [observed.get(key) for key in keys] if isinstance(observed, Mapping) else observed
    name, sheet = open_sheet(table, Columns(columns or {}), ["stimulus"])
    session = Session(name, sheet, [spikes[key] for key in keys], [None] * len(keys) if held is None else held)
    return read_sessions(name, [session], columns or {}, bin_width, window, options)


def read_sessions(
    source: str,
    sessions: Sequence[Session],
    columns: Mapping[str, Any],
    bin_width: float,
    window: Sequence[float] | str | None,
    options: TableOptions,
) -> list[Recording]:
    """Their items are read as one table, so that a category has the same number in all."""
    if unknown := options.keys() - TableOptions.__annotations__.keys():
        raise InputError(f"{min(unknown)} does not go with spike times. Leave it out.")
    coding = Coding.of(options.get("unit"), options.get("values"), options.get("period"), options.get("missing"))
    if coding.unit == "position":
        raise InputError("--unit position does not say which items were shown. Give their own unit, such as category.")
    named, schedules, observed = Columns(columns, options.get("by") or ()), [], []
    for own in sessions:
        with naming(own.name):
            if not 0 < len(own.observed) <= MAX_NEURONS:
                raise InputError(f"it has {len(own.observed):,} units. Give the spike times of 1 to {MAX_NEURONS:,}.")
            schedules.append(Schedule.of(own.sheet, named, coding, several(options.get("where")), own.invalid))
            observed.append([_intervals(held, unit) for unit, held in enumerate(own.observed)])
    longest = max(own.durations.max() for own in schedules)
    bins = Bins.of(bin_width, window, longest, min(map(_lead, schedules, observed)))
    counts, units = [len(own.go) for own in schedules], [len(own) for own in observed]
    check_size(shape := (sum(counts), bins.count, max(units)))

    activity, tables, first = np.full(shape, np.nan, np.float32), [], 0
    for own, schedule, held in zip(sessions, schedules, observed):
        with naming(own.name):
            onset, go = bins.steps(schedule)
            _count(own.spikes, held, schedule, bins, go, activity[first : first + len(go)])
        tables.append(_item_rows(schedule, onset, go, first))
        if any(other.subject for other in sessions) and "subject" not in (*schedule.cells, *named.given):
            tables[-1]["subject"] = own.subject or Path(own.name).stem
        first += len(go)
    table = pd.concat(tables)
    files = np.repeat(np.array([own.name for own in sessions], object), list(map(len, tables)))
    sheet = Sheet(list(table), table.set_axis(range(table.shape[1]), axis=1), files if len(sessions) > 1 else None)
    if sheet.files is not None:
        sheet.headers.append("")
        sheet.body[table.shape[1]] = files
    _describe(sheet, sessions, schedules, bins, activity)
    named = Columns({} if "subject" in table else {"subject": ""}, named.by)  # a session is no subject
    recordings = read_sheet(source, sheet, named, coding, open_activity(activity), backward=options.get("backward"))

    lengths = np.concatenate([np.isfinite(own.onset).sum(axis=1) for own in schedules])
    labels = np.repeat(np.arange(1, len(sessions) + 1), counts)
    return [
        replace(own, bin_width=bin_width, sessions=labels[lengths == own.length] if len(sessions) > 1 else None)
        for own in recordings
    ]


def _intervals(given: Any, unit: int) -> np.ndarray | None:
    if given is None:
        return None
    try:
        intervals = np.asarray(given, float).reshape(-1, 2)
    except (TypeError, ValueError):
        intervals = np.full((1, 2), np.nan)
    if not (intervals[:, 0] <= intervals[:, 1]).all():
        raise InputError(
            f"unit {unit} is observed in something other than pairs of a start and a later stop. Give those."
        )
    return intervals


def _lead(schedule: Schedule, observed: Sequence[np.ndarray | None]) -> float:
    """For how long before the first item the units were observed. A few that come later do not count."""
    first = schedule.onset[:, 0]
    leads = np.array([first - watched(own, first)[0] for own in observed if own is not None]).ravel()
    leads = leads[np.isfinite(leads)]
    return float(np.quantile(leads, 0.01, method="lower")) if leads.size else np.inf


def _count(
    spikes: Any, observed: Sequence[np.ndarray | None], schedule: Schedule, bins: Bins, go: np.ndarray, out: np.ndarray
) -> None:
    earliest, latest = np.inf, -np.inf
    for unit, held in enumerate(observed):
        try:
            times = np.asarray(getattr(own := spikes[unit], "t", own), float)  # pynapple keeps them as `t`
        except (TypeError, ValueError):
            raise InputError(f"the spikes of unit {unit} are no numbers. Give an array of seconds for each.") from None
        if np.squeeze(times).ndim > 1:
            raise InputError(f"the spikes of unit {unit} have shape {times.shape}. Give a list of times for each unit.")
        times = np.sort(times[np.isfinite(times)], kind="stable")
        out[..., unit] = bins.counts(times, held, schedule, go)
        earliest, latest = min([earliest, *times[:1]]), max([latest, *times[-1:]])
    start, stop = schedule.onset[0, 0], schedule.go.max()
    outside = (schedule.go < earliest) | (schedule.onset[:, 0] > latest)
    if earliest > latest:
        raise InputError("no unit has a spike. Give their times in seconds.")
    if np.isnan(out).all():
        raise InputError(
            f"no unit was observed from {bins.start:g} s to the go cue of any trial. Check the units' intervals, and "
            "that --window lies within them."
        )
    if outside[~np.isnan(out[:, 0]).all(axis=1)].mean() > 0.5 or latest - earliest > _OVERRUN * (stop - start):
        raise InputError(
            f"its trials run from {start:,.1f} to {stop:,.1f} s, and the spikes from {earliest:,.1f} to {latest:,.1f}. "
            "Give both in seconds, not milliseconds or samples, and on one clock."
        )


def _item_rows(schedule: Schedule, onset: np.ndarray, go: np.ndarray, first: int) -> pd.DataFrame:
    """The table that `read_trials` takes, with the user's own row numbers."""
    trial, position = shown = np.nonzero(np.isfinite(onset))
    columns = {"trial": first + trial + 1, "position": position + 1, "onset": onset[shown], "go": go[trial]}
    return pd.DataFrame(columns | {name: own[shown] for name, own in schedule.cells.items()}, schedule.rows[shown])


def _describe(
    sheet: Sheet, sessions: Sequence[Session], schedules: Sequence[Schedule], bins: Bins, activity: np.ndarray
) -> None:
    units = [len(own.observed) for own in sessions]
    spikes = counted(round(sum(np.nansum(trial, dtype=float) for trial in activity)), "spike")
    sheet.notes += [
        f"They are from {schedules[0].used}.",
        f"Counted: {spikes} of {counted(sum(units), 'unit')} in {counted(len(sessions), 'session')}, in bins of "
        f"{bins.width:g} s, from {bins.start:g} to {bins.stop:g} s after the first item.",
    ]
    for own, schedule in zip(sessions, schedules):
        sheet.left += [f"{own.name}: {line}" if len(sessions) > 1 else line for line in schedule.left]
    pairs = sum(len(own.go) * count for own, count in zip(schedules, units))
    if unobserved := pairs - np.isfinite(activity[:, 0]).sum():
        sheet.left.append(f"Left out: {unobserved:,} of {pairs:,} trials of a unit, outside its observed intervals.")
    if cut := sum((bins.step(own.durations) > bins.count + 1).sum() for own in schedules):
        sheet.left.append(f"In {counted(cut, 'trial')} the window ends before the go cue, and memory is read there.")
