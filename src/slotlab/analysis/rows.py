"""Rows of the tables of behaviour: whose they are, and of which condition."""

import json
from collections.abc import Sequence

import pandas as pd
import xarray as xr

from slotlab.analysis.seam import View
from slotlab.core.conditions import Condition


def with_condition(result: xr.Dataset, condition: Condition) -> xr.Dataset:
    """A result of `behavior` that knows its condition's columns, so that `labeled` can write them."""
    return result.assign_attrs(by=json.dumps(condition, default=str)) if condition else result


def condition_of(view: View) -> Condition:
    """The columns of a data set's condition. A network's has only its label."""
    return dict(json.loads(view.parts["behavior"].attrs.get("by", "{}"))) if "behavior" in view.parts else {}


def is_ordered(result: xr.Dataset) -> bool:
    """Whether its positions are those of the list. If not, position 1 is the probed item."""
    return bool(result.attrs.get("ordered", 1))


def tidy(result: xr.Dataset, names: Sequence[str], prefix: str = "") -> pd.DataFrame:
    """Those of the variables that the result has, a row for each cell that exists. `prefix` may be "subject_"."""
    own = xr.Dataset({name: result[prefix + name] for name in names if prefix + name in result}).reset_coords(drop=True)
    if not own:
        return pd.DataFrame()
    rows = own.to_dataframe([dim for dim in ("subject", "length", "position") if dim in own.dims]).reset_index()
    if "position" not in rows:
        return rows
    rows = rows[rows.position <= rows.length]
    rows = rows[rows.n > 0] if prefix or not is_ordered(result) else rows
    return rows.astype({"n": int}).assign(**{} if is_ordered(result) else {"position": None})


def pooled_and_each(result: xr.Dataset, names: Sequence[str]) -> pd.DataFrame:
    """`tidy` for all subjects pooled, whose `subject` is empty, and then for each."""
    pooled, each = tidy(result, names), tidy(result, names, "subject_")
    pooled.insert(0, "subject", None)
    return pooled if each.empty else pd.concat([pooled, each.astype({"subject": object})], ignore_index=True)


def labeled(view: View, rows: pd.DataFrame) -> pd.DataFrame:
    """With `source` and the condition's columns in front. One whose name is taken is called `by_NAME`."""
    condition = condition_of(view)
    front = {"source": view.source.removesuffix(f" ({view.condition})") if condition else view.source}
    front |= {f"by_{name}" if name in ("source", *rows) else name: value for name, value in condition.items()}
    return pd.concat([pd.DataFrame(front, rows.index), rows], axis=1)
