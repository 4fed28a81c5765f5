"""Intervals for comparing the cells of a design within subjects."""

import numpy as np
import xarray as xr
from scipy import special


def within_subjects(values: xr.DataArray) -> xr.DataArray:
    """Half the width of each cell's 95% interval, without the subjects' overall levels (Cousineau; Morey).

    A subject's level is their mean departure from the cells' means, so cells may be missing and groups may differ.
    Where nobody has two cells there is nothing to take out, and the interval is the ordinary one.
    """
    cells = values.transpose("subject", ...)
    table = cells.to_numpy().reshape(len(cells), -1)
    has = np.isfinite(table)
    people, each = has.sum(axis=0), has.sum(axis=1, keepdims=True)
    residuals = np.where(has, table - np.nansum(table, axis=0) / np.maximum(people, 1), 0)
    levels = (each > 1) * residuals.sum(axis=1, keepdims=True) / np.maximum(each, 1)
    squares = (has * (residuals - levels) ** 2 * each / np.maximum(each - 1, 1)).sum(axis=0)
    freedom = np.where(people > 1, people - 1, np.nan)
    half = special.stdtrit(freedom, 0.975) * np.sqrt(squares / (freedom * people))
    return cells.isel(subject=0, drop=True).copy(data=half.reshape(cells.shape[1:]))
