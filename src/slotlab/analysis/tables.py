"""The tables of an output folder, from Findings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from slotlab.analysis.chance import chance_of
from slotlab.analysis.dissection import populations_of
from slotlab.analysis.findings import Findings, View
from slotlab.analysis.verdict import CODES, EVIDENCE

_WHOLE_NUMBERS = ("slots", "first_skip", "first_non_slot", "circuit_slots")


def networks_table(findings: Sequence[Findings]) -> pd.DataFrame:
    """A row a network. In a cued task errors are averaged over both orders, and counts are the lower."""
    rows = [(_settings(own), _results(own)) for own in findings]
    settings, results = (pd.DataFrame([row[part] for row in rows]) for part in (0, 1))
    numbered = sorted((name for name in results if name.startswith("error_len")), key=lambda name: int(name[9:]))
    results = results[list(dict.fromkeys(["status", "type", *numbered, *results]))]
    whole = [name for name in results if name in _WHOLE_NUMBERS or name.startswith("learned_")]
    clashes = {name: f"task.{name}" for name in settings if name in results}
    return settings.rename(columns=clashes).join(results.astype(dict.fromkeys(whole, "Int64")))


def _settings(findings: Findings) -> dict[str, Any]:
    row = {"name": findings.name}
    # The task's keys come last: a user's own may be named like any other, and then keep their prefix.
    for key, value in sorted(findings.settings.items(), key=lambda item: item[0].startswith("task.")):
        if not key.startswith("analysis."):
            short = key.rpartition(".")[2]
            if isinstance(value, dict | list):
                value = " to ".join(map(str, value.values())) if isinstance(value, dict) else " ".join(map(str, value))
            row[key if short in row else short] = value
    return row


def _results(findings: Findings) -> dict[str, Any]:
    views = [_measures(view) for view in findings.views()]
    row: dict[str, Any] = {"status": "diverged" if findings.failure else "finished"}
    types = {view.type for view in findings.views()}
    row["type"] = max(types)  # "none" if either order is not learned, else "2" if either spikes
    for name in dict.fromkeys(name for view in views for name in view):
        known = [view[name] for view in views if view.get(name) is not None]
        row[name] = (min(known) if name in _WHOLE_NUMBERS else np.mean(known)) if known else None
    return row | ({"older": " ".join(findings.older)} if findings.older else {})


def _measures(view: View) -> dict[str, Any]:
    parts = view.parts
    row: dict[str, Any] = {}
    if "behavior" in parts:
        row |= {f"error_len{length}": error for length, error in parts["behavior"].mean_error.to_series().items()}
        row["first_skip"] = parts["behavior"].attrs.get("first_skip")
    if "decoding" in parts:
        row |= {name: int(parts["decoding"][name]) for name in ("slots", "first_non_slot")}
        row["circuit_slots"] = len(np.unique(parts["circuit"].member_position)) if "circuit" in parts else 0
    if "performance" in parts:
        row |= {str(name): float(value) for name, value in parts["performance"].items() if not value.ndim}
    if "learning" in parts and parts["learning"].loss.size:
        learning = parts["learning"]
        row["final_loss"] = float(learning.loss[-1])
        if "learned" in learning:
            row |= {f"learned_{i}": None if np.isnan(at) else at for i, at in learning.learned.to_series().items()}
            row["learning_growth"] = float(learning.growth) if "growth" in learning else None
    return row


def serial_position_table(views: Sequence[View]) -> pd.DataFrame:
    rows = [
        (view.source, length, position, error, n, chance)
        for view in views
        if (result := view.parts.get("behavior")) is not None
        for length, *columns in zip(
            result.length.values, result.error.values, result.n.values, chance_of(result).values
        )
        for position, error, n, chance in zip(range(1, length + 1), *columns)
    ]
    return pd.DataFrame(sorted(rows), columns=["source", "length", "position", "error", "n", "chance"])


def positions_table(views: Sequence[View]) -> pd.DataFrame:
    tables = []
    for view in views:
        if "decoding" in view.parts:
            geometry, decoding = view.parts["geometry"], view.parts["decoding"]
            evidence = decoding[["transfer", "standard_error"]].reindex(evidence=list(EVIDENCE))
            columns = {
                "source": view.source,
                "position": decoding.position,
                "dimensionality": geometry.dimensionality,
                "code": decoding.code,
                "subspace_p": geometry.p,
                "slot_score": decoding.slot_score,
                **dict(zip(["stored", *(f"{code}_transfer" for code in CODES)], evidence.transfer.values.T)),
                **dict(zip((f"{name}_se" for name in EVIDENCE), evidence.standard_error.values.T)),
                "reason": decoding.get("reason", ""),
                "older": "decoding" in view.older,
            }
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["network"]).reset_index("network") if tables else pd.DataFrame()


def all_tables(findings: Sequence[Findings]) -> dict[str, pd.DataFrame]:
    """Every table, by file name. Those that do not apply are empty."""
    views = [view for own in findings for view in own.views()]
    wired = [view for view in views if "circuit" in view.parts]
    networks = [own for own in findings if own.settings]
    return {
        "networks.csv": networks_table(networks) if networks else pd.DataFrame(),
        "serial_position.csv": serial_position_table(views),
        "positions.csv": positions_table(views),
        "populations.csv": _stacked({view.source: populations_of(view.parts["circuit"]) for view in wired}),
        "connections.csv": _stacked({view.source: view.parts["connections"].to_dataframe() for view in wired}),
    }
