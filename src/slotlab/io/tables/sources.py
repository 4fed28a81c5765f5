"""One Sheet from what the user points at: a DataFrame, a file, a folder, a pattern, or several of those."""

import fnmatch
import glob
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from slotlab.core.errors import InputError, expect, suggest
from slotlab.io.tables.advice import counted, listed, naming
from slotlab.io.tables.columns import ROLES, Columns, plain
from slotlab.io.tables.formats.delimited import read_delimited
from slotlab.io.tables.formats.header import from_grid
from slotlab.io.tables.labels import natural
from slotlab.io.tables.sheet import FILE, Sheet, limit_bytes, limit_cells

_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".mat", *_WORKBOOKS)
MAX_FILES = 10_000
_TELLING_ROWS = 20  # two people do not give this many alike


def open_sheet(
    source: str | Path | pd.DataFrame | Sequence[str | Path],
    columns: Columns,
    required: Sequence[str],
    chosen: Sequence[str] = (),
) -> tuple[str, Sheet]:
    """What messages call the table, and its cells. `chosen` are names or patterns of sheets or MATLAB variables."""
    if isinstance(source, pd.DataFrame):
        if columns.numbered and isinstance(source.columns, pd.RangeIndex) and 0 in source.columns:
            raise InputError("The table's columns are numbered from 0, and `columns` counts from 1. Give them names.")
        return "the table", Sheet.of(source)
    expect("table", source, str | os.PathLike | Sequence, "a path, a list of paths or a DataFrame")
    given = [Path(source)] if isinstance(source, str | os.PathLike) else [Path(own) for own in source]
    paths, left = _files(given)
    whole = listed(given, 3)
    with naming(whole):
        limit_bytes(sum(path.stat().st_size for path in paths))
    common, sheets, cells = Path(os.path.commonpath([path.absolute().parent for path in paths])), {}, 0
    for path in paths:
        with naming(str(path)):
            found = _read(path, columns, required, chosen)
        for part, sheet in found.items():
            short = [path.absolute().relative_to(common).with_suffix("").as_posix()] * (len(paths) > 1)
            name = f"{path}, {'variable' if path.suffix.lower() == '.mat' else 'sheet'} {part!r}" if part else str(path)
            sheets[name] = "/".join(short + [part] * (len(found) > 1)), sheet
            with naming(whole):
                limit_cells((cells := cells + sheet.body.size) // max(sheet.width, 1), sheet.width)
    if len(sheets) == 1:
        ((whole, (_, sheet)),) = sheets.items()
    else:
        sheet = _stacked(sheets, columns, required)
    sheet.left += [f"Files left out: {listed(left, 10)}."] * bool(left)
    return whole, sheet


def _files(given: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """The files to read, and the names of those in a folder that are no tables."""
    paths, left = [], []
    for path in given:
        if path.is_dir():
            inside = [own for own in path.iterdir() if not own.name.startswith((".", "~$"))]
            found = [own for own in inside if own.suffix.lower() in SUFFIXES and own.is_file()]
            left += sorted(own.name for own in set(inside) - set(found))
        elif not path.exists() and glob.escape(str(path)) != str(path):
            found = [Path(own) for own in glob.glob(str(path), recursive=True) if Path(own).is_file()]  # noqa: PTH207
        else:
            found = [path]
        if not found:
            raise InputError(f"{path} has no tables. Give files that end in {listed(SUFFIXES)}.")
        paths += sorted(found, key=lambda own: natural(str(own)))
    if not 0 < len(paths) <= MAX_FILES:
        raise InputError(f"There are {len(paths):,} files of trials. Give from 1 to {MAX_FILES:,}.")
    return list({path.resolve(): path for path in paths}.values()), left


def _read(path: Path, columns: Columns, required: Sequence[str], chosen: Sequence[str]) -> dict[str, Sheet]:
    parts: dict[str, pd.DataFrame | Sheet]
    if (suffix := path.suffix.lower()) == ".mat":
        from slotlab.io.tables.formats.matlab import read_matlab

        parts = read_matlab(path)
    elif suffix in _WORKBOOKS:
        from slotlab.io.tables.formats.excel import read_workbook

        parts = {name: grid for name, grid in read_workbook(path).items() if grid.size}
    elif suffix == ".nwb":
        raise InputError("it holds spike times. Read it with slotlab.read_nwb(), and apart from other tables.")
    elif suffix in (".ods", ".xlsb", ".numbers", ".json", ".sav", ".rds", ".rdata", ".psydat"):
        raise InputError(f"files that end in {suffix} are not read. Save it as .csv or .xlsx.")
    elif chosen:
        raise InputError("it is text, and has no sheets. Leave out --sheet.")
    else:
        return {"": read_delimited(path, columns)}
    if not parts:
        raise InputError("it is empty. Give a table with rows of data.")
    return _choose(parts, columns, required, chosen)


def _choose(
    parts: dict[str, pd.DataFrame | Sheet], columns: Columns, required: Sequence[str], chosen: Sequence[str]
) -> dict[str, Sheet]:
    """The sheets that the user names, or else the only one that has the columns."""
    wanted: list[str] = []
    for pattern in chosen:
        matches = [pattern] if pattern in parts else [n for n in parts if fnmatch.fnmatchcase(plain(n), plain(pattern))]
        if not matches:
            raise InputError(f"it has no sheet or variable {pattern!r}. {suggest(pattern, parts)}")
        wanted += matches
    fitting, faults = {}, {}
    for name in wanted or parts:
        try:
            with naming(f"in {name!r}"):
                sheet = part if isinstance(part := parts[name], Sheet) else from_grid(part, columns)
                columns.require(required, sheet)
            fitting[name] = sheet
        except InputError as error:
            if name in chosen:
                raise
            faults[name] = error
    if not fitting:
        raise faults[max(faults, key=lambda name: len(parts[name]))]
    if len(fitting) > 1 and not chosen:
        raise InputError(
            f"{listed(map(repr, fitting))} could each be the table. Choose with --sheet NAME, "
            "or add --sheet '*' if each is one person's."
        )
    if others := [name for name in parts if name not in fitting and not isinstance(parts[name], Sheet)]:
        first = next(iter(fitting.values()))
        others = [name for name in others if f"{name.split('.')[-1]}_1" not in first.headers]
        first.left += [f"Sheets or variables left out: {listed(others)}."] * bool(others)
    return fitting


def _stacked(sheets: dict[str, tuple[str, Sheet]], columns: Columns, required: Sequence[str]) -> Sheet:
    """One under another, matched by their headers."""
    headed = all(sheet.headed for _, sheet in sheets.values())
    headers: dict[tuple[str, int], str] = {}
    bodies, roles, contents = [], {}, dict[bytes, str]()
    for name, (_, sheet) in sheets.items():
        own, seen = sheet.headers if headed else [str(i + 1) for i in range(sheet.width)], Counter[str]()
        keys = [(plain(header), seen.update([plain(header)]) or seen[plain(header)]) for header in own]
        headers |= {key: headers.get(key, header) for key, header in zip(keys, own)}
        bodies.append(sheet.body.set_axis(list(map({key: i for i, key in enumerate(headers)}.get, keys)), axis=1))
        with naming(name):
            columns.require(required, sheet)
            usual = [role for role in ROLES if role not in columns.given and role != "latency"]
            roles[name] = {role for role in usual if columns.places(role, sheet)}
            for other in [*columns.given, *columns.by]:
                if FILE not in columns.given.get(other, other).split(","):
                    columns.places(other, sheet)
            if len(sheet) >= _TELLING_ROWS:
                content = pd.util.hash_array(sheet.texts(range(sheet.width)).ravel()).tobytes()
                if (twin := contents.setdefault(content, name)) != name:
                    raise InputError(f"it is a copy of {twin}. Leave one out.")
    for name, found in roles.items():
        for role in sorted(set().union(*roles.values()) - found):
            raise InputError(f"{name}: it has no column {role!r}, and others do. Add it, or add --column {role}=")
    with naming(listed(sheets, 3)):
        limit_cells(sum(map(len, bodies)), len(headers))
    files = np.repeat(np.array([short for short, _ in sheets.values()], object), list(map(len, bodies)))
    body = pd.concat(bodies)
    body[len(headers)] = files
    stacked = Sheet([*headers.values(), FILE if (FILE, 1) not in headers else ""], body, files)
    stacked.notes.append(f"Read together: {counted(len(sheets), 'table')} ({listed(dict.fromkeys(files), 10)}).")
    stacked.left += dict.fromkeys(line for _, sheet in sheets.values() for line in sheet.left)
    return stacked
