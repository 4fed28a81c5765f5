"""How far each group of a circuit keeps to its own steps and its own item."""

import pandas as pd
import xarray as xr

from slotlab.papers.wang.circuit import populations_of
from slotlab.papers.wang.populations import each_group, expected_steps


def selectivity(circuit: xr.Dataset) -> pd.DataFrame:
    """A row a group. `timely` is the share of its activity at the expected steps. At the best of those steps,
    `decoded` is the error of reading its item from it, and `own` what patching it adds to that item's error.
    `other` is the most that patching it adds to another item's, at any step."""
    rows = {}
    for name, members in each_group(populations_of(circuit)):
        item, expected = members.position.iloc[0], circuit.time.isin(expected_steps(circuit, name))
        activity, group = circuit.activity.isel(member=members.index).sum("member"), circuit.sel(group=name)
        rows[name] = {
            "timely": activity[expected].sum() / activity.sum(),
            "decoded": group.decoded.sel(item=item).where(expected).min(),
            "own": group.patched.sel(item=item).where(expected).max(),
            "other": group.patched.where(group["item"] != item, 0).max(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").map(float)
